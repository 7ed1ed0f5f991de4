"""The cost of aligning sequences of embeddings (Eq. 1 and 3 of the paper)."""

import torch
from torch import Tensor
from torch.nn import functional

from ae2_ros.learning.soft_dtw import accumulate

TEMPERATURE = 0.1  # beta


def all_pairs(embeddings: Tensor) -> tuple[Tensor, Tensor]:
    """Every ordered pair of different clips: (clips, ...) to two of (clips * (clips - 1), ...)."""
    clips = len(embeddings)
    others = torch.cat([embeddings.roll(shift, 0) for shift in range(1, clips)])
    return torch.cat([embeddings] * (clips - 1)), others


def matching_cost(x: Tensor, y: Tensor, y_lengths: Tensor | None = None) -> Tensor:
    """Minus the log probability of matching each frame of x to each frame of y (Eq. 1).

    x is (pairs, m, dim), y is (pairs, n, dim), and the result is (pairs, m, n).
    """
    logits = functional.normalize(x, dim=-1) @ functional.normalize(y, dim=-1).mT / TEMPERATURE
    if y_lengths is None:
        return -logits.log_softmax(-1)
    padding = torch.arange(y.shape[1], device=y.device) >= y_lengths[:, None, None]
    return -logits.masked_fill(padding, -torch.inf).log_softmax(-1).masked_fill(padding, 0)


def path_cost(cost: Tensor) -> Tensor:
    """R(M, N) of each (pairs, m, n) cost matrix (Eq. 3)."""
    return accumulate(cost)[:, -1, -1]


def alignment_cost(x: Tensor, y: Tensor, x_lengths: Tensor, y_lengths: Tensor) -> Tensor:
    """Eq. 3 for a batch of pairs of any lengths, padded at their ends: (pairs,)."""
    table = accumulate(matching_cost(x, y, y_lengths))
    return table[torch.arange(len(table)), x_lengths - 1, y_lengths - 1]


def reversal_hinge(cost: Tensor) -> tuple[Tensor, Tensor]:
    """Each pair's path cost, and by how much that exceeds its cost with x reversed (Eq. 4).

    Eq. 1 treats each row alone, so reversing x only turns the cost matrix upside down.
    """
    forward, backward = path_cost(torch.cat([cost, cost.flip(1)])).chunk(2)
    return forward, (forward - backward).clamp(min=0)
