"""Replay the robot's runs through a model that has not learned from them, and set its limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.fit.clips import FittedClip
from ae2_ros.task.following.follower import Follower
from ae2_ros.task.following.outcome import Extremes, Limits
from ae2_ros.task.model import Model
from ae2_ros.task.observation.oddness import CELLS, Moments
from ae2_ros.task.observation.readout import Readout
from ae2_ros.task.places import Places

REPLAY_PERIOD = 0.2  # seconds between the frames of a replay
MEASURED_FRAMES = 150
LEAST_ODDNESS, ODDNESS_MARGIN = 0.55, 1.15
TEMPERATURES = np.geomspace(1, 20, 40)


@dataclass(frozen=True, eq=False)
class Replay:
    """What the tracker made of one left-out run."""

    run: FittedClip
    truth: NDArray[np.int64]  # the aligned step at each frame that is of the task
    said: NDArray[np.int64]
    chances: NDArray[np.float64]  # (frames, steps)
    extremes: Extremes


def usual_scales(model: Model) -> tuple[float, ...]:
    """Scales by which a good run lies at a distance of about 1 from the others, in all."""
    runs = [model.references[index] for index in model.check.good_runs]
    if len(runs) < 3 or any(run.seen.descriptors.shape[1] < CELLS**2 for run in runs):
        return ()
    scales = []
    for one_kind in ((1, np.inf), (np.inf, 1)):
        moments, found = Moments(model.places, runs, model.appearance.drifts, one_kind), []
        for number, run in enumerate(runs):
            rows = np.flatnonzero(run.steps >= 0)
            for row in rows[:: -(-len(rows) * len(runs) // MEASURED_FRAMES)]:
                frame = run.seen.descriptors[row], run.seen.glances[row]
                found.append(moments.distances(*frame, run.steps[row], run.parts[row], number)[0])
        scales.append(2 * float(np.mean(found)) + 1e-6)
    return tuple(scales)


def replay(model: Model, run: FittedClip, readout: Readout, without: int) -> Replay:
    """Follow a run live, with a readout and examples that know nothing of it."""
    follower = Follower(model, without, {run.reference.view: readout})
    rows = np.arange(0, len(run.stamps), max(round(REPLAY_PERIOD / np.median(run.periods)), 1))
    rows = np.unique(np.append(rows[run.stamps[rows] >= run.good_from], len(run.stamps) - 1))
    estimates = follower.follow(run.reference.seen.take(rows))
    inside = (run.steps[rows] >= 0) & (run.steps[rows] < len(model.graph.phases))
    said = np.array([estimate.step for estimate in estimates])
    chances = np.array([estimate.phase_probabilities for estimate in estimates])
    extremes = follower.watch.judge.extremes
    return Replay(run, run.steps[rows][inside], said[inside], chances[inside], extremes)


def open_limits(places: Places) -> Limits:
    """Limits that nothing reaches, so that a replay shows how far a run goes."""
    graph, step = places.graph, places.usual_step
    patience, proof = min(0.3 * step, 1.0), min(0.15 * graph.duration, step)
    return Limits(finish=2.0, finish_at_rest=2.0, patience=patience, proof=proof)


def limits_of(places: Places, good: Sequence[Extremes], failed: Sequence[Extremes] = ()) -> Limits:
    """Leave room beyond what the good runs reach, but stop short of what the failed ones do."""
    graph, step = places.graph, places.usual_step
    oddest = max([0.0, *(run.oddness for run in good)])
    oddness = max(ODDNESS_MARGIN * oddest, LEAST_ODDNESS) * (1 + 1 / max(len(good), 1))
    least = max(ODDNESS_MARGIN * oddest, 0.7 * LEAST_ODDNESS)  # a failure may not have shown at all
    between = (max((oddest + run.oddness) / 2, least) for run in failed if run.oddness > least)
    oddness = min([oddness, *between])

    rests = np.array([[run.still.get(s, 0.0) for s in range(len(graph.phases))] for run in good])
    rests = rests.reshape(-1, len(graph.phases)) if good else np.array([graph.seconds])
    own, waits = np.quantile(rests, 0.9, 0), np.isin(np.arange(len(graph.phases)), graph.waits)
    anywhere = np.quantile(rests[:, ~waits].max(1, initial=0), 0.5)
    still = (
        1.5 * np.where(waits, rests.max(0), np.maximum(own, anywhere)) + min(0.4 * step, 2.0) + 0.5
    )

    reached = np.quantile([run.finish for run in good] or [1.0], 0.05, method="lower")
    idles = graph.routes[0][-1] in graph.waits
    finish = float(np.clip(reached - 0.05, 0.05 if idles else 0.5, 0.85))
    fallen = np.quantile([run.setback for run in good] or [0.0], 0.85)
    seen = min([1.0, *(run.least_seen for run in good)])
    return replace(
        open_limits(places),
        still=tuple(still.tolist()),
        setback=float(np.clip(1.5 * fallen, 0.35 * step, step)),
        least_seen=float(np.clip(seen / 2, 0.12, 0.3)),
        oddness=float(oddness),
        finish=finish,
        finish_at_rest=min(finish, max(finish - 0.2, 0.45)),
    )


def best_temperature(replays: Sequence[Replay]) -> float:
    """The temperature under which the runs' steps are likeliest."""
    chances = np.concatenate([own.chances for own in replays])
    answered = chances.any(1)
    truth = np.concatenate([own.truth for own in replays])[answered, None]
    softened = (chances[answered] ** (1 / temperature) for temperature in TEMPERATURES)
    fits = [np.log(np.take_along_axis(s, truth, 1)[:, 0] / s.sum(1) + 1e-9).sum() for s in softened]
    return float(TEMPERATURES[np.argmax(fits)])
