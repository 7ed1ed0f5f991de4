"""Time `ae2 track`, `label` and `evaluate` as whole processes, beside another checkout's.

    python benchmarks/commands.py [--against CHECKOUT] [--seconds 100]

The recordings are the sample clip at 30 Hz and 480p, repeated. Each checkout runs its own sample
model, from an empty cache unless the row says otherwise.
"""

import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import tyro
from timing import REPOSITORY, Finished, python
from trials.markdown import header, row

sys.path[:0] = [str(REPOSITORY), str(REPOSITORY / "test")]

from recording_files import write_dataset, write_video  # noqa: E402

from ae2_ros.recordings import open_recording  # noqa: E402
from ae2_ros.sample import video_path  # noqa: E402

RATE, SIZE = 30, (640, 480)
TASK = REPOSITORY / "examples" / "sample_task"
EMBED = """
import pathlib, sys
from ae2_ros import Tracker
from ae2_ros.recordings import load_task
encoder = Tracker.load("sample").encoder
task = load_task(pathlib.Path(sys.argv[1]))
for clip in [*task.select("train"), *task.select("test")]:
    encoder.embed(clip.recording.frames())
"""


def main(against: Path | None = None, seconds: int = 100) -> None:
    """Print Markdown tables.

    Args:
        against: A checkout of another release.
        seconds: The length of the video. The data set is three times as long.
    """
    checkouts = [REPOSITORY, *filter(None, [against])]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        episode = _episode()
        frames = [episode[n % len(episode)] for n in range(seconds * RATE)]
        video = write_video(folder / "run.mp4", frames, rate=RATE)
        episodes = -(-3 * len(frames) // len(episode))
        data = write_dataset(folder / "data", {"wrist": [episode] * episodes}, rate=RATE)

        ae2 = ("-m", "ae2_ros.cli")
        track, label = (*ae2, "track", "sample"), (*ae2, "label", "sample", data, "--out")
        cases = {
            "`ae2 track`, the sample's 81 frames": (*track, "sample"),
            f"`ae2 track`, {len(frames)} frames": (*track, video, "--csv", "{}/a.csv"),
            f"`ae2 label`, {episodes * len(episode)} frames": (*label, "{}/a.parquet"),
            "The same, to another file, with the cache full": (*label, "{}/b.parquet"),
        }
        compared = ["The other checkout, s", "CPU s", "Ratio of CPU s"] * bool(against)
        header("Command", "s", "CPU s", *compared)
        for name, words in cases.items():
            ours, *others = (_run(c, words, folder / str(n)) for n, c in enumerate(checkouts))
            cells = [*ours[:2], *(x for o in others for x in (*o[:2], o[1] / ours[1]))]
            row(name, *(f"{cell:.1f}" for cell in cells))

        evaluate = (*ae2, "evaluate", "sample", TASK, "--report", "{}/a.html")
        header("The sample task", "s", "CPU s")
        for name, words in {
            "Only embedding its train and test clips": ("-c", EMBED, TASK),
            "`ae2 evaluate --report`": evaluate,
            "The same, with the cache full": evaluate,
        }.items():
            row(name, *(f"{cell:.1f}" for cell in _run(REPOSITORY, words, folder / "0")[:2]))


def _episode() -> list[np.ndarray]:
    """The sample clip at its own pace, with frames blended in between so that all differ."""
    clip = [cv2.resize(frame.rgb, SIZE) for frame in open_recording(video_path("sample")).frames()]
    shares = np.arange(RATE // 10) / (RATE // 10)
    return [cv2.addWeighted(a, 1 - s, b, s, 0) for a, b in pairwise(clip) for s in shares]


def _run(checkout: Path, words: tuple, own: Path) -> Finished:
    own.mkdir(exist_ok=True)
    filled = [str(word).replace("{}", str(own)) for word in words]
    return python(checkout, *filled, AE2_CACHE=str(own / "cache"))


if __name__ == "__main__":
    tyro.cli(main)
