"""A folder of numbered images."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import DEFAULT_RATE, MAX_SECONDS
from ae2_ros.recordings.names import child
from ae2_ros.recordings.recording import Recording, Stored, check_length, hash_files
from ae2_ros.recordings.sources.image_names import read_numbering
from ae2_ros.recordings.sources.pictures import picture_rgb

RATE_FILE = "fps.txt"
_NUMBERED = re.compile(r".*[0-9].*\.(jpe?g|png)", re.IGNORECASE | re.DOTALL)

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


def is_numbered_image(path: Path) -> bool:
    """Tell by its name."""
    return bool(_NUMBERED.fullmatch(path.name))


def image_folder(folder: Path, images: Sequence[Path], name: str) -> ImageFolder:
    """Make a recording of a folder's numbered images, of which there are two or more."""
    order, values, is_time = read_numbering(folder, [path.name for path in images])
    stamps = np.round(values, 9) if is_time else values / _rate(folder)
    if not is_time and stamps[-1] > MAX_SECONDS:
        raise Ae2Error(
            f"The numbers of the images in {folder} rise by {np.median(np.diff(values)):.0f}. If "
            f"they are times, put their counts a second in {RATE_FILE}: 1e9 for nanoseconds."
        )
    check_length(stamps[-1], folder)
    return ImageFolder(name, tuple(images[place] for place in order), tuple(stamps.tolist()))


def _rate(folder: Path) -> float:
    path = child(folder, RATE_FILE)
    if path is None:
        logger.warning("%s has no %s; taking %g images a second.", folder, RATE_FILE, DEFAULT_RATE)
        return DEFAULT_RATE
    try:
        rate = float(path.read_text(encoding="utf-8-sig").replace(",", "."))
    except ValueError:
        rate = 0.0
    if not 0 < rate <= 1e9:
        raise Ae2Error(f"{path} must hold one number, the images a second, such as 30.")
    return rate
