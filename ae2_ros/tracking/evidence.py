"""What one frame tells the filter: where it could be, whether time counts, whether it is the task."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.tracking.model import Model

MOTION_SECONDS = 0.5  # motion is the change of the descriptor over this long
FIRST_FRAME_SECONDS = 0.3  # what the first frame counts for, and the most that any does
NOVELTY_SECONDS = 0.3  # novelty is averaged over about this long
STILL_WEIGHT = 0.0


class Evidence(NamedTuple):
    """One frame's word."""

    log_likelihood: NDArray  # (bins,)
    work: float  # seconds since the last frame, less those in which nothing moved
    lost: bool


class EvidenceStream:
    """Scales evidence by elapsed time and motion, so frame rate and pauses do not count."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._recent: deque[tuple[float, NDArray]] = deque()
        self._novelty = 0.0

    def push(self, embedding: NDArray, descriptor: NDArray, stamp: float) -> Evidence:
        """Judge the next frame. Both vectors have unit length, and stamps rise."""
        model, calibration = self._model, self._model.calibration
        novelty = 1 - float((model.familiar @ descriptor).max())
        if self._recent:
            elapsed = stamp - self._recent[-1][0]
            while len(self._recent) > 1 and self._recent[1][0] <= stamp - MOTION_SECONDS + 1e-4:
                self._recent.popleft()
            motion = float(np.linalg.norm(descriptor - self._recent[0][1]))
            activity = min(motion / calibration.usual_motion, 1.0) ** 2
            work = elapsed * activity
            weight = min(elapsed * max(activity, STILL_WEIGHT), FIRST_FRAME_SECONDS)
            self._novelty += (novelty - self._novelty) * -math.expm1(-elapsed / NOVELTY_SECONDS)
        else:
            work, weight, self._novelty = 0.0, FIRST_FRAME_SECONDS, novelty
        self._recent.append((stamp, descriptor))

        lost = self._novelty > calibration.novelty_limit
        if lost or novelty > 1.5 * calibration.novelty_limit:
            weight = 0.0
        similarity = model.index.prototypes @ embedding
        return Evidence(weight * calibration.sharpness * similarity, work, lost)
