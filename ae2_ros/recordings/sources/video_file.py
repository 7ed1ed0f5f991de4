"""Open a video file, list its frames without decoding them, and tell whether it is whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import MAX_SIDE
from ae2_ros.recordings.recording import FileState

_SMALL = 960 * 540  # pixels
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


class Packets(NamedTuple):
    """A video's frames, in the order in which they are decoded."""

    times: NDArray[np.float64]  # seconds, on the file's own clock
    is_key: NDArray[np.bool_]


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Open the file's main video. FFmpeg's errors within the block become `Ae2Error`s."""
    try:
        # FFmpeg would take the start of a relative name such as "take:2.mp4" for a protocol.
        with av.open(str(path.absolute()), metadata_errors="replace") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, VideoStream) or stream.codec_context is None:
                raise Ae2Error(f"{path} has no frames: it holds no video that FFmpeg can decode.")
            if max(stream.width, stream.height) > MAX_SIDE:
                raise Ae2Error(
                    f"{path} is {stream.width} x {stream.height} pixels; "
                    f"the limit is {MAX_SIDE} a side."
                )
            stream.thread_type = "AUTO"
            if stream.width * stream.height <= _SMALL:  # the encoder makes better use of the rest
                stream.thread_count = min(max((os.cpu_count() or 1) // 2, 1), 8)
            yield container, stream
    except OSError as error:
        raise Ae2Error(f"{path} cannot be read as a video: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise Ae2Error(f"{path} {_cause(path, error)}.") from error


def list_packets(path: Path) -> Packets:
    """Refuses a file that is cut short, which FFmpeg would decode up to the cut without a word."""
    return _list_packets(path, FileState.of(path))


def frame_period(stream: VideoStream) -> float:
    """Seconds from one frame to the next, as far as the header tells."""
    return 1 / float(stream.guessed_rate or 30)


@lru_cache(maxsize=256)
def _list_packets(path: Path, state: FileState) -> Packets:
    times: list[float] = []
    keys, reached = [], 0.0
    with opened(path) as (container, stream):
        name, period, is_cut = container.format.name, frame_period(stream), False
        for packet in container.demux():
            tick = packet.dts if name == "avi" else packet.pts  # AVI keeps only the order
            time = None if tick is None else float(tick * (packet.time_base or 0))
            if time is not None:
                reached = max(reached, time + float((packet.duration or 0) * packet.time_base))
            is_cut |= packet.is_corrupt and (packet.stream is stream or name == "avi")
            if packet.stream is stream and packet.size and not packet.is_discard:
                times.append((times[-1] + period if times else 0.0) if time is None else time)
                keys.append(packet.is_keyframe)
        if "matroska" in name:  # its reader also steps over an unfinished download's zeros
            is_cut |= _matroska_size(path) > state.size
            is_cut |= reached < (container.duration or 0) / av.time_base - max(1.5 * period, 0.1)
        elif name == "avi":
            is_cut |= reached < float(stream.frames * (stream.time_base or 0)) - max(
                1.5 * period, 1
            )
        elif "mp4" in name:
            is_cut |= any(entry.pos + entry.size > state.size for entry in stream.index_entries)
            is_cut |= stream.frames > 0 and not times
    if is_cut:
        raise Ae2Error(f"{path} is cut short or damaged; copy it again.")
    if not times:
        raise Ae2Error(f"{path} has no frames.")
    return Packets(np.array(times), np.array(keys))


def _matroska_size(path: Path) -> int:
    """The size that the header states, or 0. FFmpeg reads it, but tells only its log of a cut."""
    with path.open("rb") as file:
        before, segment, after = file.read(128).partition(_MATROSKA_SEGMENT)
    width = 9 - int.from_bytes(after[:1], "big").bit_length()  # leading zeros give the width
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(after[:width], "big") & unknown
    return 0 if length == unknown else len(before + segment) + width + length


def _cause(path: Path, error: av.FFmpegError) -> str:
    with path.open("rb") as file:
        start = file.read(32)
    if start[4:8] == b"ftyp":
        return "is cut short or damaged; copy it again, unless its recorder was killed"
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not a video; run git lfs pull"
    cause = "it is damaged, or in a format that FFmpeg does not know"
    return f"cannot be read as a video: {cause if start else 'the file is empty'}"
