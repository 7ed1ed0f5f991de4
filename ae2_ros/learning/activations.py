"""Keep fine-tuning within a device's memory, by computing the trunk twice where it has to."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ae2_ros.learning.trunk import FeatureMaps, Trunk

BLOCK_FRAMES = 16
TRUNK_SHARE = 0.4  # of a GPU's memory; the rest is for the head, gradients and cuDNN


def run_trunk(trunk: Trunk, images: Tensor) -> FeatureMaps:
    """In one pass if a GPU has room for all its activations, else in blocks that keep none."""
    frames = BLOCK_FRAMES  # on a CPU, what its caches suit
    if memory := gpu_memory(images.device):
        each = _kept_bytes(trunk, images.shape[1], torch.is_grad_enabled())
        fitting = int(TRUNK_SHARE * memory) // each
        if fitting >= len(images):
            return trunk(images)
        frames *= max(fitting // 2 // BLOCK_FRAMES, 1)
    parts = [checkpoint(trunk, part, use_reentrant=False) for part in images.split(frames)]
    return FeatureMaps(*map(torch.cat, zip(*parts, strict=True)))


def gpu_memory(device: torch.device) -> int:
    """The bytes that torch may use, free or not, so that a run repeats exactly; 0 for a CPU."""
    if device.type != "cuda":
        return 0
    share = torch.cuda.get_per_process_memory_fraction(device)
    return int(share * torch.cuda.get_device_properties(device).total_memory)


@lru_cache(maxsize=4)
def _kept_bytes(trunk: Trunk, side: int, learning: bool) -> int:
    """What a backward pass needs of one frame, if there is to be one."""
    kept: dict[int, Tensor] = {}

    def note(tensor: Tensor) -> Tensor:
        if tensor.ndim == 4 and len(tensor) == 2:  # the maps of the two frames, not a weight
            kept[id(tensor)] = tensor
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        trunk(trunk.mean.new_zeros(2, side, side, 3))
    return max(sum(tensor.nbytes for tensor in kept.values()) // 2, 1)
