"""How long each step takes, and which steps are only waits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from ae2_ros.task.fit.clips import FittedClip, View
from ae2_ros.task.graph import StepGraph, stretches

# Of the other steps' sweep: a step that stays below this is a wait. People fidget.
CALM = {"ego": 0.22, "exo": 0.38}
LEAST_WAIT = 1.5  # seconds
LEAST_SECONDS = 0.2  # that a step is taken to last
LEAST_AFTERWARDS = 0.5  # seconds
IDLE_SHARE = 1e-4


def usual_seconds(
    graph: StepGraph, clips: Sequence[FittedClip], rests: bool, pauses: bool = False
) -> NDArray:
    """The median seconds of a visit to each step, then of what follows the end; else 0."""
    visits: list[list[float]] = [[] for _ in range(len(graph.phases) + 1)]
    for clip in clips:
        spent = clip.periods if rests else clip.work(graph, pauses)
        for step, frames in stretches(clip.steps):
            if step >= 0:
                visits[step].append(spent[frames].sum())
    return np.array([np.median(seconds or [0.0]) for seconds in visits])


def as_demonstrated(graph: StepGraph, labelled: Sequence[FittedClip]) -> StepGraph:
    """The graph with the labelled clips' waits and seconds."""
    if not labelled:
        return graph
    count, lasts = len(graph.phases), usual_seconds(graph, labelled, rests=True)
    sweeps: list[list[float]] = [[] for _ in range(count)]
    for clip in labelled:
        for step, frames in stretches(clip.steps):
            if 0 <= step < count:
                sweeps[step].append(_sweep(clip.reference.seen.glances[frames]))
    levels = np.array([np.median(own) if own else np.nan for own in sweeps])
    calm = levels < CALM[labelled[0].reference.view] * np.nanquantile(levels, 0.75)
    graph = replace(graph, waits=tuple(np.flatnonzero(calm & (lasts[:-1] >= LEAST_WAIT)).tolist()))
    seconds = usual_seconds(graph, labelled, rests=False, pauses=True)
    seconds[:-1][lasts[:-1] == 0] = np.median(seconds[:-1][lasts[:-1] > 0])  # no clip shows it
    seconds = seconds.clip(min=LEAST_SECONDS)
    goes_on = lasts[-1] >= max(LEAST_AFTERWARDS, 0.1 * np.median(lasts[:-1]))
    afterwards = max(seconds[-1], lasts[-1] / 2) if goes_on else 0.0
    return replace(graph, seconds=tuple(seconds[:-1].tolist()), afterwards=float(afterwards))


def settle_rest(view: View, graph: StepGraph) -> None:
    """Count the camera's tremor during waits as rest, however large it is."""
    waited = sum(graph.visits[step] * graph.seconds[step] for step in graph.waits)
    levels = []
    for clip in view.clips if waited else ():
        steady = median_filter(clip.motion, int(2 / np.median(clip.periods)) | 1)
        levels.append(np.quantile(steady, min(0.75 * waited / clip.periods.sum(), 0.9)))
    if levels:
        view.rest = float(np.clip(1.5 * np.median(levels), view.rest, 3 * view.rest))


def as_performed(graph: StepGraph, runs: Sequence[FittedClip]) -> StepGraph:
    """The graph with the seconds and shares of these runs. Idling at either end earns nothing."""
    steps, activity = (np.concatenate([getattr(r, f) for r in runs]) for f in ("steps", "activity"))
    waits = tuple(w for w in graph.waits if np.mean([*activity[steps == w], 0]) < 0.5)
    graph = replace(graph, waits=waits)
    found = usual_seconds(graph, runs, rests=False)
    seconds = np.where(found[:-1] > 0, found[:-1], np.median(found[:-1])).clip(min=LEAST_SECONDS)
    work = seconds * np.maximum(graph.visits, 0.1)
    for end in {0, len(work) - 1} & set(waits):
        work[end] = IDLE_SHARE * work.sum()
    return replace(
        graph,
        shares=tuple((work / work.sum()).tolist()),
        seconds=tuple(seconds.tolist()),
        afterwards=max(float(found[-1]), LEAST_AFTERWARDS) if graph.afterwards else 0.0,
    )


def _sweep(glances: NDArray[np.uint8]) -> float:
    """How far a step's pictures get from their median, but for the camera's shake: grey levels."""
    if not glances.size:  # a clip of a model of format 1
        return 1.0
    margin = len(glances) // 8  # labels are seldom exact
    pictures = glances[margin : len(glances) - margin].astype(np.float32)
    median = np.median(pictures, 0)
    shakes = np.reshape(np.gradient(median, axis=(0, 1)), (2, -1))
    gaps = (pictures - median).reshape(len(pictures), -1)
    gaps -= gaps @ np.linalg.pinv(shakes) @ shakes
    return float(np.quantile(np.sqrt(np.square(gaps).mean(1)), 0.9))
