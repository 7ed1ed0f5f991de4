"""A pinhole camera that draws shaded boxes on a chequered table."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

SIZE = 128  # pixels a side
NEAREST = 0.01  # metres; a face that comes nearer is not drawn
SQUARE = 0.08  # the side of the table's squares
WOOD = np.array([[(168, 140, 102), (153, 125, 89)], [(153, 125, 89), (168, 140, 102)]], np.uint8)
TEXELS = 16  # to a square
TABLE = WOOD.repeat(TEXELS, 0).repeat(TEXELS, 1)
SHADES = (0.7, 0.85, 1.0)  # of the faces that look along x, y and z
_LOOP = np.array([(1, -1, -1), (1, 1, -1), (1, 1, 1), (1, -1, 1)])
FACES = np.stack([np.roll(_LOOP, axis, axis=1) for axis in range(3)])  # (axes, corners, xyz)
NOISE = np.random.default_rng(0).integers(5, size=(SIZE + 97, SIZE, 3), dtype=np.uint8)


class Box(NamedTuple):
    centre: ArrayLike
    half: ArrayLike  # of each side
    colour: tuple[int, int, int]


def picture(
    boxes: Iterable[Box], eye: NDArray, target: NDArray, degrees: float, frame: int
) -> NDArray[np.uint8]:
    """Draw the boxes in their order, so later ones hide earlier ones. The view must look down.

    `frame` chooses the sensor's noise.
    """
    ahead = (target - eye) / np.linalg.norm(target - eye)
    right = np.array([ahead[1], -ahead[0], 0]) / np.hypot(*ahead[:2])
    focal = SIZE / 2 / np.tan(np.radians(degrees) / 2)
    lens = np.array([(focal, 0, SIZE / 2), (0, focal, SIZE / 2), (0, 0, 1)])
    to_pixels = lens @ np.stack([right, np.cross(ahead, right), ahead])

    texel = SQUARE / TEXELS
    on_table = to_pixels @ np.column_stack([(texel, 0, 0), (0, texel, 0), -eye])
    image = cv2.warpPerspective(TABLE, on_table, (SIZE, SIZE), borderMode=cv2.BORDER_WRAP)
    for centre, half, colour in boxes:
        towards = eye - centre
        seen = (FACES * np.copysign(half, towards) - towards) @ to_pixels.T
        for axis in np.flatnonzero((np.abs(towards) > half) & (seen[..., 2].min(1) > NEAREST)):
            corners = (16 * seen[axis, :, :2] / seen[axis, :, 2:]).astype(np.int32)
            cv2.fillConvexPoly(image, corners, [c * SHADES[axis] for c in colour], cv2.LINE_AA, 4)
    return image + NOISE[frame % (len(NOISE) - SIZE) :][:SIZE]
