"""The smooth DTW recurrence (Eq. 2 of the paper) and its derivative.

The cells of an anti-diagonal do not depend on each other, so one step fills a whole one for all
pairs. The steps are so small that their cost is the cost of a call. On a CPU they run in NumPy,
whose calls are several times cheaper. On a GPU they run in torch, queued behind the network's
work, so that the host never waits for the costs.
"""

from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

SMOOTHING = 0.1
UNREACHABLE = 1e30  # not infinity, whose product with its zero weight would be NaN


def accumulate(cost: Tensor, library: Any = None) -> Tensor:
    """R(i, j) = cost(i, j) + smooth minimum of R(i-1, j-1), R(i-1, j), R(i, j-1).

    Both are (pairs, rows, columns). The smooth minimum is the mean weighted by
    softmax(-R / SMOOTHING). A cell depends only on those before it, so padding does no harm.
    `library` is NumPy or torch, by default the one that suits the device.
    """
    return _Accumulate.apply(cost, library or (np if cost.is_cpu else torch))


class _Accumulate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, cost: Tensor, library: Any) -> Tensor:
        table, cells = _skewed(cost.detach() / SMOOTHING, UNREACHABLE, library)
        table[: len(cost)] = 0  # R(0, 0)
        stack = np.array if library is np else torch.stack
        total = np.ones(3, table.dtype).dot if library is np else partial(torch.sum, dim=0)
        ctx.library, ctx.derivatives = library, []
        for here, corner, above, beside in _diagonals(*cost.shape):
            a, b, c, cell = table[corner], table[above], table[beside], table[here]
            lowest = library.minimum(library.minimum(a, b), c)
            gaps = lowest - stack((a, b, c))
            weights = library.exp(gaps)
            weights /= total(weights)
            gaps *= weights
            mean_gap = total(gaps)
            cell += lowest - mean_gap
            weights *= 1 - mean_gap
            weights += gaps  # the minimum's derivative: weight * (1 + gap - mean gap)
            ctx.derivatives.append(weights)
        return cells * SMOOTHING

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        table, cells = _skewed(upstream, 0.0, ctx.library)
        steps = zip(reversed(_diagonals(*upstream.shape)), reversed(ctx.derivatives), strict=True)
        for (here, corner, above, beside), derivatives in steps:
            a, b, c, shares = table[corner], table[above], table[beside], derivatives * table[here]
            a += shares[0]
            b += shares[1]
            c += shares[2]
        return cells.contiguous(), None


def _skewed(values: Tensor, border: float, library: Any) -> tuple[Any, Tensor]:
    """A flat table in which each anti-diagonal is one run, and a view of it shaped as `values`.

    Cell (i, j) of a pair, counted from 1 with 0 as the border, is at [i + j, i, pair].
    """
    pairs, rows, columns = values.shape
    table = values.new_full((rows + columns + 1, rows + 1, pairs), border)
    diagonal, row, pair = table.stride()
    cells = table.as_strided(values.shape, (pair, diagonal + row, diagonal), 2 * diagonal + row)
    cells.copy_(values)
    return table.view(-1).numpy() if library is np else table.view(-1), cells


@lru_cache(maxsize=16)
def _diagonals(pairs: int, rows: int, columns: int) -> list[tuple[slice, slice, slice, slice]]:
    """Each anti-diagonal's run in the flat table, and the runs of its three predecessors."""

    def run(diagonal: int, first: int, last: int) -> slice:
        start = diagonal * (rows + 1)
        return slice((start + first) * pairs, (start + last + 1) * pairs)

    spans = [(d, max(1, d - columns), min(rows, d - 1)) for d in range(2, rows + columns + 1)]
    return [
        (run(d, a, b), run(d - 2, a - 1, b - 1), run(d - 1, a - 1, b - 1), run(d - 1, a, b))
        for d, a, b in spans
    ]
