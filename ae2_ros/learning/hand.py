"""Find the demonstrator's hand, with no detector: it is the far end of whatever moves."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from ae2_ros.encoder.frames import nearest_frames

SIDE = 96  # pixels, at which the hand is looked for
LAG = 0.2  # seconds
CHANGED = 16  # grey levels
GAP = 5  # pixels: an arm of one colour changes only along its edges
TIP = 6  # pixels: the hand is this much of the arm's far end
PAUSED = 0.2  # of the area that usually moves


def find_hand(images: NDArray[np.uint8], stamps: NDArray[np.float64]) -> NDArray[np.float64]:
    """The hand's x and y in each frame, as parts of the frame: (frames, 2).

    What differs from both an earlier and a later frame is moving now, so a drawer that was pulled
    out and left is not taken for the arm. While little moves, the hand stays about where it was.
    """
    small = [cv2.GaussianBlur(cv2.resize(i, (SIDE, SIDE)), (3, 3), 0) for i in images]
    frames = np.arange(len(small))
    earlier = np.minimum(nearest_frames(stamps, stamps - LAG), frames - 1).clip(min=0)
    later = np.maximum(nearest_frames(stamps, stamps + LAG), frames + 1).clip(max=frames[-1])
    arms = np.array(
        [
            _largest(_changed(image, small[before]) & _changed(image, small[after]))
            for image, before, after in zip(small, earlier, later, strict=True)
        ]
    )
    areas = arms.sum((1, 2))
    if not len(seen := np.flatnonzero(areas > PAUSED * np.quantile(areas, 0.8))):
        return np.full((len(images), 2), 0.5)

    points = np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), -1)
    on_border = (np.minimum(points, SIDE - 1 - points) < 2).any(-1)
    often = arms.mean(0) ** 2
    weights = often * on_border if (often * on_border).any() else often**2
    entry = np.average(points.reshape(-1, 2), 0, weights.ravel())
    reach = np.linalg.norm(points - entry, axis=-1)
    tips = [points[arm & (reach >= reach[arm].max() - TIP)].mean(0) for arm in arms[seen]]
    steady = median_filter(tips, (5, 1), mode="nearest")
    return (np.column_stack([np.interp(frames, seen, axis) for axis in steady.T]) + 0.5) / SIDE


def _changed(image: NDArray, other: NDArray) -> NDArray[np.bool_]:
    """The pixels that differ, once the camera's shake is taken out."""
    grey, other_grey = (cv2.cvtColor(own, cv2.COLOR_RGB2GRAY) for own in (image, other))
    if (corners := cv2.goodFeaturesToTrack(grey, 40, 0.02, 8)) is not None:
        moved, *_ = cv2.calcOpticalFlowPyrLK(
            grey, other_grey, corners, corners.copy(), winSize=(9, 9), maxLevel=1
        )
        shift = np.column_stack([np.eye(2), np.median(corners - moved, (0, 1))])
        other = cv2.warpAffine(other, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    return np.maximum.reduce(cv2.split(cv2.absdiff(image, other))) > CHANGED


def _largest(moving: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The largest moving region, and any that is over half its size."""
    joined = cv2.dilate(moving.astype(np.uint8), np.ones((GAP, GAP), np.uint8))
    _, regions, facts, _ = cv2.connectedComponentsWithStats(joined)
    sizes = np.append(0, facts[1:, cv2.CC_STAT_AREA])
    return moving & (sizes > sizes.max() / 2)[regions]
