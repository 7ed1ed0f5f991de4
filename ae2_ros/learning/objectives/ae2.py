"""AE2: align every pair of clips, and better forwards than backwards (Eq. 5 of the paper)."""

import torch
from torch import Tensor

from ae2_ros.learning.alignment import all_pairs, matching_cost, path_cost, reversal_hinge
from ae2_ros.learning.batch import Batch
from ae2_ros.learning.objectives.base import Objective

SCALE = 0.01


class Ae2(Objective):
    """With `hinge_weight` 0 it is the ablation's plain DTW."""

    def forward(self, embeddings: Tensor, batch: Batch) -> Tensor:
        config = self.config
        loss = SCALE * path_cost(matching_cost(*all_pairs(embeddings))).mean()
        if config.hinge_weight:
            frames = hinge_frames(batch.boxes[..., 4].mean(-1), config.hinge_frames, config.cyclic)
            subset = embeddings.take_along_dim(frames[..., None], 1)
            forward, hinge = reversal_hinge(matching_cost(*all_pairs(subset)))
            # The authors' release averages the subset's cost with that of all frames.
            loss = loss / 2 + SCALE * (forward / 2 + config.hinge_weight * hinge).mean()
        return loss


def hinge_frames(confidence: Tensor, count: int, cyclic: bool) -> Tensor:
    """Draw frames in proportion to their (clips, frames) box confidence, and keep their order.

    A cyclic action looks the same backwards, so it gets only the first or the last half of them.
    """
    count = min(count, confidence.shape[1])
    frames = torch.multinomial(confidence + 1e-6, count).sort().values
    return frames.chunk(2, 1)[int(torch.randint(2, ()))] if cyclic else frames
