"""A demonstration as a wrist camera would see it: a square that follows the demonstrator's hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.cache import digest
from ae2_ros.learning.frame_cache import CachedClip, cache_clips
from ae2_ros.learning.hand import find_hand
from ae2_ros.recordings import Clip, Recording
from ae2_ros.recordings.recording import Stored


def with_close_ups(clips: Sequence[CachedClip], share: float, rate: float) -> list[CachedClip]:
    """The clips, with each exo clip cropped to `share` of its height. 0 leaves them whole."""
    outside = [clip for clip in clips if share and clip.clip.view == "exo"]
    if not outside:
        return list(clips)
    cropped = [Clip(_CloseUp(clip, share, rate), "exo", "train") for clip in outside]
    found = cache_clips(cropped, outside[0].all_images.shape[1], rate)
    folders = {clip: own.folder for clip, own in zip(outside, found, strict=True)}
    return [replace(clip, folder=folders[clip]) if clip in folders else clip for clip in clips]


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
        hands = find_hand(self.whole.all_images, self.whole.all_stamps)
        for (rgb, stamp), hand in zip(frames, hands, strict=True):
            yield Stored(partial(self._crop, rgb, hand), stamp)

    def fingerprint(self) -> str:
        return digest("around the hand", self.whole.folder.name, self.share)

    def _crop(self, rgb: NDArray[np.uint8], hand: NDArray) -> NDArray[np.uint8]:
        side = max(round(self.share * len(rgb)), 4)
        x, y = hand * rgb.shape[1::-1]
        crop = cv2.getRectSubPix(np.ascontiguousarray(rgb), (side, side), (x, y))
        size = max(side, self.whole.all_images.shape[1])
        return np.asarray(cv2.resize(crop, (size, size)), np.uint8)
