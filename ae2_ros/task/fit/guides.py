"""What the labelled clips' pictures say of other clips, and how much that has earned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder.vectors import unit
from ae2_ros.task.fit.clips import FittedClip
from ae2_ros.task.fit.regression import blurred
from ae2_ros.task.places import Places

SPREAD = 0.25  # of a step
SHUFFLES = 24
# From no weight to full weight, by how far the runs' fit stands above that of the shuffles:
STANDING = (1.7, 2.5)  # in the shuffles' standard deviations
GAIN = (0.25, 0.55)  # and in nats a look

Vectors = Callable[[FittedClip], NDArray]


@dataclass(frozen=True, eq=False)
class Guide:
    """Frames beside the mean of the labelled clips at each look. Each clip loses its own mean."""

    frames: NDArray[np.float32]  # (runs, frames, dim), unit length; zeros for a run without
    means: NDArray[np.float32]  # (looks, dim), unit length
    scale: NDArray[np.float32]  # (dim,): takes a centred vector to about `frames`

    @classmethod
    def of(
        cls,
        places: Places,
        labelled: Sequence[FittedClip],
        clips: Sequence[FittedClip | None],
        times: Sequence[NDArray],
        vectors: Vectors,
    ) -> "Guide":
        """Compare the `vectors` of `clips` at `times`."""
        theirs = [_centred(clip, vectors(clip))[clip.steps >= 0] for clip in labelled]
        means = by_look(places, labelled, unit(np.concatenate(theirs) * _scale(theirs)), SPREAD)
        absent = np.zeros((len(times[0]), means.shape[1]), np.float32)
        ours = [
            _centred(clip, vectors(clip))[clip.rows_at(own)] if clip else absent
            for clip, own in zip(clips, times, strict=True)
        ]
        scale = _scale([own for own in ours if own is not absent])
        length = np.linalg.norm(np.stack(ours) * scale, axis=-1).mean() + 1e-9
        return cls(unit(np.stack(ours) * scale), unit(means), scale / length)

    def evidence(
        self, runs: slice | NDArray = slice(None), order: NDArray | None = None
    ) -> NDArray:
        """(runs, frames, looks), of unit variance; with the labelled clips' channels in `order`."""
        cosines = self.frames[runs] @ (self.means if order is None else self.means[:, order]).T
        cosines -= cosines.mean(1, keepdims=True)
        return cosines / (cosines.std() + 1e-9)

    def earned(self, log_likelihoods: Callable[[NDArray], NDArray], runs: NDArray) -> float:
        """From 0 to 1: how much better the runs fit than with the labelled channels shuffled.

        It needs no labels on the runs, and is 0 unless both views show the same things.
        """
        rng, size = np.random.default_rng(0), self.means.shape[1]
        orders = [None, *(rng.permutation(size) for _ in range(SHUFFLES))]
        real, *shuffled = log_likelihoods(np.stack([self.evidence(runs, o) for o in orders])).mean(
            1
        )
        gain = real - np.mean(shuffled)
        sure = np.interp(gain / (np.std(shuffled) + 1e-6), STANDING, (0, 1))
        return float(sure * np.interp(gain, GAIN, (0, 1)))

    def contrast(self, places: Places, steps: NDArray[np.int64]) -> dict[tuple[int, int], float]:
        """For steps that follow each other: how much more the runs' frames look like their own."""
        evidence, count = self.evidence().reshape(steps.size, -1), len(places.parts)
        in_step = np.eye(count)[steps.ravel()]
        scores = np.add.reduceat(in_step.T @ evidence, places.first_look, 1) / places.parts
        scores /= in_step.sum(0).clip(min=1)[:, None]
        return {
            (a, b): float(scores[a, a] + scores[b, b] - scores[a, b] - scores[b, a]) / 2
            for a, b in places.step_joins
        }

    def live(self, embeddings: NDArray) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Weights and offsets that give about `evidence` for new frames like these."""
        weights = (self.means * self.scale).T
        cosines = embeddings @ weights
        spread = (cosines - cosines.mean(0)).std() + 1e-9
        return weights / spread, -cosines.mean(0) / spread


def by_look(places: Places, clips: Sequence[FittedClip], values: NDArray, spread: float) -> NDArray:
    """The mean at each look of (frames, ...) values, one for each of the clips' used frames."""
    looks = [places.look_of(c.steps[c.steps >= 0], c.parts[c.steps >= 0]) for c in clips]
    shares = blurred(places, jumps=True, spread=spread)[np.concatenate(looks)] + 1e-9
    return (shares / shares.sum(0)).T @ values


def _centred(clip: FittedClip, vectors: NDArray) -> NDArray[np.float32]:
    weights = clip.activity + 0.1
    return vectors - weights @ vectors.astype(np.float32) / weights.sum()


def _scale(clips: Sequence[NDArray]) -> NDArray[np.float32]:
    deviation = np.concatenate(clips).std(0)
    return 1 / (deviation + deviation.mean() + 1e-9)
