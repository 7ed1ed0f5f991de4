"""A demonstration as a wrist camera would see it: a square that follows the demonstrator's hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from ae2_ros.cache import digest
from ae2_ros.learning.frame_cache import CachedClip, cache_clips
from ae2_ros.recordings import Clip, Recording
from ae2_ros.recordings.recording import Stored

SIDE = 96  # pixels, at which the hand is looked for
BACKGROUND_FRAMES = 32
CHANGED, FOREGROUND = 12, 22  # grey levels: from the frame before, and from the background
LEAST_AREA = 8  # pixels
TIP = 4  # pixels: the hand is this much of the arm's far end


def with_close_ups(clips: Sequence[CachedClip], share: float, rate: float) -> list[CachedClip]:
    """The clips, with each exo clip cropped to `share` of its height. 0 leaves them whole."""
    outside = [clip for clip in clips if share and clip.clip.view == "exo"]
    if not outside:
        return list(clips)
    cropped = [Clip(_CloseUp(clip, share, rate), "exo", "train") for clip in outside]
    found = cache_clips(cropped, outside[0].all_images.shape[1], rate)
    folders = {clip: own.folder for clip, own in zip(outside, found, strict=True)}
    return [replace(clip, folder=folders[clip]) if clip in folders else clip for clip in clips]


def find_hand(images: NDArray[np.uint8]) -> NDArray[np.float64]:
    """The hand's x and y in each frame from a fixed camera, as parts of the frame: (frames, 2).

    The arm is the largest thing that is not background, and the hand its end that is furthest
    from where it enters the picture.
    """
    small = np.array([cv2.GaussianBlur(_shrunk(image), (3, 3), 0) for image in images])
    busy = _busy_frames(small)
    background = np.median(small[busy], 0).astype(np.uint8)
    arms = np.array([_largest_foreground(image, background) for image in small])
    points = np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), -1)
    on_border = (np.minimum(points, SIDE - 1 - points) < 2).any(-1)
    often = arms[busy].mean(0) ** 2
    weights = often * on_border if (often * on_border).any() else often**2 + 1e-9
    entry = np.average(points.reshape(-1, 2), 0, weights.ravel())
    distance = np.linalg.norm(points - entry, axis=-1)

    seen = np.flatnonzero(arms.sum((1, 2)) > LEAST_AREA)
    if not len(seen):
        return np.full((len(images), 2), 0.5)
    tips = np.array(
        [points[arm & (distance >= distance[arm].max() - TIP)].mean(0) for arm in arms[seen]]
    )
    filled = np.column_stack([np.interp(np.arange(len(images)), seen, axis) for axis in tips.T])
    return (median_filter(filled, (3, 1), mode="nearest") + 0.5) / SIDE


@dataclass(frozen=True)
class _CloseUp(Recording):
    """Cut from the recording's own frames, which are sharper than the cached ones."""

    whole: CachedClip
    share: float
    rate: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.whole.clip.recording.name)

    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        frames = self.whole.clip.recording.frames(self.rate)
        for (rgb, stamp), hand in zip(frames, find_hand(self.whole.all_images), strict=True):
            yield Stored(partial(self._crop, rgb, hand), stamp)

    def fingerprint(self) -> str:
        return digest("close-up", self.whole.folder.name, self.share)

    def _crop(self, rgb: NDArray[np.uint8], hand: NDArray) -> NDArray[np.uint8]:
        side = max(round(self.share * len(rgb)), 4)
        x, y = hand * rgb.shape[1::-1]
        crop = cv2.getRectSubPix(np.ascontiguousarray(rgb), (side, side), (x, y))
        size = max(side, self.whole.all_images.shape[1])
        return np.asarray(cv2.resize(crop, (size, size)), np.uint8)


def _shrunk(image: NDArray[np.uint8]) -> NDArray:
    return cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _busy_frames(small: NDArray) -> NDArray[np.intp]:
    """Frames spread evenly over the motion, so that an arm that waits is not background."""
    change = [0, *((cv2.absdiff(a, b).max(2) > CHANGED).mean() for a, b in pairwise(small))]
    total = np.cumsum(np.minimum(change, np.quantile(change, 0.7)) + 1e-6)
    return np.searchsorted(
        total, (np.arange(BACKGROUND_FRAMES) + 0.5) / BACKGROUND_FRAMES * total[-1]
    )


def _largest_foreground(image: NDArray, background: NDArray) -> NDArray[np.bool_]:
    differs = (cv2.absdiff(image, background).max(2) > FOREGROUND).astype(np.uint8)
    opened = cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    count, regions, sizes, _ = cv2.connectedComponentsWithStats(opened)
    return regions == (1 + sizes[1:, cv2.CC_STAT_AREA].argmax() if count > 1 else -1)
