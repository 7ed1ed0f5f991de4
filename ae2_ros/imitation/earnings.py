"""How much of its live progress a learning policy has earned.

The tracker always names the likeliest step, also for a frame that no good run shows. A policy finds
that out: it goes to the goal with an empty gripper, and is told that it has come all the way.
"""

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task import Estimate, Model

FASTEST = 3.0  # times the usual pace
WORST_CELLS = 3


class Earnings:
    """One episode's progress, which rises only over frames that look like the good runs.

    A frame does so if its oddest cells are within `tolerance` standard deviations of the mean cell
    of the first frame. That one is not the policy's doing, so it shows what the light and the
    camera add. The live deviation check would not do: it comes to expect whatever lasts.
    """

    def __init__(self, model: Model, tolerance: float, period: float) -> None:
        self._model, self._tolerance = model, tolerance
        self._most = FASTEST * period / model.graph.duration  # that one frame can earn
        self._limit = 0.0
        self.progress: float | None = None

    def update(self, estimate: Estimate, descriptor: NDArray) -> float:
        """Note a frame that is not lost, and give what it gains. Every fall counts."""
        oddness = self._oddness(descriptor, estimate.step)
        if self.progress is None:
            self.progress, self._limit = estimate.progress, oddness.mean() + self._tolerance
        is_familiar = np.sort(oddness)[-WORST_CELLS:].mean() <= self._limit
        before = self.progress
        self.progress = min(estimate.progress, before + self._most * float(is_familiar))
        return self.progress - before

    def _oddness(self, descriptor: NDArray, step: int) -> NDArray:
        """Of each cell, in standard deviations. A model of too few runs finds nothing odd."""
        if not (usual := self._model.usual):
            return np.zeros(1)
        distances = self._model.examples.distances(descriptor[None], step)[0]
        return (distances - usual.means[step]) / usual.spreads[step]
