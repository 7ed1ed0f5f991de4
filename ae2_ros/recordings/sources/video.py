"""Video files, as phones and cameras save them."""

import logging
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import MAX_SIDE
from ae2_ros.recordings.recording import Recording, Stored, check_length, hash_files
from ae2_ros.recordings.sources.presentation import Presenter
from ae2_ros.recordings.sources.truncation import check_whole

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".3gp"),
    *(".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".wmv", ".flv", ".ogv"),
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Video(Recording):
    """A video file."""

    path: Path
    name: str

    def stored(self) -> Iterator[Stored]:
        return decode_video(self.path)

    def fingerprint(self) -> str:
        return hash_files([self.path])

    def stamps(self) -> NDArray[np.float64]:
        """Give the frames' stamps without decoding them."""
        with _opened(self.path) as (container, stream):
            packets = (p for p in container.demux(stream) if not p.is_discard)
            times = np.sort([float(p.pts * p.time_base) for p in packets if p.pts is not None])
        if not len(times):
            raise Ae2Error(f"{self.path} has no frames.")
        return times - times[0]


def decode_video(path: Path, start: float | None = None) -> Generator[Stored, None, None]:
    """Decode a file, or its part from `start` seconds on. Stamps are the file's own, and rise."""
    with _opened(path) as (container, stream):
        stream.thread_type = "AUTO"
        period = 1 / float(stream.guessed_rate or 30)
        if start is not None and start > 0 and stream.time_base:
            container.seek(int(start / stream.time_base), stream=stream)
        if start is None:  # a part may come from a file of many episodes
            check_length(float((stream.duration or 0) * (stream.time_base or 0)), path)
        presenter, last = None, None
        for frame in _whole_frames(container, stream, path, max(1.5 * period, 0.1), bool(start)):
            stamp = _time(frame, container)
            if last is not None and (stamp is None or stamp <= last):
                stamp = last + period / (1 if stamp is None else 2)
            last = stamp = stamp or 0.0
            if start is None or stamp >= start:
                presenter = presenter or Presenter(frame)
                yield Stored(partial(presenter.rgb, frame), stamp)


def _time(frame: av.VideoFrame, container: InputContainer) -> float | None:
    if container.format.name == "avi":  # it keeps no presentation times, only the order
        return None if frame.dts is None else float(frame.dts * (frame.time_base or 0))
    return frame.time


def _whole_frames(
    container: InputContainer, stream: VideoStream, path: Path, slack: float, sought: bool
) -> Iterator[av.VideoFrame]:
    """Decode to the end, then compare what came with what the container promised."""
    count, packets, reached = 0, 0, 0.0
    for packet in container.demux():
        if packet.pts is not None and packet.time_base:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is not stream:
            continue
        frames = stream.decode(packet)
        if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
            raise Ae2Error(f"{path} is damaged or cut short near frame {count}.")
        count += len(frames)
        packets += bool(packet.size) and not packet.is_discard
        yield from frames
    # Matroska's reader steps over what it cannot parse, such as an unfinished download's zeros.
    declared = (container.duration or 0) / av.time_base
    if "matroska" in container.format.name and reached < declared - slack:
        raise Ae2Error(f"{path} is cut short: it ends at {reached:.2f} of {declared:.2f} s.")
    # Only a warning, since a clip that was trimmed between key frames loses a few this way too.
    stored = max(packets, sum(not entry.is_discard for entry in stream.index_entries))
    if count < stored and not sought:
        logger.warning("%s: only %d of its %d frames can be decoded.", path, count, stored)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    try:
        check_whole(path)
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
            yield container, stream
    except (av.FFmpegError, OSError) as error:
        raise Ae2Error(f"{path} cannot be read as a video: {_cause(path, error)}.") from error


def _cause(path: Path, error: av.FFmpegError | OSError) -> str:
    if not isinstance(error, OSError) and path.stat().st_size < 1024:
        content = path.read_bytes()
        if content.startswith(b"version https://git-lfs"):
            return "it is a Git LFS pointer; run git lfs pull"
        if not content:
            return "the file is empty"
    return str(error.strerror)
