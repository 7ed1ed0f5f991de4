"""Decode a topic whose messages are the packets of an H.264 or H.265 stream."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from ae2_ros.recordings.limits import MAX_SIDE
from ae2_ros.recordings.recording import Stored
from ae2_ros.recordings.sources.presentation import Presenter

_MOST_REORDERED = 16  # frames, in both standards


def decode_packets(
    codec: str, packets: Iterable[bytes], stamps: NDArray[np.float64]
) -> Iterator[Stored]:
    """Yield the frames that can be decoded: none before the first key frame, for one."""
    decoder: Any = av.CodecContext.create(codec, "r")
    decoder.options = {"max_pixels": str(MAX_SIDE**2)}
    presenter, row = None, -1
    for frame in _frames(decoder, packets):
        if frame.is_corrupt or not (presenter or frame.key_frame):
            continue
        # Frames come out in order of time, and a packet's place tells of those that were lost.
        slack = _MOST_REORDERED if presenter and decoder.has_b_frames else 0
        row = min(max(row + 1, (frame.pts or 0) - slack), len(stamps) - 1)
        presenter = presenter or Presenter(frame)
        yield Stored(partial(presenter.rgb, frame), float(stamps[row]))


def _frames(decoder: Any, packets: Iterable[bytes]) -> Iterator[av.VideoFrame]:
    for packet in chain(_numbered(packets), [None]):
        try:
            yield from decoder.decode(packet)
        except av.FFmpegError:  # the caller counts what is missing
            continue


def _numbered(packets: Iterable[bytes]) -> Iterator[av.Packet]:
    for number, data in enumerate(packets):
        if data:  # an empty packet would end the stream
            packet = av.Packet(len(data))  # with the padding that FFmpeg reads into
            packet.update(data)
            packet.pts = number
            yield packet
