"""Time the alignment loss, forward and backward, beside a cell-by-cell loop and two libraries.

    pip install tslearn pysdtw
    python benchmarks/alignment_loss.py

Each aligns 4 pairs of 128-dimensional sequences forwards and reversed, and takes the hinge. The
libraries' smooth minimum is log-sum-exp and their cost is a squared distance, so their values
differ from ours; the table that they fill is the same size.
"""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import torch
import tyro
from timing import median_ms
from torch import Tensor

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ae2_ros.learning.alignment import matching_cost, reversal_hinge
from ae2_ros.learning.soft_dtw import SMOOTHING

PAIRS, DIMENSIONS = 4, 128
LONGEST_LOOP = 32  # frames; at 256 the loop takes minutes
Loss = Callable[[Tensor, Tensor], Tensor]


def ours(x: Tensor, y: Tensor) -> Tensor:
    forward, hinge = reversal_hinge(matching_cost(x, y))
    return (forward + hinge).mean()


def with_hinge(align: Loss) -> Loss:
    def loss(x: Tensor, y: Tensor) -> Tensor:
        forward, backward = align(torch.cat([x, x.flip(1)]), torch.cat([y, y])).chunk(2)
        return (forward + (forward - backward).clamp(min=0)).mean()

    return loss


def cell_by_cell(x: Tensor, y: Tensor) -> Tensor:
    """Eq. 2 as it is written, one pair and one cell at a time."""
    totals = []
    for cost in matching_cost(x, y):
        table = {(-1, -1): cost.new_zeros(())}
        for i, row in enumerate(cost):
            for j, cell in enumerate(row):
                before = [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
                options = torch.stack([table[at] for at in before if at in table])
                table[i, j] = cell + options @ (-options / SMOOTHING).softmax(0)
        totals.append(table[i, j])
    return torch.stack(totals)


def contenders(device: str) -> dict[str, Loss]:
    losses = {"ae2_ros": ours, "Cell-by-cell torch loop": with_hinge(cell_by_cell)}
    if find_spec("tslearn"):
        from tslearn.metrics import SoftDTWLossPyTorch

        losses["tslearn"] = with_hinge(SoftDTWLossPyTorch(SMOOTHING))
    if find_spec("pysdtw"):
        from pysdtw import SoftDTW

        losses["pysdtw"] = with_hinge(SoftDTW(SMOOTHING, use_cuda=device == "cuda"))
    return losses


def milliseconds(loss: Loss, x: Tensor, y: Tensor, seconds: float) -> float:
    """The median time of a call, after a first one that may compile."""

    def call(_: int) -> float:
        return torch.autograd.grad(loss(x, y), (x, y))[0].sum().item()  # waits for a GPU

    return median_ms(call, x.device.type, seconds)


def main(frames: tuple[int, ...] = (32, 256), seconds: float = 2.0) -> None:
    """Print a Markdown table of median times, each taken over about `seconds`."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_num_threads(1)
    torch.manual_seed(0)
    inputs = [torch.randn(2, PAIRS, n, DIMENSIONS, device=device).unbind() for n in frames]
    inputs = [(x.requires_grad_(), y.requires_grad_()) for x, y in inputs]
    short = [part[:, :LONGEST_LOOP] for part in inputs[0]]
    torch.testing.assert_close(ours(*short), with_hinge(cell_by_cell)(*short), rtol=1e-4, atol=0)

    name = torch.cuda.get_device_name() if device == "cuda" else "CPU time on one thread"
    print(f"{name}. In brackets: times as long as ae2_ros.\n")
    print(f"| Loss | {' | '.join(f'{n} frames' for n in frames)} |\n|---|{'---:|' * len(frames)}")
    our_times: dict[int, float] = {}
    for name, loss in contenders(device).items():
        cells = []
        for count, (x, y) in zip(frames, inputs, strict=True):
            if "loop" in name and count > LONGEST_LOOP:
                cells.append("-")
                continue
            taken = milliseconds(loss, x, y, seconds)
            cells.append(f"{taken:.2f} ms ({taken / our_times.setdefault(count, taken):.2f})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
