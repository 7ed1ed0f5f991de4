"""Boxes around hands and objects, and the file that keeps them."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.output_files import BOXES, writing

BOXES_FILE = "boxes.npz"
SLOTS = 4  # hand, hand, object, object


@dataclass(frozen=True)
class Boxes:
    """Two hands and two objects, on some or all of a clip's frames."""

    stamps: NDArray[np.floating]  # (frames,), rising
    corners: NDArray[np.floating]  # (frames, 4, 4): x1, y1, x2, y2 as fractions of the frame
    scores: NDArray[np.floating]  # (frames, 4); 0 where the slot is empty

    def at(self, stamps: ArrayLike) -> "Boxes":
        """Give each stamp the boxes that are nearest in time."""
        wanted = np.asarray(stamps, dtype=np.float64)
        nearest = np.searchsorted((self.stamps[:-1] + self.stamps[1:]) / 2, wanted)
        return Boxes(wanted, self.corners[nearest], self.scores[nearest])


def write_boxes(path: Path, boxes: Mapping[str, Boxes]) -> None:
    """Store each clip's boxes under its `Recording.name`."""
    arrays = {}
    for name, clip in boxes.items():
        arrays[f"{name}/stamps"] = np.asarray(clip.stamps, np.float64)
        arrays[f"{name}/corners"] = np.asarray(clip.corners, np.float32)
        arrays[f"{name}/scores"] = np.asarray(clip.scores, np.float32)
    with writing(path, BOXES) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def read_boxes(path: Path) -> dict[str, Boxes]:
    """Read what `write_boxes` stored."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            boxes = {
                name: Boxes(
                    archive[f"{name}/stamps"].astype(np.float64),
                    archive[f"{name}/corners"].astype(np.float32),
                    archive[f"{name}/scores"].astype(np.float32),
                )
                for name in dict.fromkeys(key.rpartition("/")[0] for key in archive.files)
            }
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise Ae2Error(f"{path} cannot be read as a boxes file: {error}.") from error
    for name, clip in boxes.items():
        check_boxes(clip, f"{path}: the boxes of {name}")
    return boxes


def check_boxes(boxes: Boxes, subject: str) -> None:
    """Refuse boxes that would mislead training; `subject` names them in the message."""
    count = boxes.stamps.size
    shapes = (boxes.stamps.shape, boxes.corners.shape, boxes.scores.shape)
    if not count or shapes != ((count,), (count, SLOTS, 4), (count, SLOTS)):
        raise Ae2Error(f"{subject} have shapes {shapes}, not (n,), (n, 4, 4) and (n, 4).")
    if not all(np.isfinite(array).all() for array in (boxes.stamps, boxes.corners, boxes.scores)):
        raise Ae2Error(f"{subject} hold NaN or infinity.")
    if (np.diff(boxes.stamps) < 0).any():
        raise Ae2Error(f"{subject} are not in order of time.")
    if np.abs(boxes.corners).max() > 2:  # a box may reach over the edge
        raise Ae2Error(f"{subject} look like pixels; give them as fractions of the frame.")
