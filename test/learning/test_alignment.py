import json
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from ae2_ros.learning.alignment import (
    alignment_cost,
    all_pairs,
    matching_cost,
    path_cost,
    reversal_hinge,
)
from ae2_ros.learning.soft_dtw import accumulate

DATA = Path(__file__).parents[1] / "data"


def randn(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def known():
    arrays = np.load(DATA / "known_case.npz")
    x, y, gradient = (torch.tensor(arrays[f"align_{name}"]) for name in ("x", "y", "grad_x"))
    return x.requires_grad_(), y, gradient, json.loads((DATA / "known_case.json").read_text())


def test_loss_and_gradient_are_the_authors(known):
    x, y, gradient, expected = known
    loss = path_cost(matching_cost(x[None], y[None]))
    loss.backward()
    assert loss.item() == pytest.approx(expected["align_loss"], rel=1e-5)
    torch.testing.assert_close(x.grad, gradient, rtol=1e-3, atol=1e-3)


def test_the_hinge_charges_only_a_pair_that_aligns_better_reversed(known):
    x, y, _, expected = known
    forward, hinge = reversal_hinge(matching_cost(torch.stack([x, x.flip(0)]), y.expand(2, -1, -1)))
    costs = [expected["align_loss"], expected["align_loss_x_reversed"]]
    assert forward.tolist() == pytest.approx(costs, rel=1e-5)
    assert hinge.tolist() == pytest.approx([0, costs[1] - costs[0]], rel=1e-5)


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 4), (2, 4, 1), (2, 3, 5), (3, 5, 3)])
def test_gradcheck_of_the_whole_table(shape):
    assert torch.autograd.gradcheck(accumulate, (0.2 * randn(*shape)).requires_grad_())


def test_padding_changes_neither_cost_nor_gradient():
    lengths = torch.tensor([7, 3, 1, 5])
    clips = [clip.requires_grad_() for clip in randn(16, 4).split(lengths.tolist())]
    padded = pad_sequence(clips, batch_first=True, padding_value=9)
    together = alignment_cost(*all_pairs(padded), *all_pairs(lengths))
    pairs = zip(*all_pairs(torch.arange(4)), strict=True)
    alone = torch.cat([path_cost(matching_cost(clips[a][None], clips[b][None])) for a, b in pairs])
    torch.testing.assert_close(together, alone)
    gradients = [torch.autograd.grad(costs.sum(), clips) for costs in (together, alone)]
    torch.testing.assert_close(*gradients)


def test_all_pairs_are_the_ordered_pairs_of_different_clips():
    pairs = torch.stack(all_pairs(torch.arange(3)), 1).tolist()
    assert sorted(pairs) == [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]]


def test_long_clips_in_single_precision_agree_with_double():
    cost = matching_cost(*all_pairs(randn(2, 256, 8)))
    single = cost.float().requires_grad_()
    path_cost(single).sum().backward()
    torch.testing.assert_close(path_cost(single).double(), path_cost(cost), rtol=1e-4, atol=0)
    assert single.grad[:, 0, 0].tolist() == pytest.approx([1, 1], abs=1e-3)  # on every path
