"""Render a task folder from Meta-World's bin picking: python examples/render_sample.py FOLDER"""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import tyro
from bin_picking import BLOCK, Attempt, Slip, advance, make_simulator, succeeded, true_phase
from filming import TaskFolder
from simulator import FRAME_RATE, Simulator

from ae2_ros.errors import Ae2Error

DROPPING_RUN = "test/ego/run_05.mp4"
NOTICING_STEPS = 120  # the arm goes on for 1.5 s without the block before it turns back
LONGEST_RUN = 40 * FRAME_RATE


def perform(simulator: Simulator, rng: np.random.Generator, drop: bool = False) -> Iterator[str]:
    """Do the task once, yielding the true phase whenever a frame is due."""
    simulator.reset(rng)
    attempt, slip = Attempt(simulator.object, rng), Slip(rng) if drop else None
    for _ in range(LONGEST_RUN):
        yield true_phase(simulator)
        advance(simulator, attempt, slip)
        if slip and slip.steps_since > NOTICING_STEPS:
            attempt, slip = Attempt(simulator.object, rng), None
        if attempt.finished:
            break
    if not succeeded(simulator):
        raise Ae2Error("The scripted policy failed a run; try another --seed.")


def plan(train: int, synchronised: bool) -> Iterator[dict[str, str]]:
    """Yield, for each run, the name of its clip in each view that films it."""
    for split, ego, exo in (("train", train, train), ("val", 3, 3), ("test", 6, 3)):
        runs = [{"ego": f"{split}/ego/run_{number:02}.mp4"} for number in range(ego)]
        demos = [{"exo": f"{split}/exo/demo_{number:02}.mp4"} for number in range(exo)]
        if synchronised and split == "train":
            yield from (run | demo for run, demo in zip(runs, demos, strict=True))
        else:
            yield from runs + demos


def main(
    folder: Path, /, train: int = 12, synchronised: bool = False, size: int = 224, seed: int = 0
) -> None:
    """Render the sample task.

    Args:
        folder: A new folder.
        train: Training clips for each view.
        synchronised: Film each training run with both cameras, and say so in episodes.csv.
        size: The frames' side, in pixels.
        seed: Draws the layouts, the tripod's places and the speeds.
    """
    if size % 2 or not 32 <= size <= 480:  # H.264's sides are even; Meta-World's buffer is 480
        raise Ae2Error(f"--size must be an even number from 32 to 480, not {size}.")
    with closing(make_simulator(size)) as simulator:
        task = TaskFolder(folder, simulator, BLOCK)
        rng = np.random.default_rng(seed)
        for names in plan(train, synchronised):
            task.film(perform(simulator, rng, drop=DROPPING_RUN in names.values()), names)
        task.finish()


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except Ae2Error as error:
        sys.exit(str(error))
