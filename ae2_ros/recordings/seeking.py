"""Start decoding in the middle of a recording, where its kind allows that."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.recordings.lerobot.episode import VideoEpisode
from ae2_ros.recordings.recording import Recording
from ae2_ros.recordings.sources.image_folder import ImageFolder
from ae2_ros.recordings.sources.video import Video, decode_at, decode_video
from ae2_ros.recordings.sources.video_file import list_packets

# The other containers have no index of their frames, or no presentation times.
_INDEXED = (".mp4", ".mov", ".m4v", ".3gp", ".mkv", ".webm")

Picture = Callable[[], NDArray[np.uint8] | None]
Pictures = Generator[Picture, None, None]


class Seekable(NamedTuple):
    """The stamps that `Recording.frames` gives, and the pictures from any frame's index on."""

    stamps: Sequence[float]
    pictures_from: Callable[[int], Pictures]  # each may be kept, and converted later
    key_frames: Sequence[int]  # the indices from which decoding costs least


def seekable(recording: Recording) -> Seekable | None:
    """None for a recording whose frames are known only by reading it from the start."""
    if isinstance(recording, ImageFolder):
        return _image_folder(recording)
    if isinstance(recording, VideoEpisode):
        path, times, stamps = recording.files[0], recording.video_times, recording.stamps
    elif isinstance(recording, Video) and recording.path.suffix.lower() in _INDEXED:
        path, stamps = recording.path, recording.stamps()
        times = np.sort(list_packets(path).times)
        with closing(decode_video(path)) as decoded:
            first = next(decoded, None)
        # A clip that was cut between key frames starts with some that cannot be decoded.
        if not first or first.stamp != times[0] or (np.diff(times) == 0).any():
            return None
    else:
        return None

    def pictures_from(index: int) -> Pictures:
        yield from decode_at(path, times[index:])

    packets = list_packets(path)
    keys = np.searchsorted(times, packets.times[packets.is_key])
    return Seekable(stamps.tolist(), pictures_from, np.union1d([0], keys).tolist())


def _image_folder(folder: ImageFolder) -> Seekable:
    def pictures_from(index: int) -> Pictures:
        rest = replace(folder, files=folder.files[index:], stamps=folder.stamps[index:])
        return (stored.rgb for stored in rest.stored())

    return Seekable(folder.stamps, pictures_from, range(len(folder.stamps)))
