"""Run an encoder over cached frames, as training and validation do."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ae2_ros.learning.activations import BLOCK_FRAMES, run_trunk
from ae2_ros.learning.batch import Batch, Draw, gather
from ae2_ros.learning.network import Network
from ae2_ros.learning.training_clip import TrainingClip
from ae2_ros.learning.trunk import FeatureMaps

CLIP_FRAMES_AT_ONCE = 128


class Encoded(NamedTuple):
    embeddings: Tensor  # (clips, frames, dim)
    box_input: Tensor | None  # (clips * frames, channels, h, w), if there is a box head


def has_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def embed_batch(encoder: Network, batch: Batch, own_boxes: bool = False) -> Encoded:
    """Embed with the batch's boxes, or with the box head's own, as a robot has to."""
    device = batch.rows.device
    with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
        maps = _maps(encoder, batch)
        rows = batch.rows.flatten()
        boxes, box_input = batch.boxes.flatten(0, 1), None
        if encoder.box_head is not None:
            # Detached, so that learning boxes leaves the paper's model as it is.
            box_input = maps.deep.detach()[rows]
            boxes = encoder.box_head(box_input) if own_boxes else boxes
        embeddings = encoder.head.embed_rows(maps, rows, batch.context.flatten(0, 1), boxes)
    return Encoded(embeddings.float().unflatten(0, batch.rows.shape), box_input)


@torch.no_grad()
def embed_clip(encoder: Network, clip: TrainingClip, own_boxes: bool = True) -> NDArray[np.float32]:
    """The (frames, dim) unit embeddings that a tracker would see. Call `encoder.eval()` first."""
    frames = np.arange(len(clip.cached))
    parts = [
        embed_batch(encoder, gather([Draw(clip, part)]).to(encoder.device), own_boxes).embeddings[0]
        for part in np.split(frames, frames[CLIP_FRAMES_AT_ONCE::CLIP_FRAMES_AT_ONCE])
    ]
    return torch.nn.functional.normalize(torch.cat(parts), dim=-1).cpu().numpy()


def _maps(encoder: Network, batch: Batch) -> FeatureMaps:
    if batch.deep is not None:
        kept = batch.deep, batch.stem, batch.pixels
        maps: list = [own if own is None else own.float().permute(0, 3, 1, 2) for own in kept]
        return FeatureMaps(*maps)
    assert batch.images is not None
    clips = zip(batch.augmentations, batch.images.split(batch.inputs_per_clip), strict=True)
    changed = [change.images(own) if change else own.float() for change, own in clips]
    # Blank frames round the count up, since convolutions are planned anew for each batch size.
    blank = changed[0].new_zeros(-len(batch.images) % BLOCK_FRAMES, *batch.images.shape[1:])
    images = torch.cat([*changed, blank])
    return run_trunk(encoder.trunk, images)
