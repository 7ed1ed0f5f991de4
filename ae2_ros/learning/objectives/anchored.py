"""The default objective: AE2's, held in place by each frame's anchored progress."""

import torch
from torch import Tensor

from ae2_ros.learning.batch import Batch
from ae2_ros.learning.heads.linear import MEMBERS, member_codes
from ae2_ros.learning.objectives.ae2 import Ae2


class Anchored(Ae2):
    """Alignment alone leaves open which moment of one view is which of the other."""

    def forward(self, embeddings: Tensor, batch: Batch) -> Tensor:
        codes = member_codes(embeddings)  # (clips, frames, members, code)
        learns = torch.arange(MEMBERS, device=codes.device) != batch.folds[:, None]
        share = (learns / learns.sum(1, keepdim=True))[:, None, :, None]
        loss = (share * (codes - batch.codes[:, :, None]) ** 2).sum((2, 3)).mean()
        if self.config.alignment_weight:
            alignment = super().forward((share * codes).sum(2), batch)
            loss = loss + self.config.alignment_weight * alignment
        return loss
