"""Detect on a sample of a recording's frames."""

import math

import numpy as np

from ae2_ros.learning.detection.detector import Detector
from ae2_ros.learning.detection.slots import fill_slots
from ae2_ros.recordings import Boxes, Recording


def detect_boxes(recording: Recording, detector: Detector, every: float, hands: int) -> Boxes:
    """Find boxes in the first frame of each span of `every` seconds.

    Each slot's scores are scaled so that its best in the clip is 1: a detector's own scale
    differs a hundredfold between things, and would silence the ones that it knows least.
    """
    stamps, found = [], []
    latest_span = -1
    for rgb, stamp in recording.frames():
        span = math.floor(stamp / every + 1e-6)
        if span > latest_span:
            latest_span = span
            stamps.append(stamp)
            found.append(fill_slots(*detector.propose(rgb), hands))
    corners, scores = map(np.stack, zip(*found, strict=True))
    return Boxes(np.array(stamps), corners, scores / scores.max(axis=0).clip(min=1e-12))
