"""An encoder with its objective: a batch goes in, and a loss comes out."""

import torch
from torch import Tensor, nn

from ae2_ros.learning.batch import Batch
from ae2_ros.learning.config import TrainConfig, choose
from ae2_ros.learning.embedding import embed_batch
from ae2_ros.learning.network import Network
from ae2_ros.learning.objectives import OBJECTIVES

BOX_LEARNING_RATE = 3e-3  # the box head starts from nothing, even when the rest is fine-tuned


class Learner(nn.Module):
    def __init__(self, config: TrainConfig) -> None:
        super().__init__()
        make_objective = choose("objective", config.objective, OBJECTIVES)
        self.config = config
        self.encoder = Network(config)
        self.objective = make_objective(config)

    def forward(self, batch: Batch) -> Tensor:
        embeddings, box_input = embed_batch(self.encoder, batch)
        loss = self.objective(embeddings, batch)
        if self.encoder.box_head is not None and box_input is not None:
            loss = loss + self.encoder.box_head.loss(box_input.float(), batch.boxes.flatten(0, 1))
        return loss

    def optimizer(self) -> torch.optim.Optimizer:
        """Adam, as in the paper, over all that is not frozen."""
        parts = self.encoder.trunk, self.encoder.head, self.objective
        trained = [
            weights for part in parts for weights in part.parameters() if weights.requires_grad
        ]
        groups: list[dict] = [{"params": trained}]
        if self.encoder.box_head is not None:
            groups.append({"params": self.encoder.box_head.parameters(), "lr": BOX_LEARNING_RATE})
        return torch.optim.Adam(
            groups, self.config.learning_rate, weight_decay=self.config.weight_decay, fused=True
        )
