"""A small head for a frozen trunk: learned queries that attend over the patches."""

import torch
from torch import Tensor, nn

from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.heads.base import Head
from ae2_ros.learning.trunk import STRIDE, FeatureMaps, Trunk

QUERIES = 4


class AttentionHead(Head):
    """Each query pools what it finds, and where, in the frame and in each context frame."""

    def __init__(self, config: TrainConfig, trunk: Trunk) -> None:
        super().__init__()
        self.feature_size = QUERIES * config.width
        patches = (config.image_size // STRIDE) ** 2
        self.project = nn.Linear(trunk.channels, config.width)
        self.position = nn.Parameter(0.02 * torch.randn(patches, config.width))
        self.norm = nn.LayerNorm(config.width)
        self.queries = nn.Linear(config.width, QUERIES, bias=False)
        self.embed = nn.Sequential(
            nn.Linear((1 + len(config.context_seconds)) * self.feature_size, self.feature_size),
            nn.ReLU(),
            nn.Linear(self.feature_size, config.embedding_size),
        )

    def per_frame(self, maps: FeatureMaps) -> Tensor:
        patches = self.norm(self.project(maps.deep.flatten(2).mT) + self.position)
        return (self.queries(patches).mT.softmax(-1) @ patches).flatten(1)

    def forward(self, features: Tensor, context: Tensor, boxes: Tensor | None) -> Tensor:
        return self.embed(torch.cat([features, context.flatten(1)], 1))
