"""Predict a detector's boxes from the encoder's own trunk, since a robot has no time for one."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ae2_ros.recordings.boxes import SLOTS

WIDTH = 32


class BoxHead(nn.Module):
    """For each slot, every patch proposes a box and a heat map weighs the proposals."""

    places: Tensor

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        self.propose = nn.Sequential(
            nn.Conv2d(channels, WIDTH, 1, bias=False),
            nn.BatchNorm2d(WIDTH),
            nn.ReLU(),
            nn.Conv2d(WIDTH, WIDTH, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(WIDTH, SLOTS * 7, 1),  # heat; x, y, width, height, score, presence
        )
        centres = (torch.arange(side) + 0.5) / side
        self.register_buffer("places", torch.cartesian_prod(centres, centres).flip(1))

    def forward(self, deep: Tensor) -> Tensor:
        """(frames, 4, 5): corners as fractions of the frame, and a score that is 0 if absent."""
        corners, score, presence = self._predict(deep)
        score = score.sigmoid() * presence.clamp(0, 1)
        return torch.cat([corners.clamp(0, 1), score[..., None]], -1)

    def loss(self, deep: Tensor, teacher: Tensor) -> Tensor:
        """How far the prediction is from the teacher's (frames, 4, 5) boxes."""
        corners, score, presence = self._predict(deep)
        teacher = teacher.clamp(0, 1)
        present = (teacher[..., 4] > 0).float()
        surprise = functional.binary_cross_entropy_with_logits
        error = (
            2 * (corners - teacher[..., :4]).abs().sum(-1)
            + (1 - overlap(corners, teacher))
            + surprise(score, teacher[..., 4], reduction="none")
        )
        return (error * present).sum() / present.sum().clamp(min=1) + surprise(presence, present)

    def _predict(self, deep: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        proposals = self.propose(deep).float().flatten(2).unflatten(1, (SLOTS, -1))
        weights = proposals[:, :, :1].softmax(-1)  # (frames, slots, 1, patches)
        chosen = (proposals[:, :, 1:] * weights).sum(-1)
        centre = (self.places.T * weights).sum(-1) + 0.1 * chosen[..., :2]
        half = (chosen[..., 2:4] - 1).sigmoid() / 2
        return torch.cat([centre - half, centre + half], -1), chosen[..., 4], chosen[..., 5]


def overlap(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union of each box in `a` with its own in `b`."""

    def area(low: Tensor, high: Tensor) -> Tensor:
        sides = (high - low).clamp(min=0)
        return sides[..., 0] * sides[..., 1]

    shared = area(a[..., :2].maximum(b[..., :2]), a[..., 2:4].minimum(b[..., 2:4]))
    union = area(a[..., :2], a[..., 2:4]) + area(b[..., :2], b[..., 2:4]) - shared
    return shared / union.clamp(min=1e-9)
