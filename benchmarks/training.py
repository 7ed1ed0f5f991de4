"""Time `ae2 train` and take its peak memory, on a usual task and on much larger ones.

    python benchmarks/training.py [usual many 4k long] [--shrink 10] [--set steps=20]
    python benchmarks/training.py step

The videos are made up, since their content does not change the cost. `step` times one training
step of the paper's preset, data loading included; it is meant for a GPU.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
import tyro
from trials.markdown import header, row

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY))

from ae2_ros.drawing import VideoWriter  # noqa: E402
from ae2_ros.learning.config import PRESETS  # noqa: E402
from ae2_ros.learning.settings import with_settings  # noqa: E402
from ae2_ros.recordings import Boxes, load_task  # noqa: E402

WARM_UP_STEPS, TIMED_STEPS = 5, 20
SMALL_CARD = 11 * 2**30  # what a 12 GB card leaves beside CUDA's own and a desktop's


class Clips(NamedTuple):
    number: int
    seconds: float
    size: tuple[int, int] = (320, 240)
    rate: int = 10


CASES = {
    "usual": [Clips(40, 20)],
    "many": [Clips(400, 20)],
    "4k": [Clips(2, 10, (3840, 2160), 30)],
    "long": [Clips(1, 600), Clips(1, 20)],
    "step": [Clips(8, 20, rate=30)],
}
Case = Literal["usual", "many", "4k", "long", "step"]


def main(
    cases: tuple[Case, ...] = ("usual", "many", "4k", "long"),
    /,
    shrink: float = 1.0,
    set: tuple[str, ...] = (),
) -> None:
    """Print a Markdown table. At full size, `many` takes ten times as long as `usual`.

    Args:
        cases: Which tasks to train on. `step` is added when there is a GPU.
        shrink: Divide every clip's length by this.
        set: Changes to the preset, as for `ae2 train`.
    """
    if cases != ("step",):
        header("Task", "First run", "Peak memory", "Cache", "Another seed", "Decoded again")
    for case in cases:
        if case != "step":
            with tempfile.TemporaryDirectory() as folder:
                print(train_twice(Path(folder), write_task(Path(folder), case, shrink), set))

    import torch  # only now: a child's peak memory starts from its parent's

    if "step" in cases or torch.cuda.is_available():
        with tempfile.TemporaryDirectory() as folder:
            write_task(Path(folder), "step", shrink)
            header("A step of the paper's preset", "ms", "Peak GPU memory, GB")
            if not torch.cuda.is_available():
                row("On the CPU", f"{time_paper_step(Path(folder), set):.0f}", "-")
                return
            whole = torch.cuda.get_device_properties(0).total_memory
            for name, allowed in (("The whole card", whole), ("Held to 11 GiB", SMALL_CARD)):
                torch.cuda.empty_cache()
                torch.cuda.reset_peak_memory_stats()
                torch.cuda.set_per_process_memory_fraction(min(allowed / whole, 1.0))
                milliseconds = time_paper_step(Path(folder), set)
                row(name, f"{milliseconds:.0f}", f"{torch.cuda.max_memory_allocated() / 1e9:.1f}")


def write_task(folder: Path, case: str, shrink: float) -> str:
    """Write clips of a drifting pattern, ego and exo in turn, and describe them."""
    os.environ["AE2_CACHE"] = str(folder / "cache")
    groups = [group._replace(seconds=group.seconds / shrink) for group in CASES[case]]
    for index, clip in enumerate(group for group in groups for _ in range(group.number)):
        pattern = np.random.default_rng(index).integers(0, 256, (9, 16, 3), np.uint8)
        picture = cv2.resize(pattern, clip.size)
        with VideoWriter(folder / "task" / ("ego", "exo")[index % 2] / f"{index}.mp4") as video:
            count = max(round(clip.seconds * clip.rate), clip.rate)
            for frame in range(count):
                video.write(np.roll(picture, frame * clip.size[0] // count, 1), frame / clip.rate)
    return " and ".join(
        f"{g.number} x {max(g.seconds, 1):g} s, {g.size[1]}p at {g.rate}/s" for g in groups
    )


def train_twice(folder: Path, title: str, settings: tuple[str, ...]) -> str:
    def decoded() -> set[tuple[Path, int]]:
        return {(file, file.stat().st_mtime_ns) for file in folder.glob("cache/frames/*/*.npy")}

    first, peak = train(folder, 0, settings)
    before = decoded()
    size = sum(file.stat().st_size for file in folder.glob("cache/**/*.npy"))
    second, _ = train(folder, 1, settings)
    return (
        f"| {title} | {first:.0f} s | {peak / 1e9:.2f} GB | {size / 1e9:.2f} GB "
        f"| {second:.0f} s | {len(decoded() - before)} clips |"
    )


def train(folder: Path, seed: int, settings: tuple[str, ...]) -> tuple[float, int]:
    """Seconds and peak resident bytes of the command that a user would type."""
    script = REPOSITORY / "training" / "train.py"
    words = [script, folder / "task", "--out", folder / "model", "--seed", seed, "--set", *settings]
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, words)]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("Training failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def time_paper_step(folder: Path, settings: tuple[str, ...]) -> float:
    """The median step, in milliseconds."""
    from ae2_ros.learning.frame_cache import cache_clips
    from ae2_ros.learning.learner import Learner
    from ae2_ros.learning.trainer import Trainer
    from ae2_ros.learning.training_clip import prepare_clips

    config = with_settings(PRESETS["paper"], settings)
    config = replace(config, steps=WARM_UP_STEPS + TIMED_STEPS)
    boxes = Boxes(np.zeros(1), np.tile([0.2, 0.3, 0.6, 0.8], (1, 4, 1)), np.full((1, 4), 0.9))
    clips = [replace(clip, boxes=boxes) for clip in load_task(folder / "task").clips]
    learner = Learner(config)
    cached = cache_clips(clips, config.image_size, config.frame_rate)
    trainer = Trainer(learner, prepare_clips(cached, learner.encoder))
    ends = []
    for batch in trainer.batches():
        trainer.step(batch)  # waits for the loss, so a GPU is at most one backward pass behind
        ends.append(time.perf_counter())
    return 1000 * statistics.median(np.diff(ends[WARM_UP_STEPS - 1 :]))


if __name__ == "__main__":
    tyro.cli(main)
