"""Score an encoder on clips that it is not trained on."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from ae2_ros.evaluation.embedded_clip import EmbeddedClip, labelled
from ae2_ros.evaluation.ordering import kendalls_tau
from ae2_ros.evaluation.retrieval import mean_average_precision
from ae2_ros.learning.batch import Draw, gather
from ae2_ros.learning.box_head import overlap
from ae2_ros.learning.embedding import embed_batch, embed_clip
from ae2_ros.learning.network import Network
from ae2_ros.learning.training_clip import TrainingClip

OVERLAP_FRAMES = 16  # of each clip


def embed_clips(
    encoder: Network, clips: Sequence[TrainingClip], own_boxes: bool = True
) -> list[EmbeddedClip]:
    """Clips as the paper's metrics take them."""
    encoder.eval()
    embedded = []
    for clip in clips:
        labels, view = clip.cached.clip.labels, clip.cached.clip.view
        steps = labels.step_at(clip.cached.stamps) if labels else None
        embedded.append(EmbeddedClip(embed_clip(encoder, clip, own_boxes), steps, view))
    return embedded


def validation_score(encoder: Network, clips: Sequence[TrainingClip]) -> float:
    """Retrieval mAP@10 among the clips, or Kendall's tau if they lack labels. Higher is better."""
    embedded = embed_clips(encoder, clips)
    if len(labelled(embedded)) >= 2:
        return mean_average_precision(embedded, [10])[10]["regular"]
    tau = kendalls_tau(embedded)
    return -1.0 if math.isnan(tau) else tau  # no tau: every frame has the same neighbour


@torch.no_grad()
def box_overlap(encoder: Network, clips: Sequence[TrainingClip]) -> float | None:
    """The box head's mean intersection over union with the boxes that the clips have.

    A box that it calls absent counts as 0. None without a box head or without boxes.
    """
    if encoder.box_head is None:
        return None
    encoder.eval()
    overlaps: list[float] = []
    for clip in clips:
        frames = np.linspace(0, len(clip.cached) - 1, OVERLAP_FRAMES).astype(np.int64)
        batch = gather([Draw(clip, frames)]).to(encoder.device)
        box_input = embed_batch(encoder, batch).box_input
        assert box_input is not None
        own, teacher = encoder.box_head(box_input.float()), batch.boxes[0].clamp(0, 1)
        overlaps += (overlap(own, teacher) * (own[..., 4] > 0))[teacher[..., 4] > 0].tolist()
    return float(np.mean(overlaps)) if overlaps else None
