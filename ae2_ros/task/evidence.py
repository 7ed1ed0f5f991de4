"""What one frame tells the filter: where it fits, how much it counts, whether it is the task."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.appearance import MOTION_SECONDS
from ae2_ros.task.model import Model

LOOKS_PER_SECOND = 2.0  # frames closer in time than this repeat each other's mistakes
LENIENCY = 1.5  # nats; a smaller misfit may be the scene's doing, and hardly adds up
FIRST_FRAME_SECONDS = 0.5  # what the first frame counts for, and the most that any does
NOVELTY_SECONDS = 0.3  # novelty is averaged over about this long
MAX_NOVELTY = 3.0  # so that the average comes back soon after the view does


class Evidence(NamedTuple):
    """One frame's word."""

    log_likelihood: NDArray  # (bins,)
    work: float  # seconds since the last frame, less those in which nothing moved
    lost: bool


class EvidenceStream:
    """Scales evidence by elapsed time and motion, so frame rate and pauses do not count."""

    def __init__(self, model: Model) -> None:
        self._readouts = model.index.readouts
        self._appearance = model.appearance
        self._recent: deque[tuple[float, NDArray]] = deque()
        self._novelty = 0.0
        self._in_view = False

    def push(self, embedding: NDArray, descriptor: NDArray, stamp: float) -> Evidence:
        """Judge the next frame. Both vectors have unit length, and stamps rise."""
        view, novelty = self._appearance.judge(descriptor)
        elapsed = stamp - self._recent[-1][0] if self._recent else math.inf
        work = elapsed * self._activity(descriptor, stamp) if self._recent else 0.0
        self._recent.append((stamp, descriptor))
        fresh = -math.expm1(-elapsed / NOVELTY_SECONDS)
        self._novelty += fresh * (min(novelty, MAX_NOVELTY) - self._novelty)

        lost = self._novelty > 1
        if lost or novelty > 1.5:
            seconds, self._in_view = 0.0, False
        else:  # a view that has just appeared counts in full, moving or not
            seconds = min(work, FIRST_FRAME_SECONDS) if self._in_view else FIRST_FRAME_SECONDS
            self._in_view = True
        fit = self._readouts[view](embedding)
        misfit = np.hypot(fit.max() - fit, LENIENCY)
        return Evidence(-seconds * LOOKS_PER_SECOND * misfit, work, lost)

    def _activity(self, descriptor: NDArray, stamp: float) -> float:
        """From 0 at rest to 1 at work. Squared, so that a camera's noise counts for little."""
        while len(self._recent) > 1 and self._recent[1][0] <= stamp - MOTION_SECONDS + 1e-4:
            self._recent.popleft()
        moved = float(np.linalg.norm(descriptor - self._recent[0][1]))
        return min(moved / self._appearance.usual_motion, 1.0) ** 2
