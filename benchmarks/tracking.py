"""Time `Tracker.load` and `Tracker.update`, beside another checkout if one is given.

    python benchmarks/tracking.py [--against CHECKOUT] [--model FOLDER] [--device cuda]

Each checkout runs its own sample model in a process of its own, and they take turns. On a CPU,
times are CPU time on one thread.
"""

import json
import time
from pathlib import Path

import cv2
import numpy as np
import tyro
from timing import REPOSITORY, median_ms, python
from trials.markdown import header, row

MEASURE = """
import sys
sys.path.append(sys.argv[1])
import tracking
tracking.measure(*sys.argv[2:])
"""
CASES = ("`Tracker.load`", "`Tracker.update`, 720p", "`Tracker.update`, at the model's size")


def main(
    against: Path | None = None, model: Path | None = None, device: str = "cpu", rounds: int = 5
) -> None:
    """Print a Markdown table of medians.

    Args:
        against: A checkout of another release.
        model: A model folder, in place of the sample.
        device: cpu or cuda.
        rounds: How many turns each checkout takes.
    """
    checkouts = [REPOSITORY, *filter(None, [against])]
    words = (
        "-c",
        MEASURE,
        Path(__file__).resolve().parent,
        model.resolve() if model else "sample",
        device,
    )
    turns = [[json.loads(python(c, *words).output) for c in checkouts] for _ in range(rounds)]
    name = model.name if model else "sample"
    header(
        f"Model `{name}`, on {device}", "ms", *["The other checkout, ms", "Ratio"] * bool(against)
    )
    for case, (ours, *others) in zip(CASES, np.median(turns, axis=0).T, strict=True):
        compared = [text for ms in others for text in (f"{ms:.2f}", f"{ms / ours:.1f}")]
        row(case, f"{ours:.2f}", *compared)


def measure(model: str, device: str) -> None:
    """Print the times of CASES, for the ae2_ros that this process finds."""
    from ae2_ros import Tracker
    from ae2_ros.recordings import open_recording
    from ae2_ros.sample import video_path

    cv2.setNumThreads(1)
    clock = time.process_time if device == "cpu" else time.perf_counter
    started = clock()
    tracker = Tracker.load(model, device, 1 if device == "cpu" else None)
    times = [1000 * (clock() - started)]
    clip = [frame.rgb for frame in open_recording(video_path("sample")).frames()]
    for size in ((1280, 720), (tracker.model.spec.image_size,) * 2):
        frames = [cv2.resize(rgb, size) for rgb in clip]

        def update(number: int, frames: list[np.ndarray] = frames) -> None:
            index = number % len(frames)
            if index == 0:
                tracker.reset()
            tracker.update(frames[index], index / 10)

        times.append(median_ms(update, device, 0.5))
    print(json.dumps(times))


if __name__ == "__main__":
    tyro.cli(main)
