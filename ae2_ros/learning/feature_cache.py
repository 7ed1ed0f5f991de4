"""Run a frozen trunk over each clip once, and keep its maps on disk in half precision."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ae2_ros.cache import cached, digest, write_blocks
from ae2_ros.learning.augmentation import Augmentation
from ae2_ros.learning.frame_cache import CachedClip
from ae2_ros.learning.trunk import Trunk
from ae2_ros.progress_bar import with_progress

BLOCK_FRAMES = 16


@dataclass(frozen=True, eq=False)
class CachedFeatures:
    """One copy of a clip as the trunk sees it, row for row with the clip's stamps."""

    deep_file: Path
    stem_file: Path | None
    pixels_file: Path
    augmentation: Augmentation | None

    @property
    def deep(self) -> NDArray[np.float16]:
        """(frames, size / 16, size / 16, channels), memory-mapped."""
        return np.load(self.deep_file, mmap_mode="r")

    @property
    def stem(self) -> NDArray[np.float16] | None:
        """(frames, size / 4, size / 4, stem_channels), if it was asked for."""
        return np.load(self.stem_file, mmap_mode="r") if self.stem_file else None

    @property
    def pixels(self) -> NDArray[np.float16]:
        """(frames, PIXELS, PIXELS, 3)."""
        return np.load(self.pixels_file, mmap_mode="r")


def cache_features(
    clips: Sequence[CachedClip], trunk: Trunk, augmented_copies: int = 0, with_stem: bool = False
) -> list[list[CachedFeatures]]:
    """For each clip: its plain features, then `augmented_copies` more.

    A copy is seeded by the clip's content and its own number, so runs of any seed share it.
    """
    weights = digest(*(tensor.cpu().numpy() for tensor in trunk.state_dict().values()))

    def cache_copy(clip: CachedClip, copy: int) -> CachedFeatures:
        rng = np.random.default_rng([int(clip.folder.name, 16), copy])
        augmentation = Augmentation.draw(rng) if copy else None

        def cache_layer(name: str, layer: Callable[[Tensor], Tensor]) -> Path:
            key = digest(clip.folder.name, weights, name, repr((augmentation, clip.rows)))
            blocks = _run(layer, clip.images, augmentation, trunk.mean.device)
            entry = cached("features", key, lambda to: write_blocks(to / "maps.npy", blocks, "f2"))
            return entry / "maps.npy"

        deep = cache_layer("deep", lambda images: trunk(images).deep)
        stem = cache_layer("stem", trunk.stem) if with_stem else None
        return CachedFeatures(deep, stem, cache_layer("pixels", trunk.pixels), augmentation)

    return [
        [cache_copy(clip, copy) for copy in range(1 + augmented_copies)]
        for clip in with_progress(clips, "Extracting features", len(clips))
    ]


@torch.no_grad()
def _run(
    layer: Callable[[Tensor], Tensor],
    images: NDArray[np.uint8],
    augmentation: Augmentation | None,
    device: torch.device,
) -> Iterator[NDArray[np.float16]]:
    for start in range(0, len(images), BLOCK_FRAMES):
        block = torch.tensor(images[start : start + BLOCK_FRAMES], device=device)
        maps = layer(augmentation.images(block) if augmentation else block)
        yield maps.permute(0, 2, 3, 1).half().cpu().numpy()
