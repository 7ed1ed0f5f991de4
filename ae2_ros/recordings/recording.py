"""The one interface behind which every kind of recording is read."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import MAX_SECONDS

_EARLY = 0.25  # of a period: a frame this early still counts, so jitter at the rate drops none


class Frame(NamedTuple):
    """One picture and its time."""

    rgb: NDArray[np.uint8]  # (height, width, 3), upright
    stamp: float  # seconds from the recording's first frame


class Stored(NamedTuple):
    """A frame whose pixels are worked out only if they are asked for, before the next is read."""

    rgb: Callable[[], NDArray[np.uint8] | None]  # None: a bad frame, which is left out
    stamp: float  # seconds, on any clock that rises


class Recording(ABC):
    """One camera's view of one run."""

    name: str  # as the user knows it, such as "train/exo/anna.mp4"

    @property
    def episode(self) -> str | None:
        """The episode's name, if the recording is one camera of a data set."""
        return None

    def check(self) -> None:  # noqa: B027
        """Raise `Ae2Error` for a fault that shows without decoding."""

    def frames(
        self, rate: float | None = None, every_stamp: list[float] | None = None
    ) -> Iterator[Frame]:
        """Decode from the start. Raises `Ae2Error` rather than yield too few frames, or none.

        With a `rate`, at most that many frames a second are yielded, and the others cost little.
        The stamps of all, yielded or not, are added to `every_stamp`.
        """
        first, last_period = None, -math.inf
        for convert, stamp in self.stored(rate):
            seconds = 0.0 if first is None else stamp - first
            check_length(seconds, self.name)
            period = _period(seconds, rate) if rate else math.inf
            wanted = not rate or period > last_period
            rgb = convert() if wanted else None
            if every_stamp is not None and (rgb is not None or not wanted):
                every_stamp.append(seconds)
            if rgb is not None:
                first, last_period = stamp if first is None else first, period
                yield Frame(rgb, seconds)
        if first is None:
            raise Ae2Error(f"{self.name} has no frames.")

    @abstractmethod
    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        """Go through every frame, in order of time. Those that `rate` leaves out need no pixels."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Hash the content, for caches."""


@dataclass(frozen=True)
class Unreadable(Recording):
    """Something that is meant as a recording, and says why it is none when it is used."""

    name: str
    cause: str

    def check(self) -> NoReturn:
        raise Ae2Error(self.cause)

    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        self.check()

    def fingerprint(self) -> str:
        self.check()


class FileState(NamedTuple):
    """What is remembered of a file is good while this stays the same."""

    path: Path
    size: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> "FileState":
        try:
            status = path.stat()
        except OSError as error:
            raise Ae2Error(f"{path} cannot be read: {error.strerror}.") from error
        return cls(path.absolute(), status.st_size, status.st_ctime_ns)


def kept_at(stamps: NDArray[np.float64], rate: float | None) -> NDArray[np.bool_]:
    """Which frames with these stamps `Recording.frames` yields at `rate`."""
    if not rate:
        return np.ones(len(stamps), bool)
    return np.diff(_period(stamps, rate), prepend=-1) > 0


def _period(seconds: Any, rate: float) -> Any:
    return (seconds * rate + _EARLY) // 1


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
            digest.update(_hash_file(FileState.of(path)))
        except OSError as error:
            raise Ae2Error(f"{path} cannot be read: {error.strerror}.") from error
    return digest.hexdigest()


@lru_cache(maxsize=256)
def _hash_file(state: FileState) -> bytes:
    """Remembered while the file is unchanged, since hundreds of episodes can share one."""
    digest = hashlib.sha256()
    with state.path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.digest()
