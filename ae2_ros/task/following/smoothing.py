"""A finished recording, with hindsight."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded
from ae2_ros.task.dynamics import Belief, Dynamics
from ae2_ros.task.following.follower import Watch
from ae2_ros.task.model import Model
from ae2_ros.task.observation.observer import Observer, Sight

NEARLY_DONE = 0.85  # of the task: a recording that stops after this may have been stopped as done


@dataclass(frozen=True, eq=False)
class Smoothed:
    """One value a frame. Lost frames take their progress from the frames around them."""

    progress: NDArray[np.float64]
    step: NDArray[np.int64]
    part: NDArray[np.float64]  # of that step, from 0 to 1
    lost: NDArray[np.bool_]
    repetition: NDArray[np.int64]
    position: NDArray[np.float64]  # seconds of usual work from the start of the route
    worked: NDArray[np.float64]  # seconds of motion so far, outside waits and before it is done
    done: bool  # whether the task was done at any time
    faults: tuple[tuple[str, float, bool], ...]  # each with its stamp, and whether it cleared


def hindsight(
    model: Model, seen: Embedded, view: str | None = None, from_start: bool = False
) -> tuple[Belief, list[Sight]]:
    """The live filter's belief at each frame, given later frames as well.

    A clip that is known to be of a `view` is never lost, and may be known to be `from_start`.
    """
    places, dynamics, appearance = model.places, model.dynamics, model.appearance
    readouts = {view: model.readouts[view]} if view in model.readouts and view else model.readouts
    if view:
        limits = (math.inf,) * len(appearance.views)
        appearance = replace(appearance, limits=limits, blanks=appearance.blanks[:0])
    if from_start:
        dynamics = Dynamics(places, replace(model.habits, late_start=1e-5))
    sights = Observer(places, readouts, appearance, model.trust).see(seen)
    fit, looks, in_wait, elapsed, activity, *_ = map(np.array, zip(*sights, strict=True))
    activity = activity[None].astype(np.float32)
    beliefs = dynamics.posteriors((fit * looks[:, None])[None], elapsed, activity)[0]
    if places.graph.waits:  # frames at rest count only in a wait, and now the waits are known
        looks = looks + (in_wait - looks) * beliefs[:, places.waiting].sum(1)
        beliefs = dynamics.posteriors((fit * looks[:, None])[None], elapsed, activity)[0]
    return beliefs, sights


def smooth(model: Model, seen: Embedded, without: int = -1) -> Smoothed:
    """Judge a whole recording with hindsight. Real setbacks still fall. `without`: see `Watch`."""
    beliefs, sights = hindsight(model, seen)
    places, lost = model.places, np.array([sight.lost for sight in sights])
    watch = Watch(model, without)
    judge, rows, done, standing = watch.judge, [], False, ""
    faults: list[tuple[str, float, bool]] = []
    steps, parts = (values.tolist() for values in places.locate(beliefs))
    for step, part, sight, descriptor, stamp in zip(
        steps, parts, sights, seen.descriptors, seen.stamps.tolist(), strict=True
    ):
        watch.update(step, part, sight._replace(view="") if sight.lost else sight, descriptor)
        done |= judge.done and not sight.lost
        moves = sight.activity > 0.5 and not (done or sight.lost or step in model.graph.waits)
        route, work = judge.route, sight.elapsed * moves
        place = route.steps[-1], route.part, route.repetition, route.position
        rows.append((judge.progress, *place, work))
        if judge.fault != standing:
            began = faults.pop()[1] if standing else stamp
            faults.append((judge.fault or standing, began, not judge.fault))
            standing = judge.fault
    if not done and (done := _is_done_at_rest(model, watch, steps[-1], parts[-1], sights[-1])):
        faults = [(fault, began, True) for fault, began, _ in faults]
    progress, in_step, at_part, turn, position, works = map(np.array, zip(*rows, strict=True))
    worked = np.cumsum(works)
    return Smoothed(progress, in_step, at_part, lost, turn, position, worked, done, tuple(faults))


def _is_done_at_rest(model: Model, watch: Watch, step: int, part: float, last: Sight) -> bool:
    """Whether the run would be done, had the camera gone on filming the robot where it stopped.

    So no episode has to last through an idle end, however long that of the labelled clip is.
    """
    if last.lost or watch.judge.route.progress < NEARLY_DONE:
        return False
    seconds = model.limits.patience
    if step in model.graph.waits:
        part, seconds = 1.0, model.graph.seconds[step]
    rest = last._replace(elapsed=seconds, activity=0.0, frozen=False)
    watch.judge.update(step, part, rest, watch.odd)
    return watch.judge.done
