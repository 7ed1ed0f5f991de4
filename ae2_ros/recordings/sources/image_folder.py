"""A folder of numbered images."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.names import child
from ae2_ros.recordings.recording import Recording, Stored, check_length, hash_files
from ae2_ros.recordings.sources.pictures import picture_rgb

DEFAULT_RATE = 30.0
RATE_FILE = "fps.txt"
_NUMBERED = re.compile(r"(.*?)(\d{10}\.\d+|\d+)(\D*)\.(?:jpe?g|png)", re.IGNORECASE)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImageFolder(Recording):
    """JPEG or PNG files, one a frame."""

    name: str
    files: tuple[Path, ...]
    stamps: tuple[float, ...]

    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        for path, stamp in zip(self.files, self.stamps, strict=True):
            yield Stored(partial(_read, path), stamp)

    def fingerprint(self) -> str:
        return hash_files(self.files, self.stamps)


def _read(path: Path) -> NDArray[np.uint8]:
    try:
        return picture_rgb(path.read_bytes(), path)
    except OSError as error:
        raise Ae2Error(f"{path} cannot be read: {error.strerror}.") from error


def image_folder(folder: Path, entries: Sequence[Path], name: str) -> ImageFolder | None:
    """Make a recording of the numbered images among `entries`, if there are two or more."""
    matches = [(match, path) for path in entries if (match := _NUMBERED.fullmatch(path.name))]
    if len(matches) < 2:
        return None
    matches.sort(key=lambda pair: Decimal(pair[0][2]))
    for (one, _), (other, _) in pairwise(matches):
        if one.group(1, 3) != other.group(1, 3) or Decimal(one[2]) == Decimal(other[2]):
            raise Ae2Error(
                f"{folder} mixes two series of images, as in {one[0]} and {other[0]}; "
                "give each its own folder."
            )
    numbers = [Decimal(match[2]) for match, _ in matches]
    per_second = _unix_time_unit(numbers[0]) or _rate(folder)
    stamps = tuple(float(number - numbers[0]) / per_second for number in numbers)
    check_length(stamps[-1], folder)
    return ImageFolder(name, tuple(path for _, path in matches), stamps)


def _unix_time_unit(number: Decimal) -> float | None:
    """Counts a second, if the number is a time since 2001 in s, ms, us or ns."""
    return next((unit for unit in (1, 1e3, 1e6, 1e9) if 1e9 <= float(number) / unit < 4e9), None)


def _rate(folder: Path) -> float:
    path = child(folder, RATE_FILE)
    if path is None:
        logger.warning("%s has no %s; taking %g images a second.", folder, RATE_FILE, DEFAULT_RATE)
        return DEFAULT_RATE
    try:
        rate = float(path.read_text(encoding="utf-8-sig").replace(",", "."))
    except ValueError:
        rate = 0.0
    if not 0 < rate <= 10_000:
        raise Ae2Error(f"{path} must hold one number, the images a second, such as 30.")
    return rate
