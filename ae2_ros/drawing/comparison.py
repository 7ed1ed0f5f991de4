"""The live frame beside the matching demonstration frame, over a phase bar."""

import math

import numpy as np
from numpy.typing import NDArray

from ae2_ros.drawing.canvas import (
    BACKGROUND,
    FAINT_INK,
    INK,
    PANEL,
    Box,
    Colour,
    fill,
    paste,
    phase_colour,
    write,
)
from ae2_ros.task import Estimate, Model, State

WIDTH, HEIGHT = 848, 464

_LIVE = Box(16, 36, 400, 300)
_DEMONSTRATION = Box(432, 36, 400, 300)
_HEADLINE = Box(16, 348, 440, 44)
_FIGURES = Box(464, 348, 368, 44)
_BAR = Box(16, 408, 816, 36)
_WARNING: Colour = (255, 110, 100)


def side_by_side(rgb: NDArray[np.uint8], estimate: Estimate, model: Model) -> NDArray[np.uint8]:
    """Draw one estimate as an RGB picture of (HEIGHT, WIDTH, 3), whatever the frame's size."""
    canvas = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    fill(canvas, Box(0, 0, WIDTH, HEIGHT), BACKGROUND)
    _draw_panel(canvas, _LIVE, "robot", rgb)
    if estimate.phase:
        name, time = estimate.demonstration, estimate.demonstration_time
        title = f"demonstration at {time:.1f} s: {name.rpartition('/')[2]}"
        _draw_panel(canvas, _DEMONSTRATION, title, model.thumbnail(name, time))
    else:
        _draw_panel(canvas, _DEMONSTRATION, "demonstration", None)
    _draw_words(canvas, estimate)
    _draw_bar(canvas, estimate.progress, model)
    return canvas


def _draw_panel(
    canvas: NDArray[np.uint8], box: Box, title: str, rgb: NDArray[np.uint8] | None
) -> None:
    write(canvas, Box(box.x, box.y - 28, box.width, 24), title, FAINT_INK)
    fill(canvas, box, PANEL)
    if rgb is None:
        write(canvas, box, "no match", FAINT_INK, align=0.5)
    else:
        paste(canvas, box, rgb)


def _draw_words(canvas: NDArray[np.uint8], estimate: Estimate) -> None:
    if not estimate.phase:
        colour = _WARNING if estimate.state is State.LOST else FAINT_INK
        write(canvas, _HEADLINE, estimate.state.value, colour, scale=1.0)
        return
    if estimate.state is State.DONE:
        write(canvas, _HEADLINE, estimate.state.value, INK, scale=1.0)
    else:
        write(canvas, _HEADLINE, estimate.phase, phase_colour(estimate.step), scale=1.0)
    figures = f"progress {estimate.progress:.0%}"
    if not math.isnan(estimate.confidence):
        figures += f" | confidence {estimate.confidence:.0%}"
    write(canvas, _FIGURES, figures, scale=0.6, align=1.0)


def _draw_bar(canvas: NDArray[np.uint8], progress: float, model: Model) -> None:
    """One segment a step, as wide as its share, and bright as far as the robot has come."""
    shares = np.cumsum([0.0, *model.graph.shares])
    edges = (_BAR.x + np.rint(shares * _BAR.width).astype(int)).tolist()
    reached = _BAR.x if math.isnan(progress) else _BAR.x + round(progress * _BAR.width)
    for step, name in enumerate(model.graph.phases):
        segment = Box(edges[step], _BAR.y, max(1, edges[step + 1] - edges[step] - 2), _BAR.height)
        fill(canvas, segment, _shade(phase_colour(step), 0.2))
        if reached > segment.x:
            done = segment._replace(width=min(segment.width, reached - segment.x))
            fill(canvas, done, _shade(phase_colour(step), 0.65))
        write(canvas, segment, name, align=0.5)
    if not math.isnan(progress):
        for y in (_BAR.y - 7, _BAR.y + _BAR.height - 5):  # a marker that spares the names
            fill(canvas, Box(reached - 1, y, 3, 12), INK)


def _shade(colour: Colour, strength: float) -> Colour:
    red, green, blue = (
        round(dark + strength * (bright - dark))
        for bright, dark in zip(colour, BACKGROUND, strict=True)
    )
    return red, green, blue
