"""How likely an embedding is at each place in the task."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.graph import StepGraph

SHRINKAGE = 0.004  # of the scatter's trace, added in every direction
LEAST_SCATTER = 3e-4  # of the total variance: memorised clips must not make a readout certain


@dataclass(frozen=True, eq=False)
class Readout:
    """A Gaussian for each bin, with one covariance for all.

    Fitted to left-out embeddings, it gives no say to what the encoder cannot tell on new runs.
    """

    means: NDArray[np.float64]  # (bins, dim)
    weights: NDArray[np.float64]  # (dim, bins)
    offsets: NDArray[np.float64]  # (bins,)

    @classmethod
    def fit(cls, seen: NDArray, beliefs: NDArray, graph: StepGraph, spread: float) -> "Readout":
        """Fit (frames, dim) vectors whose (frames, bins) `beliefs` are blurred by `spread`."""
        seen = seen.astype(np.float64)
        centre = seen.mean(0)
        seen = seen - centre
        shares = beliefs @ graph.likeness(spread)
        shares /= shares.sum(1, keepdims=True)
        mass = shares.sum(0) + 1e-9
        means = shares.T @ seen / mass[:, None]
        total = seen.T @ seen / len(seen)
        scatter = total - (means.T * mass) @ means / len(seen)
        floor = SHRINKAGE * np.trace(scatter) + LEAST_SCATTER * np.trace(total) + 1e-12
        weights = np.linalg.solve(scatter + floor * np.eye(len(scatter)), means.T)
        return cls(means + centre, weights, -((means / 2 + centre) * weights.T).sum(1))

    def __call__(self, seen: NDArray) -> NDArray[np.float64]:
        """Log-likelihoods (..., bins) of (..., dim) vectors, up to a constant for each."""
        return seen @ self.weights + self.offsets
