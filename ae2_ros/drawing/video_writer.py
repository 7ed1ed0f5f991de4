"""Write stamped RGB frames as an H.264 video."""

import math
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.output_files import PLAIN_VIDEO, Kind, writing

_TICK = Fraction(1, 1000)  # seconds
# A gap in the stamps is a jump of the clock, or a pause, if it is longer than this many of the
# gap before it, kept within these seconds.
_JUMP_GAPS, _JUMP_SECONDS = 3, (2.0, 10.0)
_SUFFIXES = (".mp4", ".mkv", ".mov")


class VideoWriter:
    """A context manager; the video appears at `path` only if its block ends without an error.

    The video has the first frame's size, and plays at the pace of the stamps. It replaces only
    an earlier video of its `kind`.
    """

    def __init__(self, path: Path, kind: Kind = PLAIN_VIDEO) -> None:
        if path.suffix.lower() not in _SUFFIXES:
            raise Ae2Error(f"{path}: the name of a video must end in {', '.join(_SUFFIXES)}.")
        self._path, self._kind = path, kind
        self._last_stamp: float | None = None
        self._gap = math.inf  # between the last two stamps
        self._interval = 0.1  # between the last two frames of the video
        self._seconds = 0.0

    def __enter__(self) -> "VideoWriter":
        with ExitStack() as stack:
            partial = stack.enter_context(writing(self._path, self._kind))
            file = stack.enter_context(partial.open("wb"))
            self._container = stack.enter_context(av.open(file, "w"))
            self._container.metadata["comment"] = self._kind.tag
            self._stream = self._container.add_stream(
                "libx264", rate=30, options={"preset": "veryfast", "crf": "21", "bf": "0"}
            )
            self._stream.pix_fmt = "yuv420p"
            self._stream.codec_context.time_base = _TICK
            stack.push(self._flush)
            self._stack = stack.pop_all()
        return self

    def write(self, rgb: NDArray[np.uint8], stamp: float) -> None:
        """Add a frame. One whose stamp (seconds) repeats or jumps follows at the latest pace."""
        if self._last_stamp is None:  # H.264 in 4:2:0 needs even sides
            self._stream.height, self._stream.width = (side + side % 2 for side in rgb.shape[:2])
        else:
            longest = np.clip(_JUMP_GAPS * self._gap, *_JUMP_SECONDS)
            self._gap = stamp - self._last_stamp
            if 0 < self._gap <= longest:
                self._interval = max(self._gap, 2 * float(_TICK))
            self._seconds += self._interval
        self._last_stamp = stamp
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
        frame.pts, frame.time_base = round(self._seconds / _TICK), _TICK
        self._container.mux(self._stream.encode(frame))

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def _flush(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is not None:
            return
        if self._last_stamp is None:
            raise Ae2Error(f"{self._path} was not written: there were no frames.")
        self._container.mux(self._stream.encode(None))
