"""Decode each recording once, at the model's size and rate, into the cache on disk."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

import numpy as np
from numpy.typing import NDArray

from ae2_ros.cache import cached, digest, write_blocks
from ae2_ros.encoder.frames import fit_frame
from ae2_ros.errors import Ae2Error
from ae2_ros.progress_bar import with_progress
from ae2_ros.recordings import Clip, Recording
from ae2_ros.recordings.selection import unreadable

MOST_DECODERS = 4
FORMAT = 2  # raise it when decoding or fitting changes what a frame looks like


@dataclass(frozen=True, eq=False)
class CachedClip:
    """The frames of a clip that show the task."""

    clip: Clip
    all_stamps: NDArray[np.float64]  # seconds from the recording's first frame
    aspect: float  # width / height before fitting
    folder: Path  # the cache entry, named after the recording's content and the settings
    rows: slice  # the entry's frames that are the task

    def __len__(self) -> int:
        return len(self.stamps)

    @property
    def stamps(self) -> NDArray[np.float64]:
        """One for each of `images`."""
        return self.all_stamps[self.rows]

    def thinned(self, most: int) -> "CachedClip":
        """The same clip with at most `most` frames, evenly spaced."""
        return replace(self, rows=slice(self.rows.start, self.rows.stop, -(-len(self) // most)))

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
    stop = Event()

    def entry(clip: Clip) -> Path | Ae2Error:
        try:
            return _entry(clip.recording, image_size, frame_rate, stop)
        except _Undecodable as error:
            return error

    # The decoders let go of the GIL, and no one of them fills the cores with small frames.
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_DECODERS))
    try:
        entries = list(with_progress(pool.map(entry, clips), "Decoding", len(clips)))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    pairs = list(zip(clips, entries, strict=True))
    if faults := [(clip.recording, error) for clip, error in pairs if isinstance(error, Ae2Error)]:
        raise unreadable(faults, len(clips))
    return [
        _in_task(clip, folder, frame_rate) for clip, folder in pairs if isinstance(folder, Path)
    ]


class _Undecodable(Ae2Error):
    """The recording's own fault, unlike a full disk."""


def _entry(recording: Recording, image_size: int, frame_rate: float, stop: Event) -> Path:
    key = digest(FORMAT, recording.fingerprint(), image_size, float(frame_rate))
    return cached("frames", key, lambda to: _decode(recording, image_size, frame_rate, to, stop))


def _in_task(clip: Clip, folder: Path, frame_rate: float) -> CachedClip:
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
    return CachedClip(clip, stamps, aspect, folder, rows)


def _decode(
    recording: Recording, image_size: int, frame_rate: float, folder: Path, stop: Event
) -> None:
    every_stamp: list[float] = []
    stamps, aspect = [], 1.0

    def fitted() -> Iterator[NDArray[np.uint8]]:
        nonlocal aspect
        for rgb, stamp in recording.frames(frame_rate, every_stamp):
            if stop.is_set():  # by Ctrl-C, or by another clip's error
                raise CancelledError
            aspect = rgb.shape[1] / rgb.shape[0]
            stamps.append(stamp)
            yield fit_frame(rgb, image_size)[None]

    try:
        write_blocks(folder / "images.npy", fitted(), np.uint8)
    except Ae2Error as error:
        raise _Undecodable(str(error)) from error
    np.savez(folder / "times.npz", every_stamp=every_stamp, stamps=stamps, aspect=aspect)
