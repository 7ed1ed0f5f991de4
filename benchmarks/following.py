"""Time the filter alone, which is all that `Tracker.update` does after the encoder.

    python benchmarks/following.py [--steps 30]

The long task is the sample's clips, played over and over and labelled at even intervals.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import tyro
from timing import REPOSITORY
from trials.markdown import header, row

sys.path.insert(0, str(REPOSITORY))

from ae2_ros.encoder import Embedded
from ae2_ros.recordings.labels.labels import Mark
from ae2_ros.recordings.labels.phases import labels_as_written
from ae2_ros.task import Model
from ae2_ros.task.fit.fitting import refit
from ae2_ros.task.following.follower import Follower
from ae2_ros.task.references import Reference

STEP_SECONDS = 3.0
RUNS = 4
RATES = (30, 10, 1)


def main(steps: int = 30) -> None:
    """Print a Markdown table of mean CPU times, in ms a frame."""
    sample = Model.load("sample")
    runs = [reference for reference in sample.references if reference.view == "ego"]
    shown = next(run for run in runs if len(run.thumbnails))
    others = [run for run in runs if run is not shown]
    *learned, unseen = (_lengthened(run, steps) for run in (shown, *others[:RUNS]))
    long = refit(sample, [replace(learned[0], is_demonstration=True), *learned[1:]])
    header("Steps", *(f"At {rate} Hz, ms" for rate in RATES))
    for model, seen in ((sample, shown.seen), (long, unseen.seen)):
        row(len(model.graph.phases), *(f"{_mean_ms(model, seen, rate):.2f}" for rate in RATES))


def _lengthened(run: Reference, steps: int) -> Reference:
    stamps = np.arange(0, steps * STEP_SECONDS, run.stamps[1] - run.stamps[0])
    rows = np.arange(len(stamps)) % len(run.stamps)
    marks = [Mark(f"step {n}", n * STEP_SECONDS, run.name) for n in range(steps)]
    return Reference(
        run.name,
        run.view,
        run.seen.take(rows, stamps),
        thumbnails=[run.thumbnails[n] for n in rows] if len(run.thumbnails) else (),
        labels=labels_as_written(marks),
    )


def _mean_ms(model: Model, seen: Embedded, rate: int) -> float:
    """The mean, since a few frames a second cost more. Others only add, so the best pass counts."""
    stamps = np.arange(0, seen.stamps[-1], 1 / rate)
    played = seen.take(np.searchsorted(seen.stamps, stamps), stamps)
    frames = [played.take(slice(n, n + 1)) for n in range(len(stamps))]
    passes = []
    for _ in range(3):
        follower, started = Follower(model), time.process_time()
        for frame in frames:
            follower.follow(frame)
        passes.append(time.process_time() - started)
    return 1000 * min(passes) / len(frames)


if __name__ == "__main__":
    tyro.cli(main)
