"""The descriptor: the trunk's map, small enough to keep for every training frame."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ae2_ros.encoder.spec import GRID

STRONG, MIXED = 48, 16  # channels of each cell


class Descriptor(nn.Module):
    """GRID x GRID cells, row by row, each with the channels that vary most in this task.

    The last few are random mixes of all the rest, in which a foreign scene still stands out.
    """

    pooling: Tensor
    projection: Tensor

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        places = torch.eye(side * side).view(-1, side, side)
        pooling = functional.adaptive_avg_pool2d(places, GRID).flatten(1)
        self.register_buffer("pooling", pooling, persistent=False)
        self.register_buffer("projection", _mixes(channels, STRONG + MIXED), persistent=False)

    def forward(self, deep: Tensor) -> Tensor:
        """(frames, channels, h, w) to (frames, cells * kept channels)."""
        return (self._cells(deep) @ self.projection).flatten(1)

    @torch.no_grad()
    def adapt(self, deep: Tensor) -> None:
        """Choose the channels by the maps of some of the robot's frames."""
        cells = self._cells(deep).flatten(0, 1).double().cpu()
        deviation = cells.std(0)
        scale = deviation.mean().clamp(min=1e-6) / (deviation + 0.2 * deviation.mean() + 1e-6)
        directions = torch.linalg.eigh((cells * scale).T.cov()).eigenvectors.flip(1)
        rest = directions[:, STRONG:] @ _mixes(len(scale) - STRONG, MIXED).double()
        self.projection.copy_(scale[:, None] * torch.cat([directions[:, :STRONG], rest], 1))

    def _cells(self, deep: Tensor) -> Tensor:
        return (deep.flatten(2) @ self.pooling).mT


def _mixes(inputs: int, outputs: int) -> Tensor:
    """A random map that keeps lengths, on average."""
    return torch.randn(inputs, outputs, generator=torch.Generator().manual_seed(0)) / outputs**0.5
