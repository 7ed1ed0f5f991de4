"""Choose two hands and two objects from a detector's proposals.

Detectors score a gripper as low as 0.03, so proposals are ranked and never thresholded.
"""

import numpy as np
from numpy.typing import NDArray

from ae2_ros.recordings.boxes import SLOTS

FIRST_OBJECT = 2  # the slots before it are hands
LARGEST_AREA = 0.8  # of the frame; a larger box is the scene
REACH = 0.25  # of the frame's side; an object this far from a hand counts 1/e as much
SAME_HAND = 0.3  # a second hand shares less of its area, or of the first's, than this
SAME_OBJECT = 0.7  # intersection over union from which two boxes are one thing


def fill_slots(
    corners: NDArray[np.floating], scores: NDArray[np.floating], hands: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Give (4, 4) corners and (4,) scores from proposals (boxes, 4) and (boxes, 1 + objects).

    Column 0 of `scores` is for a hand. Hands go from left to right, objects in their order.
    """
    areas = _area(corners[:, :2], corners[:, 2:])
    usable = (areas > 0) & (areas < LARGEST_AREA)
    chosen: list[int] = []
    candidates = usable.copy()
    while len(chosen) < hands and candidates.any():
        chosen.append(int(np.where(candidates, scores[:, 0], -1).argmax()))
        smaller = np.minimum(areas, areas[chosen[-1]])
        candidates &= _shared_area(corners, corners[chosen[-1]]) < SAME_HAND * smaller
    slots = dict(enumerate(sorted(chosen, key=lambda box: corners[box, [0, 2]].sum())))

    nearness = np.exp(-_gap(corners, corners[chosen]) / REACH) if chosen else 1.0
    for thing in range(1, scores.shape[1]):
        for taken in slots.values():
            shared = _shared_area(corners, corners[taken])
            usable &= shared < SAME_OBJECT * (areas + areas[taken] - shared)
        if usable.any():
            rank = np.where(usable, scores[:, thing] * nearness, -1)
            slots[FIRST_OBJECT + thing - 1] = int(rank.argmax())

    slot_corners, slot_scores = np.zeros((SLOTS, 4), np.float32), np.zeros(SLOTS, np.float32)
    for slot, box in slots.items():
        slot_corners[slot] = corners[box]
        slot_scores[slot] = scores[box, max(0, slot - FIRST_OBJECT + 1)]
    return slot_corners, slot_scores


def _area(low: NDArray[np.floating], high: NDArray[np.floating]) -> NDArray[np.floating]:
    return (high - low).clip(min=0).prod(axis=-1)


def _shared_area(boxes: NDArray[np.floating], box: NDArray[np.floating]) -> NDArray[np.floating]:
    return _area(np.maximum(boxes[:, :2], box[:2]), np.minimum(boxes[:, 2:], box[2:]))


def _gap(boxes: NDArray[np.floating], hands: NDArray[np.floating]) -> NDArray[np.floating]:
    """The distance from each box's edge to the nearest hand's; 0 where they touch."""
    apart = np.maximum(boxes[:, None, :2] - hands[:, 2:], hands[:, :2] - boxes[:, None, 2:])
    return np.linalg.norm(apart.clip(min=0), axis=-1).min(axis=1)
