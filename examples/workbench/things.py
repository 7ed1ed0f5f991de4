"""What lies on the bench."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]
Triple = Sequence[float] | Vector

UP = np.array([0, 0, 1.0])
RED, AMBER, GREEN, UNLIT = (1, 0.15, 0.1), (1, 0.7, 0.1), (0.1, 0.9, 0.2), (0.6, 0.6, 0.6)


@dataclass
class Shape:
    """A solid. A box's size is its half sides; a cylinder's, its radius and half height."""

    kind: Literal["box", "cylinder", "sphere"]
    size: Triple
    colour: Triple
    offset: Triple = (0, 0, 0)


class Thing:
    """Shapes that move together."""

    def __init__(self, at: ArrayLike, *shapes: Shape) -> None:
        self.at: Vector = np.array(at, float)
        self.shapes = list(shapes)

    def take_in(self, other: "Thing") -> None:
        """Make `other` a part of this, where it now lies."""
        shift = other.at - self.at
        self.shapes[:0] = [replace(shape, offset=shift + shape.offset) for shape in other.shapes]
        other.shapes = []


def box(size: Triple, colour: Triple, offset: Triple = (0, 0, 0)) -> Shape:
    return Shape("box", size, colour, offset)


def cylinder(radius: float, half: float, colour: Triple, offset: Triple = (0, 0, 0)) -> Shape:
    return Shape("cylinder", (radius, half, 0), colour, offset)


def sphere(radius: float, colour: Triple, offset: Triple = (0, 0, 0)) -> Shape:
    return Shape("sphere", (radius,) * 3, colour, offset)


def switch(colour: Triple = (0.15, 0.15, 0.2)) -> list[Shape]:
    """A base and, last, its button, which is also a lamp."""
    return [box((0.04, 0.035, 0.012), colour), cylinder(0.018, 0.008, UNLIT, (0, 0, 0.018))]


def tray(x: float, y: float, z: float, colour: Triple) -> list[Shape]:
    """An open box with these half sides."""
    return [
        box((x, y, 0.002), 0.6 * np.array(colour), (0, 0, 0.003 - z)),
        *(box((0.003, y, z), colour, (side * x, 0, 0)) for side in (-1, 1)),
        *(box((x, 0.003, z), colour, (0, side * y, 0)) for side in (-1, 1)),
    ]
