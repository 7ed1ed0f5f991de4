"""A clip that was asked for lately, and the decoder that seeks in it until its reel is whole."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Recording
from ae2_ros.recordings.seeking import Pictures, Seekable, seekable
from ae2_ros.studio.reel import Reel, encode_frame

_DECODE_ON = 30  # frames: up to here, decoding on is quicker than seeking
_RUN_UP = 20  # frames that are kept for when the user steps backwards


@dataclass(eq=False)
class OpenClip:
    """For one thread at a time."""

    recording: Recording
    reel: Reel | None = None  # None unless it is whole, being filled, or waiting for that
    asked: float = 0.0
    recent: dict[int, bytes] = field(default_factory=dict)
    decoder: Pictures | None = None
    position: int = 0  # of the frame that `decoder` gives next

    @cached_property
    def seekable(self) -> Seekable | None:
        """How to seek in it, if that can be done."""
        return seekable(self.recording)

    def seek(self, source: Seekable, index: int) -> bytes | None:
        """The JPEG of a frame, if seeking finds it."""
        if index in self.recent:
            return self.recent[index]
        is_step_back = 0 < min(self.recent, default=0) - index <= 2
        first = max(index - _RUN_UP, 0) if is_step_back else index
        if not (self.decoder and self.position <= first <= self.position + _DECODE_ON):
            self.close()
            self.decoder, self.position = source.pictures_from(first), first
        self.recent = {at: jpeg for at, jpeg in self.recent.items() if 0 < index - at <= _RUN_UP}
        try:
            for picture in islice(self.decoder, index + 1 - self.position):
                if self.position >= first and (rgb := picture()) is not None:
                    self.recent[self.position] = encode_frame(rgb)
                self.position += 1
        except Ae2Error:  # the reel will have the frame, or the true cause
            self.close()
        return self.recent.get(index)

    def close(self) -> None:
        """Free the decoder."""
        if self.decoder:
            self.decoder.close()
        self.decoder = None
