"""Put pictures, rectangles and text on an RGB array."""

from typing import NamedTuple

import cv2
import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

Colour = tuple[int, int, int]

BACKGROUND: Colour = (22, 25, 31)
PANEL: Colour = (36, 40, 49)
INK: Colour = (240, 242, 246)
FAINT_INK: Colour = (150, 157, 170)

_PALETTE: tuple[Colour, ...] = (  # after Okabe and Ito: distinct to colour-blind readers too
    (86, 180, 233),
    (230, 159, 0),
    (0, 178, 130),
    (204, 121, 167),
    (240, 228, 66),
    (228, 110, 40),
    (110, 140, 240),
)
_FONT = cv2.FONT_HERSHEY_DUPLEX


class Box(NamedTuple):
    """A rectangle, in pixels from the top left."""

    x: int
    y: int
    width: int
    height: int


def phase_colour(step: int) -> Colour:
    """The colour of a task's step, the same in every picture."""
    return _PALETTE[step % len(_PALETTE)]


def fill(canvas: NDArray[np.uint8], box: Box, colour: Colour) -> None:
    """Paint `box` in one colour."""
    cv2.rectangle(canvas, tuple(box), colour, cv2.FILLED)


def outline(canvas: NDArray[np.uint8], box: Box, colour: Colour, thickness: int = 2) -> None:
    """Draw the edge of `box`."""
    cv2.rectangle(canvas, tuple(box), colour, thickness)


def paste(canvas: NDArray[np.uint8], box: Box, rgb: NDArray[np.uint8]) -> Box:
    """Show the whole of `rgb` in the middle of `box`, as large as fits, and give its place."""
    scale = min(box.width / rgb.shape[1], box.height / rgb.shape[0])
    height, width = (max(1, round(side * scale)) for side in rgb.shape[:2])
    x, y = box.x + (box.width - width) // 2, box.y + (box.height - height) // 2
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    canvas[y : y + height, x : x + width] = cv2.resize(
        rgb, (width, height), interpolation=interpolation
    )
    return Box(x, y, width, height)


def fits(text: str, width: int, scale: float) -> bool:
    """Whether `write` has room for the whole of `text` in `width` pixels."""
    return cv2.getTextSize(_letters(text), _FONT, scale, 1)[0][0] <= width


def write(
    canvas: NDArray[np.uint8],
    box: Box,
    text: str,
    colour: Colour = INK,
    scale: float = 0.5,
    align: float = 0.0,
) -> None:
    """Write one line that stays inside `box`; `align` is 0 for left, 0.5 centred, 1 right."""
    letters = _letters(text)[: box.width]
    shortened = (f"{letters[:length]}.." for length in range(len(letters) - 1, 0, -1))
    for line in (letters, *shortened):
        (width, height), _ = cv2.getTextSize(line, _FONT, scale, 1)
        if width <= box.width:
            origin = box.x + round((box.width - width) * align), box.y + (box.height + height) // 2
            cv2.putText(canvas, line, origin, _FONT, scale, colour, 1, cv2.LINE_AA)
            return


def _letters(text: str) -> str:
    """OpenCV's fonts hold only ASCII, so other scripts are transliterated."""
    return " ".join(anyascii(text).split())
