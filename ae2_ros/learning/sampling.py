"""Choose the clips and frames of a training step."""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder.frames import nearest_frames
from ae2_ros.errors import Ae2Error
from ae2_ros.learning.augmentation import Augmentation
from ae2_ros.learning.batch import Batch, Draw, gather
from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.training_clip import TrainingClip

NEARBY_SECONDS = 0.2


class Pairing(Enum):
    """How a batch's clips belong together. In all but ANY, clips 2k and 2k + 1 are a pair."""

    ANY = auto()  # different clips, half of them from each view if there are enough
    TWICE = auto()  # one clip, drawn twice
    NEARBY = auto()  # one clip, and again with each frame moved by up to NEARBY_SECONDS
    SYNCHRONISED = auto()  # an exo clip and its episode's ego clip, at the same times


class Sampler:
    """A step's batch depends only on the seed, the step and the rank, so resuming is exact."""

    def __init__(
        self, clips: Sequence[TrainingClip], config: TrainConfig, pairing: Pairing, rank: int = 0
    ) -> None:
        self._config, self._pairing, self._rank = config, pairing, rank
        self._ego = [clip for clip in clips if clip.cached.clip.view == "ego"]
        self._exo = [clip for clip in clips if clip.cached.clip.view == "exo"]
        self._synchronised = [
            (exo, ego)
            for exo in self._exo
            for ego in self._ego
            if exo.cached.clip.episode is not None
            and exo.cached.clip.episode == ego.cached.clip.episode
        ]
        if pairing is Pairing.SYNCHRONISED and not self._synchronised:
            raise Ae2Error(
                f"The objective '{config.objective}' needs ego and exo training clips of the "
                "same episode, and this task has none."
            )
        if pairing is Pairing.ANY and len(clips) < 2:
            raise Ae2Error("Aligning takes at least 2 training clips; this task has one.")

    def batch(self, step: int) -> Batch:
        rng = np.random.default_rng([self._config.seed, step, self._rank])
        draws = [self._augmented(clip, frames, rng) for clip, frames in self._choose(rng)]
        return gather(draws, elapsed=step / self._config.steps)

    def _choose(self, rng: np.random.Generator) -> list[tuple[TrainingClip, NDArray]]:
        count = self._config.clips_per_step
        if self._pairing is Pairing.ANY:
            return [(clip, self._spread(len(clip.cached), rng)) for clip in self._mixed(count, rng)]
        if self._pairing is Pairing.SYNCHRONISED:
            order = rng.permutation(len(self._synchronised))[: count // 2]
            pairs = [self._synchronised[index] for index in order]
        else:
            pairs = [(clip, clip) for clip in self._mixed(count // 2, rng)]
        chosen = []
        for first, second in pairs:
            stamps, others = first.cached.stamps, second.cached.stamps
            shared = np.unique(nearest_frames(stamps, others))  # the stretch that both clips show
            frames = shared[self._spread(len(shared), rng)]
            times = stamps[frames]
            if self._pairing is Pairing.TWICE:
                times = stamps[self._spread(len(stamps), rng)]
            elif self._pairing is Pairing.NEARBY:
                reach = max(NEARBY_SECONDS, float(np.median(np.diff(stamps))))
                times = times + rng.uniform(-reach, reach, len(times))
            chosen += [(first, frames), (second, nearest_frames(others, times))]
        return chosen

    def _mixed(self, count: int, rng: np.random.Generator) -> list[TrainingClip]:
        half = (count + int(rng.integers(2))) // 2
        ego = min(len(self._ego), max(half, count - len(self._exo)))
        return [
            clips[index]
            for clips, wanted in ((self._ego, ego), (self._exo, count - ego))
            for index in rng.permutation(len(clips))[:wanted]
        ]

    def _spread(self, length: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """One frame from each of equal parts of the clip. A short clip repeats frames."""
        count = self._config.frames_per_clip
        return ((np.arange(count) + rng.random(count)) * length // count).astype(np.int64)

    @staticmethod
    def _augmented(clip: TrainingClip, frames: NDArray, rng: np.random.Generator) -> Draw:
        if not clip.features:
            return Draw(clip, frames, augmentation=Augmentation.draw(rng))
        copy = int(rng.integers(len(clip.features)))
        return Draw(clip, frames, copy, clip.features[copy].augmentation)
