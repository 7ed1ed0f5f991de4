"""One run along time, ready to draw. Positions are parts of the run, from 0 to 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.evaluation.truth import Answers, Truth
from ae2_ros.evaluation.warping import spread
from ae2_ros.task.graph import stretches

MOST_POINTS = 300  # of a line


@dataclass(frozen=True, eq=False)
class Timeline:
    """The labelled phases and progress, and the tracker's."""

    name: str
    truth: Truth
    answers: Answers

    @property
    def times(self) -> NDArray[np.float64]:
        stamps = self.truth.stamps
        return (stamps - stamps[0]) / (np.ptp(stamps) or 1)

    def bands(self, values: NDArray) -> list[tuple[int, float, float]]:
        """The value, start and width of each stretch of equal `values`."""
        edges = np.append(self.times, 1)
        return [
            (v, edges[at.start], edges[at.stop] - edges[at.start]) for v, at in stretches(values)
        ]

    def lines(self, progress: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """(points, 2) from the top left, for each stretch that has a progress."""
        points = np.column_stack([self.times, 1 - progress])
        return [
            points[frames][spread(frames.stop - frames.start, MOST_POINTS)]
            for known, frames in stretches(np.isfinite(progress).astype(np.int64))
            if known
        ]
