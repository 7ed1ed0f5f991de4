"""Video files, as phones and cameras save them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.recording import Frame, Recording, from_zero, hash_files

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".mpg"})


@dataclass(frozen=True)
class Video(Recording):
    """A video file."""

    path: Path
    name: str

    def frames(self) -> Iterator[Frame]:
        return from_zero(self._decode(), self.path)

    def fingerprint(self) -> str:
        return hash_files([self.path])

    def _decode(self) -> Iterator[Frame]:
        reformatter = VideoReformatter()
        try:
            with av.open(str(self.path)) as container:
                stream = container.streams.video[0]
                stream.thread_type = "AUTO"
                for frame in container.decode(stream):
                    rgb = reformatter.reformat(frame, format="rgb24").to_ndarray()
                    rgb = np.rot90(rgb, round(frame.rotation / 90))
                    yield Frame(np.ascontiguousarray(rgb, np.uint8), frame.time)
        except av.FFmpegError as error:
            raise Ae2Error(f"{self.path} cannot be read as a video: {error.strerror}.") from error
