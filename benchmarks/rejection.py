"""Show each model the other tasks' ego clips, a covered lens and noise, and count `lost`.

    python benchmarks/rejection.py TASK...

It shares its models, those of seed 0, and its --keep folder with accuracy.py.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import tyro

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from trials.markdown import header, row
from trials.trial import KEEP, Trial
from trials.variant import Variant

from ae2_ros.recordings import load_task
from ae2_ros.task import State

CLIPS = 3  # of each task
RATE = 5  # frames a second


def main(tasks: tuple[Path, ...], /, keep: Path = KEEP) -> None:
    """Print the percentage of frames that are lost, and of runs that are ever done."""
    rng = np.random.default_rng(1)

    def finger() -> np.ndarray:
        blotches = rng.uniform(0.2, 1, (3, 4, 1)) * (140, 40, 30)
        return cv2.resize(blotches, (320, 240), interpolation=cv2.INTER_CUBIC)

    shown = {
        task.name: [
            list(c.recording.frames(RATE))
            for c in [c for c in load_task(task).select("test", "ego") if c.labels][:CLIPS]
        ]
        for task in tasks
    }
    shown["lens cap"] = _made(lambda: rng.normal(6, 3, (240, 320, 3)))
    shown["finger"] = _made(lambda: finger() + rng.normal(0, 3, (240, 320, 3)))
    shown["noise"] = _made(lambda: rng.uniform(0, 255, (240, 320, 3)))

    header("Model", *shown, "Runs done")
    for task in tasks:
        tracker = Trial(task, Variant(), 0, keep).tracker
        cells, done = [], 0
        for name, runs in shown.items():
            if name == task.name:
                cells.append("-")
                continue
            states = [[estimate.state for _, estimate in tracker.track(run)] for run in runs]
            cells.append(f"{100 * np.mean([s is State.LOST for run in states for s in run]):.0f}")
            done += sum(State.DONE in run for run in states)
        row(task.name, *cells, done)


def _made(draw: Callable[[], np.ndarray]) -> list[list[tuple[np.ndarray, float]]]:
    frames = (draw().clip(0, 255).astype(np.uint8) for _ in range(100))
    return [[(rgb, index / 10) for index, rgb in enumerate(frames)]]


if __name__ == "__main__":
    tyro.cli(main)
