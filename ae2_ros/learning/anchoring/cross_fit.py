"""Ridge regression in which no clip's answer comes from its own frames."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

SAMPLED_FRAMES = 1200
COMPONENTS = 384
FOLDS = 12
RIDGE = 1.5  # for features of unit total variance


def principal_components(
    read: Callable[[int], NDArray[np.float32]], clips: int, centred: bool
) -> list[NDArray[np.float32]]:
    """Each clip's `read` features, standardised and cut down to their strongest directions.

    If `centred`, each clip loses its own mean first, and with it most of its scene.
    """

    def clip(index: int) -> NDArray[np.float32]:
        features = read(index)
        return features - features.mean(0) if centred else features

    rng = np.random.default_rng(0)
    each = -(-SAMPLED_FRAMES // clips)
    sample = np.concatenate([rng.permutation(clip(index))[:each] for index in range(clips)])
    mean, scale = standardisation(sample)
    sample = (sample - mean) * scale
    variances, mixes = np.linalg.eigh(sample @ sample.T)
    strongest = slice(-min(COMPONENTS, sample.shape[1]), None)
    directions = sample.T @ (mixes[:, strongest] / np.sqrt(variances[strongest].clip(min=1e-4)))
    return [((clip(index) - mean) * scale) @ directions for index in range(clips)]


def standardisation(sample: NDArray) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A mean and a scale that even out (frames, n) features, to a total variance of 1."""
    deviation = sample.std(0)
    scale = 1 / (deviation + 0.2 * deviation.mean() + 1e-3)
    scale /= max(np.linalg.norm(deviation * scale), 1.0)  # features that never change stay small
    return sample.mean(0).astype(np.float32), scale.astype(np.float32)


class CrossFit:
    """Predicts each clip's targets from the other clips, so it cannot memorise time in a clip."""

    def __init__(self, clips: Sequence[NDArray[np.float32]]) -> None:
        self._x = np.concatenate(clips)
        self._x = np.column_stack([self._x, np.ones(len(self._x), np.float32)])
        folds = np.repeat(np.arange(len(clips)) % FOLDS, [len(clip) for clip in clips])
        self._rows = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
        gram = self._x.T @ self._x + RIDGE * np.eye(self._x.shape[1], dtype=np.float32)
        self._inverses = [np.linalg.inv(gram - self._x[r].T @ self._x[r]) for r in self._rows]

    def predict(self, targets: NDArray) -> NDArray[np.float64]:
        """Left-out predictions of (all frames, k) targets."""
        targets = targets.astype(np.float32)
        total = self._x.T @ targets
        predictions = np.empty(targets.shape)
        for rows, inverse in zip(self._rows, self._inverses, strict=True):
            x = self._x[rows]
            predictions[rows] = x @ (inverse @ (total - x.T @ targets[rows]))
        return predictions
