"""Global temporal alignment and cycle-consistency (Hadji et al., CVPR 2021)."""

import torch
from torch import Tensor

from ae2_ros.learning.alignment import all_pairs, matching_cost
from ae2_ros.learning.batch import Batch
from ae2_ros.learning.objectives.base import Objective
from ae2_ros.learning.soft_dtw import accumulate

ALIGNMENT_WEIGHT = 0.1


class Gta(Objective):
    """Smooth DTW both ways, whose accumulated costs must take each frame there and back."""

    def forward(self, embeddings: Tensor, batch: Batch) -> Tensor:
        x, y = all_pairs(embeddings)
        tables = accumulate(matching_cost(torch.cat([x, y]), torch.cat([y, x])))
        there, back = tables.chunk(2)
        alignment = there[:, -1, -1] + back[:, -1, -1]
        return (cycle_loss(there, back) + ALIGNMENT_WEIGHT * alignment).mean()


def cycle_loss(there: Tensor, back: Tensor) -> Tensor:
    """Minus the log probability of returning to each frame, averaged over frames: (pairs,).

    `there` is (pairs, m, n) and `back` (pairs, n, m); a row's softmax(-R) is where it leads.
    """
    return -((-there).log_softmax(-1) + (-back).log_softmax(-1).mT).logsumexp(-1).mean(-1)
