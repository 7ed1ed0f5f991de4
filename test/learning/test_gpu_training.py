"""What training does on a GPU, checked without one.

Tensors on the `meta` device have shapes and no values, so any copy to the host is an error there.
"""

import weakref
from copy import deepcopy
from dataclasses import replace

import pytest
import timm
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torchvision.ops import roi_align

from ae2_ros.learning import activations
from ae2_ros.learning.config import PRESETS
from ae2_ros.learning.heads.region_transformer import pool_regions
from ae2_ros.learning.network import Network
from ae2_ros.learning.soft_dtw import accumulate
from ae2_ros.learning.trunk import Trunk

GB = 10**9


class PeakMemory(TorchDispatchMode):
    """The most bytes that the tensors made inside it held at once."""

    def __init__(self):
        super().__init__()
        self.live, self.peak = weakref.WeakKeyDictionary(), 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        for storage in (t.untyped_storage() for t in tree_leaves(result) if torch.is_tensor(t)):
            self.live[storage] = storage.nbytes()
        self.peak = max(self.peak, sum(self.live.values()))
        return result


def peak_of_a_paper_step(monkeypatch, card):
    """In fp32, as on a card without bfloat16, and with no frame that is another's context."""
    monkeypatch.setattr(activations, "gpu_memory", lambda _: card)
    config = replace(PRESETS["paper"], pretrained=False)
    frames = config.clips_per_step * config.frames_per_clip
    with torch.device("meta"), PeakMemory() as memory:
        network = Network(config)
        maps = activations.run_trunk(network.trunk, torch.zeros(2 * frames, 224, 224, 3))
        rows, boxes = torch.arange(frames), torch.zeros(frames, 4, 5)
        loss = network.box_head.loss(maps.deep.detach()[rows], boxes)
        loss = loss + network.head.embed_rows(maps, rows, frames + rows[:, None], boxes).sum()
        del maps
        loss.backward()
    return memory.peak


def test_the_paper_preset_fits_a_12_gb_card(monkeypatch):
    assert peak_of_a_paper_step(monkeypatch, 12 * GB) < 8 * GB


def test_a_large_card_computes_nothing_twice(monkeypatch):
    monkeypatch.setattr(activations, "checkpoint", None)
    assert 12 * GB < peak_of_a_paper_step(monkeypatch, 80 * GB) < 40 * GB


@pytest.mark.parametrize("name", ["resnet10t", "resnet26"])
def test_fine_tuning_in_blocks_has_the_gradients_of_timms_own_network(name):
    torch.manual_seed(0)
    plain = timm.create_model(name).double().eval()
    torch.manual_seed(0)
    trunk = Trunk(name, pretrained=False).double()
    theirs = torch.nn.Sequential(
        plain.conv1, plain.bn1, plain.act1, plain.maxpool, plain.layer1, plain.layer2, plain.layer3
    )
    for ours, other in zip(trunk.parameters(), theirs.parameters(), strict=True):
        ours.data = other.data = ours.data + 0.1 * torch.rand_like(ours)
    for ours, other in zip(list(trunk.buffers())[2:], theirs.buffers(), strict=True):
        other.copy_(ours.add_((3 * torch.rand(ours.shape)).to(ours.dtype)))
    trunk = deepcopy(trunk)  # a copy must use its own weights
    images = 255 * torch.rand(activations.BLOCK_FRAMES + 1, 16, 16, 3)
    expected = theirs((images.permute(0, 3, 1, 2) - trunk.mean) * trunk.scale)
    got = activations.run_trunk(trunk, images).deep
    torch.testing.assert_close(got, expected)
    torch.testing.assert_close(
        torch.autograd.grad(got.sum(), list(trunk.parameters())),
        torch.autograd.grad(expected.sum(), list(theirs.parameters())),
    )
    with torch.no_grad():
        torch.testing.assert_close(trunk(images).deep, expected)


def test_the_recurrence_stays_on_its_device():
    cost = torch.empty(2, 3, 4, device="meta", requires_grad=True)
    accumulate(cost).sum().backward()
    assert cost.grad.shape == cost.shape


def test_the_recurrence_is_the_same_in_torch_and_in_numpy():
    cost = torch.rand(3, 7, 5, requires_grad=True)
    tables = accumulate(cost, torch), accumulate(cost)
    torch.testing.assert_close(*tables)
    torch.testing.assert_close(*(torch.autograd.grad(t.square().sum(), cost) for t in tables))


def test_regions_are_pooled_as_torchvision_pools_them():
    stem, boxes = torch.randn(2, 3, 14, 14), torch.rand(2, 4, 5)
    boxes[0, :3, :4] = torch.tensor([[0, 0, 1, 1], [0, 0, 0, 0], [1, 1, 1, 1]])
    expected = roi_align(stem, list(14 * boxes[..., :4]), 4, sampling_ratio=2, aligned=True)
    torch.testing.assert_close(pool_regions(stem, boxes), expected.view(2, 4, -1))
