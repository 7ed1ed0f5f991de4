"""A cached clip with everything that a step looks up about its frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.cache import digest
from ae2_ros.encoder.frames import context_indices
from ae2_ros.learning.close_ups import with_close_ups
from ae2_ros.learning.feature_cache import CachedFeatures, cache_features
from ae2_ros.learning.frame_cache import CachedClip
from ae2_ros.learning.network import Network
from ae2_ros.recordings.boxes import SLOTS


@dataclass(frozen=True, eq=False)
class TrainingClip:
    cached: CachedClip
    context: NDArray[np.int64]  # (frames, contexts)
    boxes: NDArray[np.float32]  # (frames, 4, 5): corners and score; zeros where absent
    features: Sequence[CachedFeatures]  # the plain copy first; empty when fine-tuning

    def fingerprint(self) -> str:
        """A hash of all that training can learn from this clip."""
        clip, content = self.cached.clip, self.cached.folder.name
        return digest(content, clip.view, clip.episode, self.cached.stamps, self.boxes)


def prepare_clips(
    clips: Sequence[CachedClip], encoder: Network, augment: bool = True
) -> list[TrainingClip]:
    """Ready clips for `encoder`. A frozen trunk runs here, once."""
    config = encoder.config
    clips = with_close_ups(clips, config.close_up, config.frame_rate)
    if config.most_frames:
        clips = [clip.thinned(config.most_frames) for clip in clips]
    features: Sequence[Sequence[CachedFeatures]] = [()] * len(clips)
    if not config.fine_tune:
        copies = config.augmented_copies if augment else 0
        features = cache_features(clips, encoder.trunk, copies, with_stem=config.objects)
    return [
        TrainingClip(
            cached=clip,
            context=context_indices(clip.stamps, config.context_seconds),
            boxes=_boxes(clip),
            features=own,
        )
        for clip, own in zip(clips, features, strict=True)
    ]


def _boxes(cached: CachedClip) -> NDArray[np.float32]:
    if cached.clip.boxes is None:
        return np.zeros((len(cached), SLOTS, 5), np.float32)
    boxes = cached.clip.boxes.at(cached.stamps)
    scores = boxes.scores[..., None]
    return (np.concatenate([boxes.corners, scores], -1) * (scores > 0)).astype(np.float32)
