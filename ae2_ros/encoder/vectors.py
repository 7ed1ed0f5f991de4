"""What the encoder makes of frames."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Embedded:
    """Frames as the encoder sees them."""

    stamps: NDArray[np.float64]  # (frames,) in seconds
    embeddings: NDArray[np.float32]  # (frames, dim), unit length: where in the task
    descriptors: NDArray[np.float32]  # (frames, size), unit length: what the scene looks like


def unit(vectors: NDArray) -> NDArray[np.float32]:
    """Scale the last axis to length 1."""
    lengths = np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)
