"""A clip that was asked for lately, and the decoder that seeks in it until its reel is whole."""

import math
import time
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Recording
from ae2_ros.recordings.seeking import Picture, Pictures, Seekable, seekable
from ae2_ros.studio.reel import Reel, encode_frame

_RUN_UP = 20  # frames that are kept for when the user steps backwards


class Served(NamedTuple):
    """A frame for the page."""

    jpeg: bytes
    is_exact: bool = True  # False: an earlier frame, to look at while the decoder goes on


@dataclass(eq=False)
class OpenClip:
    """For one thread at a time."""

    recording: Recording
    reel: Reel | None = None  # None unless it is whole, being filled, or waiting for that
    asked: float = 0.0
    recent: dict[int, Picture] = field(default_factory=dict)
    decoder: Pictures | None = None
    position: int = 0  # of the frame that `decoder` gives next

    @cached_property
    def seekable(self) -> Seekable | None:
        """How to seek in it, if that can be done."""
        return seekable(self.recording)

    def seek(self, source: Seekable, index: int, seconds: float = math.inf) -> Served | None:
        """Decode towards a frame for about `seconds` at most. Asking again goes on from there."""
        try:
            reached = index if index in self.recent else self._decode(source, index, seconds)
            rgb = self.recent[reached]()
        except Ae2Error:  # the reel will have the frame, or the true cause
            self.close()
            return None
        return None if rgb is None else Served(encode_frame(rgb), reached == index)

    def close(self) -> None:
        """Free the decoder."""
        if self.decoder:
            self.decoder.close()
        self.decoder, self.recent = None, {}

    def _decode(self, source: Seekable, index: int, seconds: float) -> int:
        deadline = time.monotonic() + seconds
        key_frame = source.key_frames[bisect_right(source.key_frames, index) - 1]
        if not (self.decoder and key_frame <= self.position <= index):
            self.close()
            self.decoder, self.position = source.pictures_from(key_frame), key_frame
        for reached in range(self.position, index + 1):
            self.recent[reached], self.position = next(self.decoder), reached + 1
            self.recent.pop(reached - _RUN_UP - 1, None)
            if time.monotonic() > deadline:
                break
        return reached
