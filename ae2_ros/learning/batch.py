"""Frames drawn from several clips, gathered into tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ae2_ros.learning.augmentation import Augmentation
from ae2_ros.learning.training_clip import TrainingClip


class Draw(NamedTuple):
    """Some frames of one clip."""

    clip: TrainingClip
    frames: NDArray[np.int64]
    copy: int = 0  # which cached features, if the trunk is frozen
    augmentation: Augmentation | None = None


@dataclass(frozen=True)
class Batch:
    """What the encoder needs of a step's frames, and what objectives may know of them."""

    # Each frame that is drawn or is context, once: as images, or as the trunk's cached maps.
    images: Tensor | None  # (inputs, size, size, 3)
    deep: Tensor | None  # (inputs, h, w, channels)
    stem: Tensor | None
    pixels: Tensor | None
    inputs_per_clip: list[int]
    augmentations: list[Augmentation | None]  # still to be applied to `images`
    rows: Tensor  # (clips, frames), into the inputs
    context: Tensor  # (clips, frames, contexts), likewise

    stamps: Tensor  # (clips, frames), seconds, rising
    position: Tensor  # (clips, frames), the share of the clip's time that has passed
    boxes: Tensor  # (clips, frames, 4, 5), corners and score; zeros where absent
    ego: Tensor  # (clips,), bool
    elapsed: float = 0.0  # the share of training that is done

    def to(self, device: torch.device) -> "Batch":
        tensors = {name: value for name, value in vars(self).items() if torch.is_tensor(value)}
        moved: dict = {name: value.to(device, non_blocking=True) for name, value in tensors.items()}
        return replace(self, **moved)


def gather(draws: Sequence[Draw], elapsed: float = 0.0) -> Batch:
    """Read the draws, which have equally many frames, from the cache."""
    needed: list[NDArray] = []
    lookups, boxes = [], []
    for clip, frames, _, augmentation in draws:
        wanted = np.column_stack([frames, clip.context[frames]])
        unique = np.unique(wanted)
        lookups.append(sum(len(rows) for rows in needed) + np.searchsorted(unique, wanted))
        needed.append(unique)
        own = torch.from_numpy(clip.boxes[frames])
        boxes.append(augmentation.boxes(own) if augmentation else own)
    lookup = torch.from_numpy(np.stack(lookups))
    stamps = np.stack([draw.clip.cached.stamps[draw.frames] for draw in draws])
    first, last = np.array([draw.clip.cached.stamps[[0, -1]] for draw in draws]).T[..., None]
    copies = [draw.clip.features[draw.copy] for draw in draws if draw.clip.features]
    return Batch(
        images=None if copies else _read([draw.clip.cached.images for draw in draws], needed),
        deep=_read([copy.deep for copy in copies], needed),
        stem=_read([stem for copy in copies if (stem := copy.stem) is not None], needed),
        pixels=_read([copy.pixels for copy in copies], needed),
        inputs_per_clip=[len(rows) for rows in needed],
        augmentations=[draw.augmentation for draw in draws],
        rows=lookup[..., 0],
        context=lookup[..., 1:],
        stamps=torch.from_numpy(stamps).float(),
        position=torch.from_numpy((stamps - first) / (last - first)).float(),
        boxes=torch.stack(boxes),
        ego=torch.tensor([draw.clip.cached.clip.view == "ego" for draw in draws]),
        elapsed=elapsed,
    )


def _read(sources: Sequence[NDArray], rows: Sequence[NDArray]) -> Tensor | None:
    """Copy rows of each source once, into memory that a GPU can fetch while it works."""
    if not sources:
        return None
    counts = [len(own) for own in rows]
    out = torch.empty(
        (sum(counts), *sources[0].shape[1:]),
        dtype=getattr(torch, sources[0].dtype.name),
        pin_memory=torch.cuda.is_available(),
    )
    for source, own, part in zip(sources, rows, out.split(counts), strict=True):
        np.take(source, own, axis=0, out=part.numpy(), mode="clip")  # "raise" would buffer
    return out
