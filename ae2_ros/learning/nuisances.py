"""Frames as another day might show them, and frames that show nothing."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

CHANCE = 0.25  # of each change, beside the one that a frame is sure to get
SKIN = (1.0, 0.6, 0.5)
FINGERS = 40  # blurred pictures of one on the lens


def on_another_day(image: NDArray[np.uint8], rng: Generator) -> NDArray[np.uint8]:
    """A fitted frame with changes that say nothing of the task."""
    changed: NDArray = image.astype(np.float32)
    certain = rng.integers(len(_CHANGES))
    for index, change in enumerate(_CHANGES):
        if index == certain or rng.random() < CHANCE:
            changed = change(changed, rng).astype(np.float32)
    return changed.clip(0, 255).astype(np.uint8)


def blank_frames(size: int) -> list[NDArray[np.uint8]]:
    """Covered lenses and static: dark to bright, flat, shaded or blotchy, clean to noisy."""
    rng = np.random.default_rng(0)
    shading = np.linspace(0.5, 1, size)[:, None, None] * SKIN
    plain = [
        rng.normal(level * tint, noise, (size, size, 3))
        for level in (0, 20, 128, 255)
        for noise in (0, 1, 4, 16, 64)
        for tint in (np.ones(3), shading)
    ]
    blotches = (rng.uniform(0.2, 1, (*rng.integers(2, 5, 2), 1)) for _ in range(FINGERS))
    fingers = [
        cv2.resize(
            own * rng.uniform(0.4, 1, 3) * SKIN * 220, (size, size), None, 0, 0, cv2.INTER_CUBIC
        )
        + rng.normal(0, rng.uniform(0, 2), (size, size, 3))
        for own in blotches
    ]
    return [frame.clip(0, 255).astype(np.uint8) for frame in (*plain, *fingers)]


def _nudge(image: NDArray, rng: Generator) -> NDArray:
    side = len(image)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(-7, 7), rng.uniform(0.97, 1.1))
    moved = turn + np.outer(rng.uniform(-0.05, 0.05, 2) * side, (0, 0, 1))
    return cv2.warpAffine(image, moved, (side, side), borderMode=cv2.BORDER_REPLICATE)


def _clutter(image: NDArray, rng: Generator) -> NDArray:
    """A cable or a small thing, away from the middle."""
    side = len(image)
    corner = rng.integers(0, 2, 2) * side
    ends = np.abs(corner - np.diag(rng.uniform(0.1, 0.5, 2)) * side)
    colour = rng.uniform(0, rng.choice([60, 255]), 3).tolist()
    if rng.random() < 0.5:
        start, end = ends.astype(int).tolist()
        return cv2.line(image, start, end, colour, max(round(side * rng.uniform(0.01, 0.05)), 1))
    half = rng.uniform(0.03, 0.08, 2) * side
    start, end = (ends.mean(0) + np.array([-half, half])).astype(int).tolist()
    return cv2.rectangle(image, start, end, colour, cv2.FILLED)


def _shadow(image: NDArray, rng: Generator) -> NDArray:
    along, angle = np.linspace(-1, 1, len(image)), rng.uniform(0, 2 * np.pi)
    across = along[:, None] * np.sin(angle) + along * np.cos(angle) + rng.uniform(-0.6, 0.6)
    shade = (0.5 + across / rng.uniform(0.05, 0.6)).clip(0, 1)
    return image * (1 - rng.uniform(0.2, 0.55) * shade)[..., None]


def _light(image: NDArray, rng: Generator) -> NDArray:
    warmth = rng.uniform(-0.2, 0.25)
    return image * rng.uniform(0.5, 1.25) * np.array([1 + warmth, 1, 1 - warmth])


def _blur(image: NDArray, rng: Generator) -> NDArray:
    return cv2.GaussianBlur(image, (0, 0), len(image) * rng.uniform(0.003, 0.012))


def _noise(image: NDArray, rng: Generator) -> NDArray:
    return image + rng.normal(0, rng.uniform(2, 12), image.shape)


_CHANGES: tuple[Callable[[NDArray, Generator], NDArray], ...] = (
    _nudge,
    _clutter,
    _shadow,
    _light,
    _blur,
    _noise,
)
