"""The one interface behind which every kind of recording is read."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import MAX_SECONDS


class Frame(NamedTuple):
    """One picture and its time."""

    rgb: NDArray[np.uint8]  # (height, width, 3), upright
    stamp: float  # seconds from the recording's first frame


class Recording(ABC):
    """One camera's view of one run."""

    name: str  # as the user knows it, such as "train/exo/anna.mp4"

    @property
    def episode(self) -> str | None:
        """The episode's name, if the recording is one camera of a data set."""
        return None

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


def hash_files(paths: Iterable[Path], *settings: object) -> str:
    """Hash the files' bytes, and the settings that choose frames from them."""
    digest = hashlib.sha256(repr(settings).encode())
    for path in paths:
        try:
            status = path.stat()
            digest.update(_hash_file(path.absolute(), status.st_size, status.st_ctime_ns))
        except OSError as error:
            raise Ae2Error(f"{path} cannot be read: {error.strerror}.") from error
    return digest.hexdigest()


@lru_cache(maxsize=256)
def _hash_file(path: Path, size: int, changed: int) -> bytes:
    """Remembered while the file is unchanged, since hundreds of episodes can share one."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.digest()
