"""What the encoder makes of frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

GLANCE = 16


@dataclass(frozen=True, eq=False)
class Embedded:
    """Frames as the encoder sees them."""

    stamps: NDArray[np.float64]  # (frames,) in seconds
    embeddings: NDArray[np.float32]  # (frames, dim), unit length: where in the task
    descriptors: NDArray[np.float32]  # (frames, size), unit length: what the scene looks like
    glances: NDArray[np.uint8]  # (frames, GLANCE, GLANCE, 3): shows motion, and hardly noise

    def take(self, rows: NDArray | slice, stamps: NDArray | None = None) -> "Embedded":
        """Some of the frames, at their own times or at `stamps`."""
        stamps = self.stamps[rows] if stamps is None else stamps
        return Embedded(stamps, self.embeddings[rows], self.descriptors[rows], self.glances[rows])

    @staticmethod
    def joined(parts: Sequence["Embedded"]) -> "Embedded":
        """The frames of `parts`, one after another."""
        return Embedded(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


def glance(images: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Average (frames, size, size, 3) fitted frames down to GLANCE pixels a side."""
    side = (GLANCE, GLANCE)
    return np.array([cv2.resize(i, side, interpolation=cv2.INTER_AREA) for i in images], np.uint8)


def unit(vectors: NDArray) -> NDArray[np.float32]:
    """Scale the last axis to length 1."""
    lengths = np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)
