"""Tell a clip's work from its waiting, which says nothing of how long a phase takes."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.learning.frame_cache import CachedClip
from ae2_ros.task.appearance import motion
from ae2_ros.task.graph import frame_periods

SIDE = 16  # pixels; averaging down to this removes a camera's noise
STILL = 0.1  # of the clip's brisk motion
BRISK_QUANTILE = 0.95
KEPT_AT_ENDS = 0.5  # seconds of stillness before the first motion and after the last
KEPT_OF_PAUSES = 2.0  # seconds; a short pause, as for a grasp, is part of the task


@lru_cache(maxsize=1024)
def working_frames(clip: CachedClip) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The frames that are left when long stillness is cut short, and stamps that close the gaps."""
    small = [cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for image in clip.images]
    moved = motion(np.reshape(small, (len(clip), -1)).astype(np.float32), clip.stamps)
    moving = clip.stamps[moved > STILL * np.quantile(moved, BRISK_QUANTILE)]
    kept = np.ones(len(clip), bool)
    if len(moving) > 1:
        latest = moving[(np.searchsorted(moving, clip.stamps, side="right") - 1).clip(min=0)]
        within = np.abs(clip.stamps - clip.stamps.clip(moving[0], moving[-1])) <= KEPT_AT_ENDS
        kept = within & (clip.stamps - latest <= KEPT_OF_PAUSES)
    periods = frame_periods(clip.stamps)[kept]
    return np.flatnonzero(kept), np.cumsum(periods) - periods
