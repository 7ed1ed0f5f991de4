"""Video files, as phones and cameras save them."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.recording import Recording, Stored, check_length, hash_files
from ae2_ros.recordings.sources.presentation import Presenter
from ae2_ros.recordings.sources.video_file import Packets, frame_period, list_packets, opened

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

    def check(self) -> None:
        check_length(self.stamps()[-1], self.path)

    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        self.check()
        count = 0
        for frame in decode_video(self.path):
            count += 1
            yield frame
        # Only a warning, since a clip that was trimmed between key frames loses a few this way too.
        if count < (listed := len(self.stamps())):
            logger.warning("%s: only %d of its %d frames can be decoded.", self.path, count, listed)

    def fingerprint(self) -> str:
        return hash_files([self.path])

    def stamps(self) -> NDArray[np.float64]:
        """Give the frames' stamps without decoding them."""
        times = np.sort(list_packets(self.path).times)
        return times - times[0]


def decode_video(path: Path, start: float | None = None) -> Generator[Stored, None, None]:
    """Decode a file, or its part from `start` seconds on. Stamps are the file's own, and rise."""
    with opened(path) as (container, stream):
        period = frame_period(stream)
        if start is not None:
            _seek(container, stream, start)
        presenter, last = None, None
        for frame in _decoded(container.demux(stream), path):
            stamp = _time(frame, container)
            if last is not None and (stamp is None or stamp <= last):
                stamp = last + period / (1 if stamp is None else 2)
            last = stamp = stamp or 0.0
            if start is None or stamp >= start:
                presenter = presenter or Presenter(frame)
                yield Stored(partial(presenter.rgb, frame), stamp)


def decode_at(path: Path, times: NDArray[np.float64]) -> Iterator[Callable[[], NDArray[np.uint8]]]:
    """Decode the frames at `times`, which `list_packets` gave and which never fall.

    Frames that none of them depends on are not decoded. In a LeRobot video, where every second
    frame is a key frame, that is most of the others.
    """
    packets = list_packets(path)
    with opened(path) as (container, stream):
        starts = packets.times[packets.is_key & (packets.times <= times[0])]
        _seek(container, stream, starts.max(initial=0))
        # H.265's key frames may leave the decoder counting on from the frames before them.
        spare = set() if stream.codec_context.name == "hevc" else _spare(packets, times)
        needed = (
            packet
            for packet in container.demux(stream)
            if packet.pts is None or float(packet.pts * packet.time_base) not in spare
        )
        done, presenter = 0, None
        for frame in _decoded(needed, path):
            while _time(frame, container) == times[done]:
                presenter = presenter or Presenter(frame)
                yield partial(presenter.rgb, frame)
                done += 1
                if done == len(times):
                    return
    raise Ae2Error(f"{path} is damaged: its frame at {times[done]:.2f} s cannot be decoded.")


def _spare(packets: Packets, wanted: NDArray[np.float64]) -> set[float]:
    """The times of the frames from which no wanted one follows before the next key frame."""
    if (np.diff(packets.times) <= 0).any():  # B-frames depend on later frames too
        return set()
    rows = np.searchsorted(packets.times, wanted)
    between = np.arange(rows[0], rows[-1])
    group = np.cumsum(packets.is_key)
    next_wanted = rows[np.searchsorted(rows, between)]
    return set(packets.times[between[group[next_wanted] != group[between]]].tolist())


def _seek(container: InputContainer, stream: VideoStream, seconds: float) -> None:
    if seconds > 0 and stream.time_base:
        container.seek(round(seconds / stream.time_base), stream=stream)


def _time(frame: av.VideoFrame, container: InputContainer) -> float | None:
    tick = frame.dts if container.format.name == "avi" else frame.pts  # AVI keeps only the order
    return None if tick is None else float(tick * (frame.time_base or 0))


def _decoded(packets: Iterable[av.Packet], path: Path) -> Iterator[av.VideoFrame]:
    for packet in packets:
        for frame in packet.decode():
            assert isinstance(frame, av.VideoFrame)
            if frame.is_corrupt:
                raise Ae2Error(f"{path} is damaged near {frame.time or 0:.2f} s; copy it again.")
            yield frame
