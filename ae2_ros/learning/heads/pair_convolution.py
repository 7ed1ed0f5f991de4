"""A 3x3x3 convolution over two frames, computed as a 2D convolution of each."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class PairConvolution(nn.Module):
    """Conv3d with padding 1, batch norm and ReLU, for a sequence (earlier, later).

    Each frame meets the kernel's three time slices whichever frame it is paired with. So `taps`
    runs once a frame, also for a frame that is later context, and uses the runtimes' fast 2D
    kernels. Pairing two frames is then a sum.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.taps = nn.Conv2d(inputs, 3 * outputs, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, earlier_taps: Tensor, later_taps: Tensor) -> Tensor:
        """From two (frames, 3 * outputs, h, w), the earlier outputs followed by the later ones."""
        from_before, earlier_own, _ = earlier_taps.chunk(3, 1)
        _, later_own, from_after = later_taps.chunk(3, 1)
        both = torch.cat([earlier_own + from_after, later_own + from_before])
        return functional.relu(self.norm(both))
