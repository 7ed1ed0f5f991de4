"""What every objective has in common."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from ae2_ros.learning.batch import Batch
from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.sampling import Pairing


class Objective(nn.Module, ABC):
    """A loss. Its parameters are trained but not exported; it may use torch's random numbers."""

    pairing = Pairing.ANY

    def __init__(self, config: TrainConfig) -> None:
        super().__init__()
        self.config = config

    @abstractmethod
    def forward(self, embeddings: Tensor, batch: Batch) -> Tensor:
        """The loss of (clips, frames, dim) embeddings, as a scalar."""
