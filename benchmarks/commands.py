"""Time `ae2 track` and `ae2 label` as whole processes, beside decoding and inference alone.

python benchmarks/commands.py [--frames 3000]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import tyro

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(REPOSITORY), str(REPOSITORY / "test" / "recordings")]

from recording_files import write_dataset  # noqa: E402

from ae2_ros.drawing import VideoWriter  # noqa: E402
from ae2_ros.recordings import find_recordings, open_recording  # noqa: E402
from ae2_ros.sample import video_path  # noqa: E402
from ae2_ros.task import Tracker  # noqa: E402


def main(frames: int = 3000) -> None:
    """Print a Markdown table. The recordings are the sample clip, enlarged and repeated."""
    clip = [rgb for rgb, _ in open_recording(video_path("sample")).frames()]
    tracker = Tracker.load("sample")
    print(f"`ae2 --help`: {min(_seconds(lambda: _ae2('--help')) for _ in range(5)):.2f} s\n")
    print("| Command | Input | Frames | Decoding, s | Inference, s | Command, s | Ratio |")
    print("|---|---|---|---|---|---|---|")

    def row(name: str, kind: str, path: Path, *more: str) -> None:
        started = time.perf_counter()
        count = sum(1 for recording in find_recordings(path) for _ in recording.frames())
        decoding = time.perf_counter() - started
        inference = _seconds(lambda: _infer(tracker, count))
        whole = _seconds(lambda: _ae2(name, "sample", str(path), *more))
        figures = f"{decoding:.1f} | {inference:.1f} | {whole:.1f}"
        ratio = whole / max(decoding, inference)
        print(f"| `ae2 {name}` | {kind} | {count} | {figures} | {ratio:.2f} |", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        table = ("--csv", f"{scratch}/run.csv")
        row("track", "the sample clip", video_path("sample"), *table)
        for size, length in (
            ((640, 480), frames),
            ((1280, 720), frames),
            ((3840, 2160), frames // 6),
        ):
            video = Path(scratch, f"{size[1]}.mp4")
            with VideoWriter(video) as writer:
                for index in range(length):
                    writer.write(cv2.resize(clip[index % len(clip)], size), index / 30)
            row("track", f"{size[1]}p H.264", video, *table)
        episode = [cv2.resize(rgb, (640, 480)) for rgb in clip]
        write_dataset(Path(scratch, "data"), {"wrist": [episode] * (frames // len(clip))})
        row("label", "480p LeRobot v3.0", Path(scratch, "data"))


def _infer(tracker: Tracker, frames: int, batch: int = 8) -> None:
    size = tracker.model.spec.image_size
    images = np.random.default_rng(0).integers(0, 255, (batch, size, size, 3), np.uint8)
    stream = tracker.encoder.stream()
    for start in range(0, frames, batch):
        stream.push(images, np.arange(start, start + batch) / 30)


def _ae2(*words: str) -> None:
    command = [sys.executable, "-m", "ae2_ros.cli", *words]
    subprocess.run(command, cwd=REPOSITORY, check=True, capture_output=True)


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


if __name__ == "__main__":
    tyro.cli(main)
