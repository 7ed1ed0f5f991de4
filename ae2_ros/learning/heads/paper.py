"""The paper's head (Section 3.3 and Appendix B.3), with or without its object tokens."""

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

        # The side and channels of each map that is kept of a frame.
        self.layout = [(config.image_size // STRIDE, 3 * config.width)]
        if config.objects:
            self.layout.append((config.image_size // STEM_STRIDE, trunk.stem_channels))
        self.sizes = [side * side * channels for side, channels in self.layout]
        self.feature_size = sum(self.sizes)

    def per_frame(self, maps: FeatureMaps) -> Tensor:
        kept = [self.first.taps(maps.deep), maps.stem][: len(self.layout)]
        return torch.cat([map_.permute(0, 2, 3, 1).flatten(1) for map_ in kept], 1)

    def forward(self, features: Tensor, context: Tensor, boxes: Tensor | None) -> Tensor:
        earlier, later = self._maps(context.squeeze(1)), self._maps(features)
        taps = self.second.taps(self.first(earlier[0], later[0]))
        both = self.second(*taps.unflatten(0, (2, -1)).unbind())
        pooled = both.amax((2, 3)).unflatten(0, (2, -1)).amax(0)
        if self.regions is not None:
            pooled = self.regions(pooled, torch.maximum(earlier[1], later[1]), boxes)
        return self.embed(pooled)

    def _maps(self, features: Tensor) -> list[Tensor]:
        return [
            part.unflatten(1, (side, side, channels)).permute(0, 3, 1, 2)
            for part, (side, channels) in zip(
                features.split(self.sizes, 1), self.layout, strict=True
            )
        ]
