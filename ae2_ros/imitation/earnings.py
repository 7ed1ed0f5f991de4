"""How much of its live progress a learning policy has earned.

The tracker always names the likeliest step, also for a frame that no good run shows. A policy finds
that out: it goes to the goal with an empty gripper, and is told that it has come all the way.
"""

from ae2_ros.encoder import Embedded
from ae2_ros.imitation.familiarity import unlikeness
from ae2_ros.task import Estimate, Model
from ae2_ros.task.following.debt import FASTEST


class Earnings:
    """One episode's progress, which rises only over frames that look like the good runs.

    A frame does so if it lies at most `tolerance` further from them than the first frame. That one
    is not the policy's doing, so it shows what the light and the camera add.
    """

    def __init__(self, model: Model, tolerance: float, period: float) -> None:
        self._model, self._tolerance = model, tolerance
        self._most = FASTEST * period / model.graph.duration  # that one frame can earn
        self._limit = 0.0
        self.progress: float | None = None

    def update(self, estimate: Estimate, seen: Embedded) -> float:
        """Note one frame that is not lost, and give what it gains. Every fall counts."""
        if self.progress is None:
            self.progress = estimate.progress
            self._limit = self._distance(estimate, seen) + self._tolerance
        before = self.progress
        earns = estimate.progress > before and self._distance(estimate, seen) <= self._limit
        self.progress = min(estimate.progress, before + self._most * earns)
        return self.progress - before

    def _distance(self, estimate: Estimate, seen: Embedded) -> float:
        frame = seen.descriptors[0], seen.glances[0]
        return unlikeness(self._model, *frame, estimate.step, estimate.phase_progress).distance
