"""Temporal cycle-consistency (Dwibedi et al., CVPR 2019)."""

from torch import Tensor

from ae2_ros.learning.alignment import all_pairs
from ae2_ros.learning.batch import Batch
from ae2_ros.learning.objectives.base import Objective

TEMPERATURE = 0.1
VARIANCE_WEIGHT = 0.001
LEAST_VARIANCE = 1e-6


class Tcc(Objective):
    """Cycle-back regression: a frame's soft neighbour in another clip must lead back to it."""

    def forward(self, embeddings: Tensor, batch: Batch) -> Tensor:
        x, y = all_pairs(embeddings)
        position = all_pairs(batch.position)[0]
        back = _closeness(_closeness(x, y) @ y, x)
        mean = (back * position[:, None]).sum(-1)
        variance = (back * (position[:, None] - mean[..., None]) ** 2).sum(-1) + LEAST_VARIANCE
        return ((position - mean) ** 2 / variance + VARIANCE_WEIGHT * variance.log() / 2).mean()


def _closeness(x: Tensor, y: Tensor) -> Tensor:
    """Softmax over y of minus the squared distance a dimension. |x|^2 cancels in it."""
    logits = 2 * x @ y.mT - y.square().sum(-1)[:, None]
    return (logits / (x.shape[-1] * TEMPERATURE)).softmax(-1)
