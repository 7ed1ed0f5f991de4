"""How frames reach the encoder. Training and tracking both go through here."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error


def fit_frame(rgb: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    """Stretch a (height, width, 3) frame to (size, size, 3), cropping nothing away."""
    if not isinstance(rgb, np.ndarray):  # None, say, from a camera that gave no frame
        raise Ae2Error(f"A frame must be a NumPy array, not {type(rgb).__name__}.")
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
        raise Ae2Error(
            f"A frame must be uint8 RGB of shape (height, width, 3), not {rgb.dtype} {rgb.shape}."
        )
    fitted: NDArray = rgb
    # Area averaging is several times faster at exactly half size than at any other ratio.
    while min(fitted.shape[:2]) >= 2 * size:
        half = (fitted.shape[1] // 2, fitted.shape[0] // 2)
        fitted = cv2.resize(fitted, half, interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(fitted, (size, size), interpolation=cv2.INTER_AREA), np.uint8)


def context_indices(stamps: NDArray[np.float64], seconds: Sequence[float]) -> NDArray[np.int64]:
    """For each frame, the frame nearest to each of `seconds` before it: (frames, len(seconds)).

    `stamps` rise. The answer is never a later frame, and near the start it is the first one.
    """
    # The nudge settles ties, which a steady frame rate makes common, whatever the rounding.
    return nearest_frames(stamps, stamps[:, None] - np.asarray(seconds, np.float64) - 1e-4)


def nearest_frames(stamps: NDArray[np.float64], times: NDArray) -> NDArray[np.int64]:
    """For each of `times`, the index of the nearest of `stamps`, which rise."""
    return np.searchsorted((stamps[1:] + stamps[:-1]) / 2, times).astype(np.int64)
