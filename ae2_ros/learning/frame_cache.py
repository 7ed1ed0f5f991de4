"""Decode each recording once, at the model's size and rate, into the cache on disk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ae2_ros.cache import cached, digest, write_blocks
from ae2_ros.encoder.frames import fit_frame
from ae2_ros.errors import Ae2Error
from ae2_ros.progress_bar import with_progress
from ae2_ros.recordings import Clip, Recording

FORMAT = 1  # raise it when decoding or fitting changes what a frame looks like


@dataclass(frozen=True, eq=False)
class CachedClip:
    """The frames of a clip that show the task."""

    clip: Clip
    stamps: NDArray[np.float64]  # (frames,), seconds from the recording's first frame
    aspect: float  # width / height before fitting
    folder: Path  # the cache entry, named after the recording's content and the settings
    rows: slice  # the entry's frames that are the task

    def __len__(self) -> int:
        return len(self.stamps)

    @property
    def all_images(self) -> NDArray[np.uint8]:
        """The whole recording, the task or not."""
        return np.load(self.folder / "images.npy", mmap_mode="r")

    @property
    def images(self) -> NDArray[np.uint8]:
        """(frames, size, size, 3). Mapped at each use, so many clips hold no files or memory."""
        return self.all_images[self.rows]


def cache_clips(clips: Sequence[Clip], image_size: int, frame_rate: float) -> list[CachedClip]:
    """Each clip at no more than `frame_rate` frames a second. Labels are not part of the key."""
    return [
        _cache_clip(clip, image_size, frame_rate)
        for clip in with_progress(clips, "Decoding", len(clips))
    ]


def _cache_clip(clip: Clip, image_size: int, frame_rate: float) -> CachedClip:
    key = digest(FORMAT, clip.recording.fingerprint(), image_size, float(frame_rate))
    folder = cached("frames", key, lambda to: _decode(clip.recording, image_size, frame_rate, to))
    with np.load(folder / "times.npz") as times:
        every_stamp, stamps, aspect = times["every_stamp"], times["stamps"], float(times["aspect"])
    in_task = np.arange(len(stamps))
    if clip.labels is not None:
        clip.labels.check_within(every_stamp)
        in_task = in_task[clip.labels.step_at(stamps) >= 0]
    if len(in_task) < 2:
        raise Ae2Error(
            f"{clip.recording.name} shows the task for fewer than 2 frames "
            f"at {frame_rate:g} frames a second."
        )
    rows = slice(int(in_task[0]), int(in_task[-1]) + 1)
    return CachedClip(clip, stamps[rows], aspect, folder, rows)


def _decode(recording: Recording, image_size: int, frame_rate: float, folder: Path) -> None:
    every_stamp: list[float] = []
    stamps, aspect = [], 1.0

    def fitted() -> Iterator[NDArray[np.uint8]]:
        nonlocal aspect
        for rgb, stamp in recording.frames(frame_rate, every_stamp):
            aspect = rgb.shape[1] / rgb.shape[0]
            stamps.append(stamp)
            yield fit_frame(rgb, image_size)[None]

    write_blocks(folder / "images.npy", fitted(), np.uint8)
    np.savez(folder / "times.npz", every_stamp=every_stamp, stamps=stamps, aspect=aspect)
