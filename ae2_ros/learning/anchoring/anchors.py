"""Lay the labelled clips' phases over the clips that have none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from ae2_ros.learning.anchoring.boundaries import match_edges, motion, profile
from ae2_ros.learning.anchoring.cross_fit import principal_components
from ae2_ros.learning.anchoring.idle import working_frames
from ae2_ros.learning.anchoring.self_alignment import Run, SelfAlignment
from ae2_ros.learning.frame_cache import CachedClip
from ae2_ros.recordings.task import UNLABELLED
from ae2_ros.task import StepGraph
from ae2_ros.task.graph import mean_shares, phase_seconds

FRAMES = 100  # of each clip are aligned, or 8 a phase if that is more
LEAST_SECONDS = 0.2  # that a phase is taken to last
Progress = dict[CachedClip, NDArray[np.float64]]
Features = Callable[[CachedClip, NDArray[np.int64]], NDArray[np.float32]]


@dataclass(frozen=True, eq=False)
class Anchors:
    """The task's graph, and each clip's progress along it, frame by frame."""

    graph: StepGraph
    progress: Progress


def anchor_clips(
    clips: Sequence[CachedClip], phases: tuple[str, ...], features: Features, across_views: bool
) -> Anchors:
    """Align the clips by the `features` of some of their frames.

    Unless features mean the same `across_views`, each view is aligned with itself alone.
    """
    steps = {c: c.clip.labels.step_at(c.stamps) for c in clips if c.clip.labels}
    phases = phases if steps else UNLABELLED  # held-out clips alone may name phases
    spent = [phase_seconds(own, clip.stamps, len(phases)) for clip, own in steps.items()]
    shares = mean_shares(spent or [np.ones(len(phases))])
    graph = StepGraph(phases, shares, shares)
    progress = {clip: graph.progress_of(own, clip.stamps) for clip, own in steps.items()}

    ego, exo = ([c for c in clips if c.clip.view == view] for view in ("ego", "exo"))
    for group in [list(clips)] if across_views else [ego, exo]:
        progress |= _synchronised(group, progress)
        if any(clip not in progress for clip in group):
            progress |= _align(group, graph, progress, features, across_views)

    spent = [_worked(clip, progress[clip], graph) for clip in ego]
    seconds = np.median(spent, axis=0).clip(min=LEAST_SECONDS)
    return Anchors(replace(graph, seconds=tuple(seconds.tolist())), progress)


def _synchronised(clips: Sequence[CachedClip], known: Progress) -> Progress:
    """Progress of the clips that were filmed together with a known one."""
    episodes = {clip.clip.episode: clip for clip in known if clip.clip.episode is not None}
    return {
        clip: known[twin][np.searchsorted((twin.stamps[1:] + twin.stamps[:-1]) / 2, clip.stamps)]
        for clip in clips
        if clip not in known and (twin := episodes.get(clip.clip.episode or "")) is not None
    }


def _align(
    clips: Sequence[CachedClip],
    graph: StepGraph,
    known: Progress,
    features: Features,
    across_views: bool,
) -> Progress:
    """First line the clips up, then find the phases along them, then line them up by phase."""
    rows = [_thinned(working_frames(clip)[0], graph) for clip in clips]
    given = [known[c][own] if c in known else None for c, own in zip(clips, rows, strict=True)]
    components = principal_components(
        lambda index: features(clips[index], rows[index]), len(clips), centred=not across_views
    )
    alignment = SelfAlignment(list(map(Run, components, given)))
    plain = StepGraph(("",), (1.0,), (1.0,))
    places = _evened(alignment.align(plain, use_labels=False), plain)

    if any(own is not None for own in given):
        edges = _labelled_edges(places, given, graph)
    elif len(graph.phases) > 1 and known:
        ours = profile(places, [motion(c.images[own]) for c, own in zip(clips, rows, strict=True)])
        pace_ratio = _usual_seconds(clips) / _usual_seconds(list(known))
        edges = match_edges(*_demonstrated(known, graph), ours, pace_ratio)
    else:
        edges = graph.edges
    start = [
        np.interp(place, edges, graph.edges) if own is None else own
        for place, own in zip(places, given, strict=True)
    ]
    paced = replace(graph, seconds=tuple(np.diff(edges).clip(min=0.01).tolist()))
    aligned = _evened(alignment.align(paced, start), graph)
    return {
        clip: _filled_in(clip, own, found)
        for clip, own, found in zip(clips, rows, aligned, strict=True)
        if clip not in known
    }


def _thinned(frames: NDArray[np.int64], graph: StepGraph) -> NDArray[np.int64]:
    """Every k-th frame: uneven strides would show up as motion."""
    wanted = max(FRAMES, 8 * len(graph.phases))
    return frames[:: max(round(len(frames) / wanted), 1)]


def _evened(places: Sequence[NDArray], graph: StepGraph) -> list[NDArray[np.float64]]:
    """Respace each phase so that the clips spend equally long at every place in it."""
    joined = np.concatenate(places)
    steps = graph.step_of(joined)
    for step in np.unique(steps):
        ranks = rankdata(joined[steps == step]) - 0.5
        joined[steps == step] = graph.edges[step] + graph.shares[step] * ranks / len(ranks)
    return np.split(joined, np.cumsum([len(own) for own in places])[:-1])


def _labelled_edges(
    places: Sequence[NDArray], given: Sequence[NDArray | None], graph: StepGraph
) -> NDArray[np.float64]:
    """The places at which the labelled clips' phases change."""
    pairs = [(place, own) for place, own in zip(places, given, strict=True) if own is not None]
    place, progress = map(np.concatenate, zip(*pairs, strict=True))
    before = (progress[:, None] < graph.edges[1:-1]).mean(0)
    return np.concatenate([[0.0], np.quantile(place, before), [1.0]])


def _demonstrated(known: Progress, graph: StepGraph) -> tuple[NDArray, NDArray]:
    """The known clips' phase edges and motion profile, in their working time."""
    spent = mean_shares([_worked(clip, progress, graph) for clip, progress in known.items()])
    worked = replace(graph, shares=spent)
    places, motions = [], []
    for clip, progress in known.items():
        frames, stamps = working_frames(clip)
        rows = _thinned(np.arange(len(frames)), graph)
        places.append(worked.progress_of(graph.step_of(progress[frames]), stamps)[rows])
        motions.append(motion(clip.images[frames[rows]]))
    return worked.edges, profile(places, motions)


def _worked(clip: CachedClip, progress: NDArray, graph: StepGraph) -> NDArray[np.float64]:
    """Seconds of work in each phase."""
    frames, stamps = working_frames(clip)
    return phase_seconds(graph.step_of(progress[frames]), stamps, len(graph.phases))


def _usual_seconds(clips: Sequence[CachedClip]) -> float:
    return float(np.median([working_frames(clip)[1][-1] for clip in clips]))


def _filled_in(clip: CachedClip, rows: NDArray, progress: NDArray) -> NDArray[np.float64]:
    """Progress for the frames between `rows`: straight lines, but none across a setback."""
    frames = np.arange(len(clip))
    before = progress[(np.searchsorted(rows, frames, side="right") - 1).clip(min=0)]
    return np.maximum(np.interp(frames, rows, progress), before)
