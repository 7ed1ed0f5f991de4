"""Embedded clips with known progress, which live frames are aligned against."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.tracking.timeline import Timeline


@dataclass(frozen=True, eq=False)
class Reference:
    """A demonstration, or one of the robot's training runs, which has no thumbnails."""

    name: str
    view: str  # "ego" or "exo"
    stamps: NDArray[np.float64]  # (frames,)
    progress: NDArray[np.float64]  # (frames,)
    embeddings: NDArray[np.float32]  # (frames, dim), unit length
    thumbnails: Sequence[NDArray[np.uint8]] = ()  # one JPEG a frame

    @property
    def is_demonstration(self) -> bool:
        """Whether estimates may name and show this clip."""
        return len(self.thumbnails) > 0

    def thumbnail(self, time: float) -> NDArray[np.uint8]:
        """The RGB frame nearest to `time` seconds."""
        jpeg = self.thumbnails[int(np.abs(self.stamps - time).argmin())]
        return np.ascontiguousarray(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[..., ::-1])


def encode_thumbnail(image: NDArray[np.uint8], aspect: float) -> NDArray[np.uint8]:
    """Give a fitted RGB frame its own width / height back, as a JPEG."""
    side = len(image)
    size = (round(side * max(aspect, 1)), round(side / min(aspect, 1)))
    bgr = cv2.resize(image[..., ::-1], size, interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]).ravel()


def unit(vectors: NDArray) -> NDArray[np.float32]:
    """Scale the last axis to length 1."""
    lengths = np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)


class ReferenceIndex:
    """One prototype a bin, so that scoring a frame costs the same for any number of clips."""

    def __init__(self, references: Sequence[Reference], timeline: Timeline) -> None:
        centres = timeline.bin_progress
        # (clips, bins): each clip's frame nearest to each bin
        nearest = [np.abs(r.progress[:, None] - centres).argmin(0) for r in references]
        by_view: dict[str, list[NDArray]] = {}
        for reference, frames in zip(references, nearest, strict=True):
            sums = reference.embeddings[frames].copy()
            np.add.at(sums, timeline.bin_of(reference.progress), reference.embeddings)
            by_view.setdefault(reference.view, []).append(unit(sums))
        # Each view has one vote, however many clips it brings.
        self.prototypes = unit(np.sum([unit(np.sum(v, 0)) for v in by_view.values()], 0))

        self._shown = [reference for reference in references if reference.is_demonstration]
        frames_shown = [f for r, f in zip(references, nearest, strict=True) if r.is_demonstration]
        self._candidates = np.zeros((len(centres), len(self._shown), self.prototypes.shape[1]))
        for column, (reference, frames) in enumerate(zip(self._shown, frames_shown, strict=True)):
            self._candidates[:, column] = reference.embeddings[frames]

    def likeness(self, embedding: NDArray[np.float32], bin_index: int) -> NDArray[np.float64]:
        """How much each demonstration looks like `embedding` at one place: (demonstrations,)."""
        return self._candidates[bin_index] @ embedding

    def moment(self, demonstration: int, progress: float) -> tuple[str, float]:
        """A demonstration's name, and the time at which it reaches `progress`."""
        reference = self._shown[demonstration]
        return reference.name, float(
            reference.stamps[np.abs(reference.progress - progress).argmin()]
        )
