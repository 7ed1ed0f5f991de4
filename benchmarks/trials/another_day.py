"""Changes to a run's pictures that leave the task as it is. They move with the camera."""

import inspect
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.recordings import Clip, Frame

from .edited import Edited

Picture = NDArray[np.float32]  # (height, width, 3), from 0 to 255


def dim(rgb: Picture, rng: np.random.Generator) -> Picture:
    return 0.6 * rgb


def warm(rgb: Picture, rng: np.random.Generator) -> Picture:
    return rgb * np.float32([1.15, 1, 0.75])


def shadow(rgb: Picture, rng: np.random.Generator) -> Picture:
    """Half the light, on the left third, with a soft and slanted edge."""
    y, x = np.ix_(*(np.linspace(0, 1, side) for side in rgb.shape[:2]))
    return rgb * np.interp(x + 0.3 * y, (0.43, 0.53), (0.5, 1))[..., None]


def noise(rgb: Picture, rng: np.random.Generator) -> Picture:
    """10 grey levels at the encoder's 128 pixels a side. Shrinking averages noise away."""
    levels = 10 * max(np.sqrt(rgb.shape[0] * rgb.shape[1]) / 128, 1)
    return rgb + levels * rng.standard_normal(rgb.shape, np.float32)


def soft_focus(rgb: Picture, rng: np.random.Generator) -> Picture:
    return cv2.GaussianBlur(rgb, (0, 0), 0.007 * rgb.shape[1])


def nudged(rgb: Picture, rng: np.random.Generator) -> Picture:
    """A camera that sees 70 degrees, turned by 5: as much in pan as in tilt and in roll."""
    height, width = rgb.shape[:2]
    focal = width / 2 / np.tan(np.radians(35))
    camera = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
    turn, _ = cv2.Rodrigues(np.full(3, np.radians(5) / np.sqrt(3)))
    warp = camera @ turn @ np.linalg.inv(camera)
    return cv2.warpPerspective(rgb, warp, (width, height), borderMode=cv2.BORDER_REFLECT)


def cable(rgb: Picture, rng: np.random.Generator) -> Picture:
    """A black cable that hangs through the top right corner."""
    height, width = rgb.shape[:2]
    axes, thickness = (round(0.25 * width), round(0.35 * height)), round(0.03 * width)
    return cv2.ellipse(rgb, (width, 0), axes, 0, 0, 360, (15, 15, 18), thickness)


def clutter(rgb: Picture, rng: np.random.Generator) -> Picture:
    """Three coloured boxes near the edges, each a tenth of the picture wide and high."""
    size = np.array(rgb.shape[1::-1])
    for corner, colour in (
        ((0.03, 0.2), (200, 60, 160)),
        ((0.1, 0.82), (40, 170, 190)),
        ((0.86, 0.6), (235, 150, 30)),
    ):
        start, stop = ((size * np.add(corner, side)).astype(int).tolist() for side in (0, 0.1))
        cv2.rectangle(rgb, start, stop, colour, cv2.FILLED)
    return rgb


CHANGES = {
    change.__name__.replace("_", " "): change
    for change in (dim, warm, shadow, noise, soft_focus, nudged, cable, clutter)
}


def changed(clip: Clip, name: str) -> Clip:
    """The same run with one of CHANGES on every frame."""

    def edit(frames: Iterator[Frame]) -> Iterator[Frame]:
        rng = np.random.default_rng(0)
        for rgb, stamp in frames:
            yield Frame(as_bytes(CHANGES[name](rgb.astype(np.float32), rng)), stamp)

    return replace(clip, recording=Edited(clip.recording, inspect.getsource(CHANGES[name]), edit))


def as_bytes(picture: NDArray[np.floating]) -> NDArray[np.uint8]:
    return picture.round().clip(0, 255).astype(np.uint8)
