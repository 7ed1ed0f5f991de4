"""The paper's head (Section 3.3 and Appendix B.3), with or without its object tokens."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ae2_ros.errors import Ae2Error
from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.heads.base import Head
from ae2_ros.learning.heads.pair_convolution import PairConvolution
from ae2_ros.learning.heads.region_transformer import RegionTransformer
from ae2_ros.learning.trunk import STEM_STRIDE, STRIDE, FeatureMaps, Trunk


class PaperHead(Head):
    """Two 3D convolutions over the context frame and the frame, pooled over time and space."""

    def __init__(self, config: TrainConfig, trunk: Trunk) -> None:
        super().__init__()
        if len(config.context_seconds) != 1:
            raise Ae2Error("The paper's head takes one value of context_seconds.")
        self.first = PairConvolution(trunk.channels, config.width)
        self.second = PairConvolution(config.width, config.width)
        self.uses_boxes = config.objects
        self.regions = RegionTransformer(config, trunk.stem_channels) if config.objects else None
        pooled = config.transformer_width if config.objects else config.width
        self.embed = nn.Linear(pooled, config.embedding_size)

        # What is kept of a frame: its share of the first convolution and, for regions, its stem.
        deep, stem = config.image_size // STRIDE, config.image_size // STEM_STRIDE
        self.shapes = [(deep, deep, 3 * config.width)]
        if config.objects:
            self.shapes.append((stem, stem, trunk.stem_channels))
        self.sizes = [math.prod(shape) for shape in self.shapes]
        self.feature_size = sum(self.sizes)

    def per_frame(self, maps: FeatureMaps) -> Tensor:
        return torch.cat(self._kept(maps), 1)

    def forward(self, features: Tensor, context: Tensor, boxes: Tensor | None) -> Tensor:
        earlier, later = context.squeeze(1).split(self.sizes, 1), features.split(self.sizes, 1)
        return self._embed(earlier, later, boxes)

    def embed_rows(self, maps: FeatureMaps, rows: Tensor, context: Tensor, boxes: Tensor) -> Tensor:
        """Keeps the maps apart: joined, they are copied, and a frozen stem gets a gradient."""
        kept = self._kept(maps)
        earlier, later = ([k.index_select(0, at) for k in kept] for at in (context[:, 0], rows))
        return self._embed(earlier, later, boxes)

    def _kept(self, maps: FeatureMaps) -> list[Tensor]:
        kept: list = [self.first.taps(maps.deep), maps.stem][: len(self.shapes)]
        return [map_.permute(0, 2, 3, 1).flatten(1) for map_ in kept]

    def _embed(
        self, earlier: Sequence[Tensor], later: Sequence[Tensor], boxes: Tensor | None
    ) -> Tensor:
        first = self.first(self._as_map(earlier[0], 0), self._as_map(later[0], 0))
        both = self.second(*self.second.taps(first).unflatten(0, (2, -1)).unbind())
        pooled = both.amax((2, 3)).unflatten(0, (2, -1)).amax(0)
        if self.regions is not None:
            pooled = self.regions(pooled, self._as_map(earlier[1].maximum(later[1]), 1), boxes)
        return self.embed(pooled)

    def _as_map(self, flat: Tensor, which: int) -> Tensor:
        return flat.unflatten(1, self.shapes[which]).permute(0, 3, 1, 2)
