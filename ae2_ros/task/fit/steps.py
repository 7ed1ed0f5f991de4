"""From labels on some clips to the task's graph, and a step for every frame of the whole runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.labels.phases import label_with, resolve_phases
from ae2_ros.task.fit.alignment import Alignment, Grounds
from ae2_ros.task.fit.clips import FittedClip, View
from ae2_ros.task.fit.screening import screen_labels, screen_runs, screen_starts
from ae2_ros.task.fit.shape import (
    LOOP_SHARE,
    folded,
    has_fixed_turns,
    shape_of,
    with_routes,
    without_retries,
)
from ae2_ros.task.fit.timing import as_demonstrated, settle_rest
from ae2_ros.task.graph import StepGraph, stretches
from ae2_ros.task.places import Places

MOST_ALIGNED = 40  # clips of a view are aligned with each other; the others are placed afterwards
LEAST_LEAD_IN = 1.0  # seconds of work


@dataclass
class Steps:
    """The graph, with the labelled clips' seconds, and how the robot's runs were put on it."""

    graph: StepGraph
    grounds: Grounds = field(default_factory=Grounds)
    parts: Sequence[int] | None = None  # of the places that `grounds` speaks of
    warnings: list[str] = field(default_factory=list)


def find_steps(views: Mapping[str, View]) -> Steps:
    """Align the whole, good clips. A group that labels repeat is a loop if its turns ever vary."""
    clips = [clip for view in views.values() for clip in view.clips if clip.good_until]
    marks = {str(n): c.reference.labels.marks() for n, c in enumerate(clips) if c.reference.labels}
    phases, _ = resolve_phases(marks, {n for n in marks if clips[int(n)].good_until == np.inf})
    twins = _twins(clips)
    for clip in clips:
        clip.is_labelled = bool((twins.get(clip) or clip).reference.labels or clip.reference.labels)
    _label(clips, twins, folded(phases))
    warnings: list[str] = []
    for view in views.values():
        warnings += screen_labels(
            folded(phases), [c for c in _whole(view.clips) if c.reference.labels]
        )
    if not any(clip.reference.labels for clip in _whole(clips)):
        _require_no_labels([clip for view in views.values() for clip in view.clips])
    runs = views["ego"] if "ego" in views else views["exo"]
    warnings += screen_runs(_whole(runs.clips))

    steps = _align_runs(folded(phases), runs, clips, twins)
    if folded(phases) != phases and has_fixed_turns(steps.graph):
        _label(clips, twins, phases)
        steps = _align_runs(phases, runs, clips, twins)
    steps.warnings = warnings + steps.warnings

    outside = [clip for clip in _whole(clips) if clip.view is not runs]
    for clip in outside:
        if not clip.is_labelled and clip in twins:
            clip.place_like(twins[clip])
    rest = [clip for clip in outside if clip.is_labelled or clip not in twins]
    if not all(clip.is_labelled for clip in rest):
        settle_rest(rest[0].view, steps.graph)
        known = [] if any(clip.is_labelled for clip in rest) else _placed(runs.clips)
        Alignment(steps.graph, _some(rest), known, {}).run()
    return steps


def _require_no_labels(clips: Sequence[FittedClip]) -> None:
    if names := [clip.reference.name for clip in clips if clip.reference.labels]:
        raise Ae2Error(
            f"Every labelled clip is failed, blank or cut short: {', '.join(names)}. "
            "Label one that shows the whole task."
        )


def _align_runs(
    phases: tuple[str, ...],
    view: View,
    clips: Sequence[FittedClip],
    twins: Mapping[FittedClip, FittedClip],
) -> Steps:
    labelled = [clip for clip in _whole(clips) if clip.reference.labels]
    graph = shape_of(phases, [_sequence(clip, len(phases)) for clip in labelled] or [[0]])
    runs = _some(_whole(view.clips))
    _share_lead_in(runs)
    graph = as_demonstrated(graph, [run for run in runs if run.is_labelled] or labelled)
    graph = _with_ending(graph, as_demonstrated(graph, labelled), clips)
    settle_rest(view, graph)
    others = [clip for clip in labelled if clip.view is not view]
    alignment = Alignment(graph, runs, others, twins)
    alignment.run()

    warnings = list(screen_starts(graph, runs))
    looped = _with_unlabelled_loops(graph, runs) if len(labelled) < 3 else graph
    if warnings or looped is not graph:
        graph, alignment = looped, Alignment(looped, runs, others, twins)
        alignment.run()
    for run in runs:
        run.steps[run.stamps < run.good_from] = -1
    found = (
        without_retries(graph, _sequence(r, len(phases)), graph.returns)
        for r in runs
        if not r.is_labelled
    )
    graph = with_routes(graph, [*graph.routes, *(r for r in found if _allows(graph, r))])
    return Steps(graph, alignment.grounds, alignment.places.parts.tolist(), warnings)


def _label(
    clips: Sequence[FittedClip], twins: Mapping[FittedClip, FittedClip], phases: tuple[str, ...]
) -> None:
    """Give the labelled clips their steps."""
    for clip in clips:
        source = clip.reference.labels or (twins.get(clip) or clip).reference.labels
        if source:
            labels = label_with(source.marks(), phases)
            clip.steps = labels.step_at(clip.stamps)
            clip.steps[(clip.steps < 0) & (clip.stamps > labels.starts[0])] = len(phases)
            _part_by_work(clip)


def _part_by_work(clip: FittedClip) -> None:
    """Parts are by work, with a little for time at rest."""
    work = clip.periods * (clip.busy + 0.05)
    for _, frames in stretches(clip.steps):
        clip.parts[frames] = (np.cumsum(work[frames]) - work[frames] / 2) / work[frames].sum()


def _share_lead_in(runs: Sequence[FittedClip]) -> None:
    """Work before a run's first label joins its first step, if the other runs are as long."""
    others = [run.periods @ run.busy for run in runs if not run.is_labelled]
    for run in (run for run in runs if run.is_labelled and others):
        first, work = int((run.steps >= 0).argmax()), run.periods * run.busy
        lead_in = work[:first].sum()
        if lead_in > LEAST_LEAD_IN and np.median(others) > work.sum() - lead_in / 2:
            run.steps[:first] = run.steps[first]
            _part_by_work(run)


def _with_ending(graph: StepGraph, shown: StepGraph, clips: Sequence[FittedClip]) -> StepGraph:
    """Runs go on after the end if any labels say so. Otherwise such frames are not used."""
    graph = replace(graph, afterwards=graph.afterwards or shown.afterwards)
    for clip in () if graph.afterwards else clips:
        clip.steps[clip.steps == len(graph.phases)] = -1
    return graph


def _with_unlabelled_loops(graph: StepGraph, runs: Sequence[FittedClip]) -> StepGraph:
    """Many runs may finish a step and start an earlier one again, though no label shows that."""
    moves: Counter[tuple[int, int]] = Counter()
    for run in runs:
        moves.update(
            {
                (one, other)
                for (one, first), (other, second) in pairwise(stretches(run.steps))
                if graph.precedes(other, one) and one < len(graph.phases)
                if run.parts[first].max() > 0.6 and run.parts[second].min() < 0.4
            }
        )
    for (last, first), count in moves.most_common(1):
        route = graph.routes[0]
        is_new = (last, first) not in graph.returns and {first, last} <= set(route)
        if is_new and count >= max(3, LOOP_SHARE * len(runs)):
            twice = route[: route.index(last) + 1] + route[route.index(first) :]
            return with_routes(graph, [*graph.routes, twice])
    return graph


def _allows(graph: StepGraph, route: tuple[int, ...]) -> bool:
    required = set(range(len(graph.phases))) - set(graph.optional)
    ends = {(own[0], own[-1]) for own in graph.routes}
    joined = set(pairwise(route)) <= set(Places(graph).step_joins)
    return bool(route) and joined and required <= set(route) and (route[0], route[-1]) in ends


def _sequence(clip: FittedClip, count: int) -> list[int]:
    return [step for step, _ in stretches(clip.steps) if 0 <= step < count]


def _twins(clips: Sequence[FittedClip]) -> dict[FittedClip, FittedClip]:
    """For each clip that has one, a clip of the other view that was filmed with it."""
    filmed: dict[tuple[str | None, str], FittedClip] = {}
    for clip in sorted(clips, key=lambda clip: not clip.reference.labels):
        filmed.setdefault((clip.reference.episode, clip.reference.view), clip)
    other = {"ego": "exo", "exo": "ego"}
    found = {c: filmed.get((c.reference.episode, other[c.reference.view])) for c in clips}
    return {clip: twin for clip, twin in found.items() if twin and clip.reference.episode}


def _whole(clips: Sequence[FittedClip]) -> list[FittedClip]:
    return [clip for clip in clips if clip.good_until == np.inf]


def _placed(clips: Sequence[FittedClip]) -> list[FittedClip]:
    return [clip for clip in clips if (clip.steps >= 0).any()]


def _some(clips: Sequence[FittedClip]) -> list[FittedClip]:
    """Up to MOST_ALIGNED clips, of which up to half are labelled if others wait to be aligned."""
    labelled, free = ([c for c in clips if c.is_labelled == flag] for flag in (True, False))
    free = free[:: max(-(-len(free) // MOST_ALIGNED), 1)]
    chosen = {*labelled[:: max(-(-len(labelled) // MOST_ALIGNED), 1)], *free}
    return [clip for clip in clips if clip in chosen]
