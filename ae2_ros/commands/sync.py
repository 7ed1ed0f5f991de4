"""`ae2 sync`: play two recordings side by side at one pace (the paper's Appendix A)."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ae2_ros.drawing import VideoWriter
from ae2_ros.drawing.canvas import BACKGROUND, FAINT_INK, Box, paste, write
from ae2_ros.evaluation.warping import matching_times
from ae2_ros.output_files import SIDE_BY_SIDE, check_output
from ae2_ros.recordings import Frame, open_recording
from ae2_ros.sample import video_path
from ae2_ros.tracker import Tracker

_SHAPE = (412, 1008, 3)
_PANELS = (Box(16, 36, 480, 360), Box(512, 36, 480, 360))


def main(
    model: str,
    a: str,
    b: str,
    /,
    video: Path,
    cameras: tuple[str, str] | None = None,
    episodes: tuple[int, int] | None = None,
    device: Literal["auto", "cuda", "cpu"] = "auto",
) -> None:
    """Write a video of A at its own pace, beside B sped up and slowed down to match it.

    Args:
        model: A model folder, or `sample`.
        a: The recording that sets the pace.
        b: The recording that follows. Both should show the task from its start to its end.
        video: The .mp4 file to write.
        cameras: A's camera and B's, for bags and LeRobot data sets that have several.
        episodes: A's episode and B's, for LeRobot data sets.
        device: Where the encoder runs.
    """
    paths = video_path(a), video_path(b)
    check_output(video, SIDE_BY_SIDE, paths)
    leader, follower = map(open_recording, paths, cameras or (None, None), episodes or (None, None))
    tracker = Tracker.load(model, device)
    with VideoWriter(video, SIDE_BY_SIDE) as writer:
        followed = tracker.encoder.embed(follower.frames())
        times = matching_times(tracker.model, tracker.encoder.embed(leader.frames()), followed)
        nearest = np.interp(times, followed.stamps, np.arange(len(followed.stamps))).round()
        for frames in zip(leader.frames(), _pick(follower.frames(), nearest), strict=True):
            writer.write(_draw(frames, (leader.name, follower.name)), frames[0].stamp)
    print(f"Wrote {video}.")


def _pick(frames: Iterator[Frame], numbers: Iterable[float]) -> Iterator[Frame]:
    """Yield the frames with these numbers, which never fall, holding one at a time."""
    reached, frame = 0, next(frames)
    for number in numbers:
        while reached < number:
            reached, frame = reached + 1, next(frames)
        yield frame


def _draw(frames: tuple[Frame, Frame], names: tuple[str, str]) -> NDArray[np.uint8]:
    canvas = np.full(_SHAPE, BACKGROUND, np.uint8)
    for panel, frame, name in zip(_PANELS, frames, names, strict=True):
        write(canvas, Box(panel.x, 8, panel.width, 24), f"{frame.stamp:.1f} s: {name}", FAINT_INK)
        paste(canvas, panel, frame.rgb)
    return canvas
