"""The task as a bar of steps, with the robot's place in it."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ae2_ros.drawing.canvas import (
    BACKGROUND,
    FAINT_INK,
    INK,
    Box,
    Colour,
    fill,
    fits,
    phase_colour,
    write,
)
from ae2_ros.task import Estimate, StepGraph

_LEAST_WIDTH = 22  # pixels of a step, for its number
_AHEAD, _PERHAPS, _DONE = 0.2, 0.4, 0.65  # how bright a step is


def draw_steps(canvas: NDArray[np.uint8], bar: Box, estimate: Estimate, graph: StepGraph) -> None:
    """One segment a step, bright as far as the robot has come, with a bracket under each loop."""
    segments = _segments(bar, graph.shares)
    for step, segment in enumerate(segments):
        fill(canvas, segment, _shade(phase_colour(step), _brightness(step, estimate.step, graph)))
    if estimate.phase:
        segment = segments[estimate.step]
        part = 0.0 if math.isnan(estimate.phase_progress) else estimate.phase_progress
        done = segment._replace(width=round(part * segment.width))
        fill(canvas, done, _shade(phase_colour(estimate.step), _DONE))
        for y in (bar.y - 7, bar.y + bar.height - 5):  # a marker that spares the names
            fill(canvas, Box(done.x + done.width - 1, y, 3, 12), INK)
    for step, (segment, name) in enumerate(zip(segments, graph.phases, strict=True)):
        for text, scale in ((name, 0.5), (name, 0.4), (str(step + 1), 0.4)):
            if fits(text, segment.width, scale):
                write(canvas, segment, text, scale=scale, align=0.5)
                break
    for first, last in graph.loops:
        left, right = segments[first].x, segments[last].x + segments[last].width
        top = bar.y + bar.height + 4
        fill(canvas, Box(left, top + 5, right - left, 2), FAINT_INK)
        for x in (left, right - 2):
            fill(canvas, Box(x, top, 2, 5), FAINT_INK)


def _segments(bar: Box, shares: tuple[float, ...]) -> list[Box]:
    """Each has the least width, and its share of what remains."""
    least = min(_LEAST_WIDTH, bar.width / len(shares))
    widths = least + np.array(shares) * (bar.width - least * len(shares))
    edges = np.rint(bar.x + np.cumsum([0.0, *widths])).astype(int).tolist()
    return [bar._replace(x=left, width=max(1, right - left - 2)) for left, right in pairwise(edges)]


def _brightness(step: int, present: int, graph: StepGraph) -> float:
    """One estimate does not tell whether an optional or an unordered step has been done."""
    if (step, present) in graph.unordered or (present, step) in graph.unordered:
        return _PERHAPS
    if step >= present:
        return _AHEAD
    return _PERHAPS if step in graph.optional else _DONE


def _shade(colour: Colour, strength: float) -> Colour:
    red, green, blue = (
        round(dark + strength * (bright - dark))
        for bright, dark in zip(colour, BACKGROUND, strict=True)
    )
    return red, green, blue
