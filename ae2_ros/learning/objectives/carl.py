"""The sequence contrastive loss of CARL (Chen et al., CVPR 2022)."""

from torch import Tensor, nn

from ae2_ros.learning.alignment import matching_cost
from ae2_ros.learning.batch import Batch
from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.objectives.base import Objective
from ae2_ros.learning.sampling import Pairing

VARIANCE = 10 / 30**2  # square seconds: 10 square frames at 30 a second


class Carl(Objective):
    """Between two augmented draws of a clip, similarity must fall as a Gaussian of time."""

    pairing = Pairing.TWICE

    def __init__(self, config: TrainConfig) -> None:
        super().__init__(config)
        size = config.embedding_size
        self.project: nn.Module = nn.Sequential(
            nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size)
        )

    def forward(self, embeddings: Tensor, batch: Batch) -> Tensor:
        projected = self.project(embeddings)
        gaps = batch.stamps[:, :, None] - _partners(batch.stamps)[:, None]
        prior = (-(gaps**2) / (2 * VARIANCE)).softmax(-1)
        return (prior * matching_cost(projected, _partners(projected))).sum(-1).mean()


def _partners(clips: Tensor) -> Tensor:
    return clips.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)
