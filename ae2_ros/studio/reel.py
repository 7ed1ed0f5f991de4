"""A clip's frames as JPEGs in one file of the cache, where any of them is one read away."""

import os
from bisect import bisect_right
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.cache import cached, digest
from ae2_ros.recordings import Recording

SIDE = 800  # pixels, at most
QUALITY = 80
_FRAMES, _INDEX = "frames.mjpeg", "index.npy"


class Reel:
    """One thread fills it, and others read the frames that it has so far."""

    def __init__(self) -> None:
        self.stamps: list[float] = []
        self.is_whole = False
        self._ends = [0]
        self._file: BinaryIO | None = None

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    def fill(self, recording: Recording, between_frames: Callable[[], None]) -> None:
        """Decode the recording as training does, unless an earlier run has."""

        def write(folder: Path) -> None:
            with (folder / _FRAMES).open("wb") as file:
                self._file = (folder / _FRAMES).open("rb")
                for rgb, stamp in recording.frames():
                    size = file.write(encode_frame(rgb))
                    file.flush()
                    self._ends.append(self._ends[-1] + size)
                    self.stamps.append(stamp)
                    between_frames()
            np.save(folder / _INDEX, np.array([self.stamps, self._ends[1:]]))

        folder = cached("studio", digest(recording.fingerprint(), SIDE, QUALITY), write)
        if not self._file:
            stamps, ends = np.load(folder / _INDEX)
            self._file = (folder / _FRAMES).open("rb")
            self._ends = [0, *ends.astype(int).tolist()]
            self.stamps = stamps.tolist()
        self.is_whole = True

    def frame(self, at: float) -> bytes | None:
        """The frame that is on screen at `at` seconds, if the reel has come that far."""
        index = index_at(self.stamps, at)
        if not self._file or not (self.is_whole or index + 1 < len(self.stamps)):
            return None
        start, end = self._ends[index : index + 2]
        return os.pread(self._file.fileno(), end - start, start)


def index_at(stamps: Sequence[float], at: float) -> int:
    """The frame that is on screen at a time which was rounded to the millisecond."""
    return max(bisect_right(stamps, at + 0.00051) - 1, 0)


def encode_frame(rgb: NDArray[np.uint8]) -> bytes:
    """A JPEG of a size for the page."""
    pixels: NDArray = rgb
    while (scale := SIDE / max(pixels.shape[:2])) < 1:
        # Halving first is as smooth as OpenCV's area filter at an odd scale, and far faster.
        size = [max(round(side * max(scale, 0.5)), 1) for side in pixels.shape[1::-1]]
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
