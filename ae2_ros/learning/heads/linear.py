"""The default head: a few linear maps of the trunk's grid, each blind to some training clips."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.heads.base import Head
from ae2_ros.learning.trunk import FeatureMaps, Trunk

GRID = 4
MEMBERS = 6
CODE_SIZE = 12
CONTEXT_WEIGHT = 0.7


class LinearHead(Head):
    """Too plain to memorise a clip, and able to say how it does on clips that it has not seen.

    The embedding is the members' codes side by side and a constant, which keeps a code's length
    readable once the embedding is scaled to unit length.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, config: TrainConfig, trunk: Trunk) -> None:
        super().__init__()
        inputs = trunk.channels * GRID**2
        self.roles = 1 + len(config.context_seconds)  # as the frame itself, or as a context frame
        self.feature_size = self.roles * MEMBERS * CODE_SIZE
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("scale", torch.full((inputs,), inputs**-0.5))
        self.project = nn.Linear(inputs, self.feature_size)

    def per_frame(self, maps: FeatureMaps) -> Tensor:
        return self.project((pooled(maps.deep) - self.mean) * self.scale)

    def forward(self, features: Tensor, context: Tensor, boxes: Tensor | None) -> Tensor:
        codes = features.chunk(self.roles, -1)[0]
        for role in range(1, self.roles):
            codes = codes + CONTEXT_WEIGHT * context[:, role - 1].chunk(self.roles, -1)[role]
        return functional.pad(codes, (0, 1), value=MEMBERS**0.5)


def pooled(deep: Tensor) -> Tensor:
    """The trunk's (frames, channels, h, w) maps on the head's grid: (frames, inputs)."""
    return functional.adaptive_avg_pool2d(deep, GRID).permute(0, 2, 3, 1).flatten(1)


def member_codes(embeddings: Tensor) -> Tensor:
    """(..., dim) embeddings as (..., members, code)."""
    return embeddings[..., :-1].unflatten(-1, (MEMBERS, CODE_SIZE))


def left_out(embeddings: Tensor, fold: int) -> Tensor:
    """Unit embeddings as they would be if no member had seen the clip, which is of `fold`."""
    codes = member_codes(embeddings)[..., fold, :].tile(MEMBERS)
    return functional.normalize(torch.cat([codes, embeddings[..., -1:]], -1), dim=-1)
