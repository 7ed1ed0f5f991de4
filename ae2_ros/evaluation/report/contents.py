"""What the report's pictures are drawn from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.recordings import Clip


@dataclass(frozen=True, eq=False)
class ShownClip:
    """The frames of a clip that are part of the task."""

    clip: Clip
    stamps: NDArray[np.float64]  # (frames,)
    embeddings: NDArray[np.float32]  # (frames, dim), unit length
    steps: NDArray[np.int64]  # (frames,); -1 without labels

    @property
    def name(self) -> str:
        return self.clip.recording.name


@dataclass(frozen=True, eq=False)
class ProgressCurves:
    """One run's progress, frame by frame; NaN where there is none."""

    name: str
    stamps: NDArray[np.float64]
    truth: NDArray[np.float64]
    tracker: NDArray[np.float64]
    clock: NDArray[np.float64]
