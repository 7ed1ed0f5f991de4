"""The one interface behind which every kind of recording is read."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import MAX_SECONDS, MAX_SIDE


class Frame(NamedTuple):
    """One picture and its time."""

    rgb: NDArray[np.uint8]  # (height, width, 3), upright
    stamp: float  # seconds from the recording's first frame


class Recording(ABC):
    """One camera's view of one run."""

    name: str  # as the user knows it, such as "train/exo/anna.mp4"

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """Decode from the start. Raises `Ae2Error` rather than yield too few frames, or none."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Hash the content, for caches."""


def from_zero(frames: Iterable[Frame], source: object) -> Iterator[Frame]:
    """Count stamps from the first frame, and refuse a recording that is empty or too long."""
    first = None
    for rgb, stamp in frames:
        if first is None:
            first = stamp
        check_length(stamp - first, source)
        yield Frame(rgb, stamp - first)
    if first is None:
        raise Ae2Error(f"{source} has no frames.")


def check_length(seconds: float, source: object) -> None:
    """Refuse a clip that lasts too long to be one run of a task."""
    if seconds > MAX_SECONDS:
        raise Ae2Error(
            f"{source} lasts more than {MAX_SECONDS / 3600:g} hours; cut it into one clip a run."
        )


def check_size(width: int, height: int, source: object) -> None:
    """Refuse frames that no camera makes, before memory is spent on them."""
    if max(width, height) > MAX_SIDE:
        raise Ae2Error(f"{source} is {width} x {height} pixels; the limit is {MAX_SIDE} a side.")


def hash_files(paths: Iterable[Path], *settings: object) -> str:
    """Hash the files' bytes, and the settings that choose frames from them."""
    digest = hashlib.sha256(repr(settings).encode())
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
