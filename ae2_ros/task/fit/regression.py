"""Ridge regression in which no clip's answer comes from its own frames, and Gaussians of it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from ae2_ros.task.places import Places

SPREAD = 0.35  # of a step: places this near look alike
LEAST_CODE_SIZE, MOST_CODE_SIZE = 10, 96
SHRINKAGE = 0.004  # of the scatter's trace, added in every direction
LEAST_SCATTER = 3e-4  # of the total variance: memorised clips must not make a readout certain


class CrossFit:
    """Predicts each clip's targets from the other clips, so it cannot memorise time in a clip.

    A lone clip has no others, and predicts itself.
    """

    def __init__(self, clips: Sequence[NDArray[np.float32]], folds: int) -> None:
        self.fold_of = np.arange(len(clips)) % folds
        x = np.concatenate(clips)
        x = np.column_stack([x, np.ones(len(x), np.float32)])
        frames = np.repeat(self.fold_of, [len(clip) for clip in clips])
        self._rows = [np.flatnonzero(frames == fold) for fold in range(frames.max() + 1)]
        self._x = [x[rows] for rows in self._rows]
        self._grams = [(own.T @ own).astype(np.float64) for own in self._x]

    def penalise(self, penalty: NDArray) -> None:
        """Set the (inputs, inputs) penalty on the weights. The intercept has next to none."""
        total = sum(self._grams) + np.pad(penalty, (0, 1)) + 1e-4 * np.eye(len(penalty) + 1)
        others = [total - gram for gram in self._grams] if len(self._grams) > 1 else [total]
        self._factors = [cho_factor(gram, check_finite=False) for gram in (*others, total)]

    def weights(self, targets: NDArray) -> list[NDArray[np.float32]]:
        """For (all frames, k) targets: (inputs + 1, k) weights without each fold, then with all."""
        own = [x.T @ targets[rows] for x, rows in zip(self._x, self._rows, strict=True)]
        total = np.sum(own, 0)
        sides = [*(total - part * (len(own) > 1) for part in own), total]
        return [
            cho_solve(factor, side, check_finite=False).astype(np.float32)
            for factor, side in zip(self._factors, sides, strict=True)
        ]

    def predict(self, weights: Sequence[NDArray]) -> NDArray[np.float32]:
        """The left-out predictions of `weights`, for all frames."""
        predictions = np.empty((sum(map(len, self._rows)), weights[0].shape[1]), np.float32)
        for rows, x, own in zip(self._rows, self._x, weights, strict=False):
            predictions[rows] = x @ own
        return predictions


def look_codes(places: Places, jumps: bool, spread: float = SPREAD) -> NDArray[np.float32]:
    """A vector for each look, near to those of looks like it: (looks, size).

    With `jumps`, it changes sharply between steps, which draws boundaries to events like a grasp.
    """
    alike = places.likeness(spread, across=not jumps)
    codes = alike / np.sqrt(alike.sum(1, keepdims=True))
    if jumps:
        codes = np.hstack([codes / 2, np.eye(len(places.parts))[places.look_step]])
    left, strengths, _ = np.linalg.svd(codes - codes.mean(0), full_matrices=False)
    size = np.clip(3 * len(places.parts), LEAST_CODE_SIZE, MOST_CODE_SIZE)
    return (left * strengths)[:, :size].astype(np.float32)


def gaussians(
    seen: NDArray, shares: NDArray, extra_scatter: NDArray | float = 0.0
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Weights and offsets of each look's log-likelihood, with one covariance for all.

    `seen` is (frames, code), and `shares` (frames, looks) says how much each frame is of each look.
    """
    centre = seen.mean(0)
    seen, mass = seen - centre, shares.sum(0) + 1e-6
    means = (shares.T @ seen / mass[:, None]).astype(np.float64)
    total = (seen.T * shares.sum(1)) @ seen / mass.sum()
    scatter = total - (means.T * mass) @ means / mass.sum() + extra_scatter
    floor = SHRINKAGE * np.trace(scatter) + LEAST_SCATTER * np.trace(total) + 1e-12
    weights = np.linalg.solve(scatter + floor * np.eye(len(scatter)), means.T)
    return weights.astype(np.float32), -((means / 2 + centre) * weights.T).sum(1).astype(np.float32)


def blurred(places: Places, jumps: bool, spread: float = SPREAD) -> NDArray[np.float32]:
    """(looks, looks): how a frame of one look is shared among those like it."""
    alike = places.likeness(spread, across=not jumps)
    return alike / alike.sum(1, keepdims=True)
