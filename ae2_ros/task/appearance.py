"""What the task looks like at all, by which a frame is told to be of it or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder.frames import context_indices

MOTION_SECONDS = 0.5  # motion is the change of the descriptor over this long
WORKING_QUANTILE = 0.2  # of the training runs' motion; from here up, the robot is fully at work
DIRECTIONS = 96
FITTED_FRAMES = 400
FOLDS = 6
USUAL_QUANTILE = 0.98  # of left-out frames' novelty
MARGIN = 1.3
LEAST_LIMIT = 0.04  # near-identical training runs must not make a change of light look foreign
LONE_CLIP_LIMIT = 0.15  # with one clip, none can be left out to measure the limit


@dataclass(frozen=True, eq=False)
class Appearance:
    """Each view's descriptors lie near a subspace. Novelty is the energy that it leaves."""

    views: tuple[str, ...]
    limits: tuple[float, ...]  # for each view, the most novelty that is still the task
    usual_motion: float
    bases: NDArray[np.float32]  # (views, directions, descriptor)
    blanks: NDArray[np.float32]  # (n, descriptor): covered lenses and noise

    @classmethod
    def fit(
        cls, clips: Mapping[str, Sequence[NDArray]], blanks: NDArray, motions: NDArray
    ) -> "Appearance":
        """Learn from each view's clips of (frames, descriptor) unit vectors, and their `motion`."""
        return cls(
            tuple(clips),
            tuple(_limit(own) for own in clips.values()),
            max(float(np.quantile(motions, WORKING_QUANTILE)), float(motions.mean()) / 4, 1e-6),
            np.stack([_basis(own) for own in clips.values()]),
            blanks,
        )

    def judge(self, descriptor: NDArray[np.float32]) -> tuple[str, float]:
        """The view that a frame is most like, and its novelty there: above 1 is not the task."""
        left = 1 - np.square(self.bases @ descriptor).sum(1)
        view = int(left.argmin())
        novelty = float(left[view]) / self.limits[view]
        if 1 - np.square(self.blanks @ descriptor).max(initial=0) < left[view]:
            novelty = max(novelty, 3.0)
        return self.views[view], novelty


def motion(descriptors: NDArray, stamps: NDArray) -> NDArray:
    """How far each frame's descriptor has moved in the last MOTION_SECONDS."""
    earlier = context_indices(stamps, [MOTION_SECONDS])[:, 0]
    earlier = np.minimum(earlier, np.maximum(np.arange(len(stamps)) - 1, 0))
    return np.linalg.norm(descriptors - descriptors[earlier], axis=1)


def blank_frames(size: int) -> list[tuple[NDArray[np.uint8], float]]:
    """(rgb, stamp) pairs that show nothing: dark to bright, flat or shaded, clean to noisy."""
    rng = np.random.default_rng(0)
    shading = np.linspace(0.5, 1, size)[:, None, None] * (1.0, 0.6, 0.5)
    frames = [
        rng.normal(level * tint, noise, (size, size, 3)).clip(0, 255).astype(np.uint8)
        for level in (0, 20, 128, 255)
        for noise in (0, 1, 4, 16, 64)
        for tint in (np.ones(3), shading)
    ]
    return [(frame, float(index)) for index, frame in enumerate(frames)]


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
    return max(MARGIN * float(np.quantile(np.concatenate(novelties), USUAL_QUANTILE)), LEAST_LIMIT)
