"""One picture on which to check a task's boxes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.drawing.canvas import BACKGROUND, Box, phase_colour, write
from ae2_ros.evaluation.warping import spread
from ae2_ros.recordings import Boxes, Recording

COLUMNS = 6
MOST_CLIPS = 16
TILE = Box(0, 0, 256, 192)
LINE = 22  # pixels


def draw_sheet(clips: Sequence[tuple[Recording, Boxes]], names: Sequence[str]) -> NDArray[np.uint8]:
    """A row of detected frames for each of up to 16 clips, under a key to the slots' `names`."""
    shown = [clips[index] for index in spread(len(clips), MOST_CLIPS)]
    row_height = LINE + TILE.height
    sheet = np.full((LINE + len(shown) * row_height, COLUMNS * TILE.width, 3), BACKGROUND, np.uint8)
    for slot, name in enumerate(names):
        write(sheet, Box(4 + slot * 380, 0, 370, LINE), name, phase_colour(slot))
    for row, (recording, boxes) in enumerate(shown):
        top = LINE + row * row_height
        write(sheet, Box(4, top, sheet.shape[1] - 8, LINE), recording.name)
        wanted = dict.fromkeys(boxes.stamps[spread(len(boxes.stamps), COLUMNS)])
        tiles = {s: _tile(rgb, boxes.at([s])) for rgb, s in recording.frames() if s in wanted}
        strip = np.hstack(list(tiles.values()))
        sheet[top + LINE : top + row_height, : strip.shape[1]] = strip
    return sheet


def _tile(rgb: NDArray[np.uint8], boxes: Boxes) -> NDArray[np.uint8]:
    size = np.array([TILE.width, TILE.height])
    tile = np.asarray(cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    for slot in np.flatnonzero(boxes.scores[0]).tolist():
        low, high = (boxes.corners[0, slot].reshape(2, 2) * (size - 1)).astype(int).tolist()
        cv2.rectangle(tile, low, high, phase_colour(slot), 2)
        label = Box(low[0] + 4, low[1] + 2, 44, 16)
        write(tile, label, f"{boxes.scores[0, slot]:.2f}", phase_colour(slot), scale=0.45)
    return tile
