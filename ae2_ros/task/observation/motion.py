"""Whether a robot is at work or at rest, from how much its picture changes."""

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded, context_indices

LAG = 0.4  # seconds: a frame is compared with the one this long before it
BRISK_QUANTILE = 0.9
REST = 0.15  # of brisk motion
USUAL, LEAST_REST = 10.0, 0.1  # grey levels


def earlier_frames(stamps: NDArray[np.float64], lag: float = LAG) -> NDArray[np.int64]:
    """For each frame, the one about `lag` before it. Only the first frame gets itself."""
    before = np.maximum(np.arange(len(stamps)) - 1, 0)
    return np.minimum(context_indices(stamps, [lag])[:, 0], before)


def change(glances: NDArray, others: NDArray) -> NDArray[np.float32]:
    """The root mean square difference of each pair of glances, in grey levels."""
    if not glances.size:  # the clips of a model of format 1 have none, and count as at work
        return np.full(len(glances), USUAL, np.float32)
    gaps = np.subtract(glances, others, dtype=np.float32).reshape(len(glances), -1)
    return np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / gaps.shape[1])


def motion(seen: Embedded, lag: float = LAG) -> NDArray[np.float32]:
    """How much each frame has changed in the last `lag` seconds."""
    return change(seen.glances, seen.glances[earlier_frames(seen.stamps, lag)])


def rest_level(motions: NDArray) -> float:
    """The motion below which a camera with these motions is at rest. Long rests do not lower it."""
    moving = motions[motions > REST * np.quantile(motions, 0.98)]
    return (
        max(REST * float(np.quantile(moving, BRISK_QUANTILE)), LEAST_REST) if len(moving) else 1.0
    )


def activity(motions: NDArray, rest: float | NDArray) -> NDArray[np.float32]:
    """From 0 at rest to 1 at work."""
    ratio = np.square(np.square(motions / rest, dtype=np.float32))
    return ratio / (1 + ratio)
