"""Progress to learn from: with hindsight, work that led nowhere loses ground.

RA-BC gives no weight only to frames over which progress falls. The tracker's progress stays level
on a wrong turn, since no good run shows that place, and may go on rising after a failure.
"""

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task import Fault, Model, Smoothed

FRUITLESS = 0.2  # of the usual pace
LEAST_SECONDS, OF_STEP, OF_TASK = 1.0, 0.6, 0.15  # how long a detour lasts at the least


def credited(smoothed: Smoothed, stamps: NDArray[np.float64], model: Model) -> NDArray[np.float64]:
    """Give the progress of each frame, less what a detour or a failure has cost by then.

    A detour is a stretch of motion that gains next to nothing. Its first half goes away from the
    task and its second comes back, so progress falls and then rises at the usual pace. In a run
    that never gets on again, it only falls. After a fault that is never put right, it never rises.
    """
    progress, worked = smoothed.progress.copy(), smoothed.worked
    last = _last_credited(smoothed, stamps, model.limits.patience)
    progress[last:] = np.minimum.accumulate(progress[last:])
    duration = model.graph.duration
    least = max(LEAST_SECONDS, min(OF_STEP * model.places.usual_step, OF_TASK * duration))
    for first, stop in _detours(smoothed.position, worked, least):
        away, to_return = worked[first:stop] - worked[first], worked[stop - 1] - worked[first:stop]
        returns = smoothed.done or worked[stop - 1] < worked[last]
        lost = np.minimum(away, to_return) if returns else away
        progress[first:stop] -= lost / duration
        progress[stop:] -= lost[-1] / duration
    return progress.clip(0, 1)


def _last_credited(smoothed: Smoothed, stamps: NDArray[np.float64], patience: float) -> int:
    """The frame before the run failed for good, or else its last. A fault is raised a bit late."""
    for fault, at, cleared in smoothed.faults:
        if not (cleared or smoothed.done or fault == Fault.STALLED):
            return max(int(np.searchsorted(stamps, at - 2 * patience)) - 1, 0)
    return len(stamps) - 1


def _detours(position: NDArray, worked: NDArray, least: float) -> NDArray[np.int64]:
    """(detours, 2) first and stop frames, of all the fruitless spans of `least` seconds' work."""
    fruitless = np.zeros(len(worked), bool)
    for first, last in enumerate(np.searchsorted(worked, worked + least - 1e-6)):
        if last < len(worked) and np.ptp(position[first : last + 1]) < FRUITLESS * least:
            fruitless[first : last + 1] = True
    return np.flatnonzero(np.diff(fruitless, prepend=False, append=False)).reshape(-1, 2)
