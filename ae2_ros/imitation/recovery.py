"""Whether a run got over a deviation without going back, which only hindsight can tell.

Live, a deviation after the first step stands until that is done again. But after a wrong turn, a
robot comes back to where it left off, and goes on. Such a run holds a whole good run, with other
frames in between. One that went on with an empty gripper does not.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded
from ae2_ros.imitation.familiarity import TOLERANCE, unlikeness
from ae2_ros.task import Fault, Model, Smoothed

# So much of a usual step may pass with no familiar frame. The tracker creeps on during a detour,
# which takes far longer than the ground that it gains.
LONGEST_GAP, LONGEST_DETOUR, DETOUR_PACE = 0.4, 1.0, 0.5
FEWEST_STEPS = 4  # a task of fewer is measured as if it had so many


def recovered(smoothed: Smoothed, seen: Embedded, model: Model, without: int = -1) -> Smoothed:
    """Clear a standing deviation, if familiar frames lead through it to the task's end.

    If they lead through it and break off later, the run failed there. `without`: see `Watch`.
    """
    if smoothed.done or not (model.scales and smoothed.faults):
        return smoothed
    *earlier, (fault, at, cleared) = smoothed.faults
    if cleared or fault != Fault.DEVIATION:
        return smoothed
    chain = _familiar_chain(smoothed, seen, model, without)
    if not len(chain) or seen.stamps[chain[-1]] <= at:
        return smoothed
    last, faults = chain[-1], (*earlier, (fault, at, True))
    is_last_step = smoothed.step[last] in model.graph.lasts
    if is_last_step and smoothed.part[last] >= model.limits.finish_at_rest:
        return replace(smoothed, done=True, faults=faults)
    passed = smoothed.position[last] - np.interp(at, seen.stamps, smoothed.position)
    if passed <= LONGEST_GAP * _usual_step(model):
        return smoothed
    if seen.stamps[-1] - seen.stamps[last] > model.limits.patience:  # or it merely stopped early
        faults = (*faults, (fault, float(seen.stamps[last]), False))
    return replace(smoothed, faults=faults)


def _familiar_chain(smoothed: Smoothed, seen: Embedded, model: Model, without: int) -> NDArray:
    """The frames that look like the good runs, and follow on from the task's start with no gap."""

    def of(frame: int) -> tuple[float, float]:
        moment = int(smoothed.step[frame]), float(smoothed.part[frame])
        return unlikeness(model, seen.descriptors[frame], seen.glances[frame], *moment, without)

    furthest, step = of(0)[0] + TOLERANCE, _usual_step(model)
    chain, reached, worked_by_then = [], 0.0, 0.0
    for frame, (position, worked) in enumerate(
        zip(smoothed.position, smoothed.worked, strict=True)
    ):
        gap = position - max(reached, model.limits.proof)  # a robot may set off from anywhere
        is_detour = gap <= DETOUR_PACE * (worked - worked_by_then)
        if (
            gap <= step * (LONGEST_DETOUR if is_detour else LONGEST_GAP)
            and not smoothed.lost[frame]
        ):
            distance, oddness = of(frame)
            if distance <= furthest and oddness <= model.limits.oddness:
                chain.append(frame)
                reached, worked_by_then = position, worked
    return np.array(chain, np.intp)


def _usual_step(model: Model) -> float:
    return min(model.places.usual_step, model.graph.duration / FEWEST_STEPS)
