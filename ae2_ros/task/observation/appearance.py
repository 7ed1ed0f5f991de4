"""What the task looks like at all, by which a frame is told to be of it or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded

DIRECTIONS = 48
FITTED_FRAMES = 500
FOLDS = 4
USUAL_QUANTILE = 0.98  # of left-out frames' novelty
MARGIN = 0.045  # beyond that
OUTSIDE_FACTOR, OUTSIDE_OFFSET = 1.3, 0.01  # where the views look alike, a frame is the robot's
LONE_CLIP_LIMIT = 0.15  # with one clip, none can be left out to measure the limit
BLANK_NOVELTY = 3.0


@dataclass(frozen=True, eq=False)
class Appearance:
    """Each view's descriptors lie near a subspace. Novelty is the energy that it leaves."""

    views: tuple[str, ...]
    limits: tuple[float, ...]  # for each view, the most novelty that is still the task
    bases: NDArray[np.float32]  # (views, directions, descriptor)
    blanks: NDArray[np.float32]  # (n, descriptor): covered lenses and noise
    drifts: NDArray[np.float32]  # (n, embedding + descriptor): what another day does to a frame

    @classmethod
    def fit(
        cls, pairs: Mapping[str, Sequence[tuple[Embedded, Embedded]]], blanks: Embedded
    ) -> "Appearance":
        """Learn from some frames of each view's clips, as they are and as on another day."""
        clips = {
            view: [np.concatenate([plain.descriptors, varied.descriptors]) for plain, varied in own]
            for view, own in pairs.items()
        }
        drifts = [
            np.hstack(
                [varied.embeddings - plain.embeddings, varied.descriptors - plain.descriptors]
            )
            for plain, varied in pairs.get("ego") or pairs["exo"]
        ]
        return cls(
            tuple(clips),
            tuple(_limit(own) for own in clips.values()),
            np.stack([_basis(own) for own in clips.values()]),
            blanks.descriptors,
            np.concatenate(drifts),
        )

    def judge(self, descriptors: NDArray) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The view that each frame is most like, and its novelty there: above 1 is not the task."""
        if not descriptors.size:  # a clip that a model of format 1 has learned from
            return np.zeros(len(descriptors), np.intp), np.zeros(len(descriptors), np.float32)
        left = 1 - np.square(self.bases @ descriptors.T).sum(1)
        views = np.where(self._is_outside, OUTSIDE_FACTOR * left + OUTSIDE_OFFSET, left).argmin(0)
        least = left.min(0)
        is_blank = 1 - np.square(self.blanks @ descriptors.T).max(0, initial=0) < least
        return views, np.maximum(least / np.array(self.limits)[views], BLANK_NOVELTY * is_blank)

    @cached_property
    def _is_outside(self) -> NDArray[np.bool_]:
        return np.array([[view != "ego"] for view in self.views])


def _basis(clips: Sequence[NDArray]) -> NDArray[np.float32]:
    frames = np.concatenate(clips)
    frames = frames[np.linspace(0, len(frames) - 1, FITTED_FRAMES).astype(int)]
    _, strengths, directions = np.linalg.svd(frames, full_matrices=False)
    spanned = directions * (strengths > 1e-4 * strengths[0])[:, None]
    return spanned[: min(DIRECTIONS, frames.shape[1] // 3)].astype(np.float32)


def _limit(clips: Sequence[NDArray]) -> float:
    if len(clips) < 2:
        return LONE_CLIP_LIMIT
    novelties = []
    for fold in range(min(FOLDS, len(clips))):
        basis = _basis([clip for index, clip in enumerate(clips) if index % FOLDS != fold])
        novelties += [1 - np.square(clip @ basis.T).sum(1) for clip in clips[fold::FOLDS]]
    return float(np.quantile(np.concatenate(novelties), USUAL_QUANTILE)) + MARGIN
