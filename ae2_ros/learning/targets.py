"""What the default head needs before its first step: anchored clips, folds and scales."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from ae2_ros.learning.anchoring import Anchors, anchor_clips
from ae2_ros.learning.anchoring.anchors import Features
from ae2_ros.learning.anchoring.cross_fit import SAMPLED_FRAMES, standardisation
from ae2_ros.learning.anchoring.self_alignment import progress_codes
from ae2_ros.learning.feature_cache import cache_features
from ae2_ros.learning.frame_cache import CachedClip
from ae2_ros.learning.heads.linear import CODE_SIZE, MEMBERS, pooled
from ae2_ros.learning.network import Network
from ae2_ros.learning.training_clip import TrainingClip
from ae2_ros.recordings.task import VIEWS

CODE_SPREAD = 0.06  # of progress: finer than aligning needs, so that the very end stands out
logger = logging.getLogger(__name__)


def anchor_by_trunk(
    clips: Sequence[CachedClip], phases: tuple[str, ...], encoder: Network
) -> Anchors:
    """Anchor the clips on what the trunk makes of them."""
    features = _trunk_features(clips, encoder)
    logger.info("Aligning the clips.")
    return anchor_clips(clips, phases, features, across_views=False)


def with_targets(clips: Sequence[TrainingClip], anchors: Anchors) -> list[TrainingClip]:
    """Give the clips their codes and folds."""
    codes = progress_codes(anchors.graph, CODE_SIZE, CODE_SPREAD).astype(np.float32)
    fold = folds([clip.cached for clip in clips])
    return [
        replace(
            clip,
            codes=codes[anchors.graph.bin_of(anchors.progress[clip.cached])],
            fold=fold[clip.cached],
        )
        for clip in clips
    ]


def scale_head(clips: Sequence[CachedClip], encoder: Network) -> None:
    """Standardise the head's input for the robot's own view."""
    ego = [clip for clip in clips if clip.clip.view == "ego"]
    features, each = _trunk_features(ego, encoder), -(-SAMPLED_FRAMES // len(ego))
    sample = [features(clip, np.linspace(0, len(clip) - 1, each).astype(np.int64)) for clip in ego]
    mean, scale = map(torch.from_numpy, standardisation(np.concatenate(sample)))
    encoder.head.load_state_dict({"mean": mean, "scale": scale}, strict=False)


def folds(clips: Sequence[CachedClip]) -> dict[CachedClip, int]:
    """Which member leaves each clip out, and its copies. None (-1) can spare a view's only clip."""
    found = {}
    for view in VIEWS:
        own = [clip for clip in clips if clip.clip.view == view]
        contents = list(dict.fromkeys(clip.folder for clip in own))
        for clip in own:
            found[clip] = contents.index(clip.folder) % MEMBERS if len(contents) > 1 else -1
    return found


def _trunk_features(clips: Sequence[CachedClip], encoder: Network) -> Features:
    cached = dict(zip(clips, cache_features(clips, encoder.trunk), strict=True))

    def features(clip: CachedClip, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        deep = torch.from_numpy(cached[clip][0].deep[rows])
        return pooled(deep.float().permute(0, 3, 1, 2)).numpy()

    return features
