"""The live frame beside the matching demonstration frame, over a bar of steps."""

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
    fits,
    outline,
    paste,
    phase_colour,
    write,
)
from ae2_ros.drawing.step_bar import draw_steps
from ae2_ros.errors import Ae2Error
from ae2_ros.task import Estimate, Fault, Model, State, StepGraph

WIDTH, HEIGHT = 848, 464

_LIVE = Box(16, 36, 400, 300)
_DEMONSTRATION = Box(432, 36, 400, 300)
_HEADLINE = Box(16, 348, 490, 44)
_PLACE, _FIGURES = Box(514, 346, 318, 24), Box(514, 370, 318, 24)
_BAR = Box(16, 408, 816, 36)
_WARNING: Colour = (255, 110, 100)
_FAULTS: dict[str, str] = {
    Fault.DEVIATION: "a step did not look right",
    Fault.SKIPPED: "a step was left out",
    Fault.ABANDONED: "steps were left undone",
    Fault.STALLED: "standing still for too long",
}


def side_by_side(rgb: NDArray[np.uint8], estimate: Estimate, model: Model) -> NDArray[np.uint8]:
    """Draw one estimate as an RGB picture of (HEIGHT, WIDTH, 3), whatever the frame's size."""
    if estimate.phase_names not in ((), model.graph.phases):
        raise Ae2Error("The estimate is of a model with other steps.")
    canvas = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    fill(canvas, Box(0, 0, WIDTH, HEIGHT), BACKGROUND)
    live = _draw_panel(canvas, _LIVE, "robot", rgb)
    if estimate.phase:
        name, time = estimate.demonstration, estimate.demonstration_time
        title = f"demonstration at {time:.1f} s: {name.rpartition('/')[2]}"
        _draw_panel(canvas, _DEMONSTRATION, title, model.thumbnail(name, time))
    else:
        _draw_panel(canvas, _DEMONSTRATION, "demonstration", None)
    if estimate.fault:
        _draw_fault(canvas, estimate, live)
    _draw_words(canvas, estimate, model.graph)
    draw_steps(canvas, _BAR, estimate, model.graph)
    return canvas


def _draw_panel(
    canvas: NDArray[np.uint8], box: Box, title: str, rgb: NDArray[np.uint8] | None
) -> Box:
    """Give the part of `box` that the picture covers."""
    write(canvas, _title_of(box), title, FAINT_INK)
    fill(canvas, box, PANEL)
    if rgb is None:
        write(canvas, box, "no match", FAINT_INK, align=0.5)
        return box
    return paste(canvas, box, rgb)


def _title_of(panel: Box) -> Box:
    return Box(panel.x, panel.y - 28, panel.width, 28)


def _draw_fault(canvas: NDArray[np.uint8], estimate: Estimate, live: Box) -> None:
    banner = _title_of(_LIVE)
    fill(canvas, banner, _WARNING)
    outline(canvas, _LIVE, _WARNING)
    text = f"FAULT {estimate.fault}: {_FAULTS[estimate.fault]}"
    write(canvas, banner, text, BACKGROUND, align=0.5)
    if estimate.fault_region:
        corners = np.reshape(estimate.fault_region, (2, 2)) * (live.width, live.height)
        x1, y1, x2, y2 = np.rint(corners).astype(int).ravel().tolist()
        region = Box(live.x + x1, live.y + y1, x2 - x1, y2 - y1)
        outline(canvas, region, INK, thickness=5)  # for scenes that are red themselves
        outline(canvas, region, _WARNING)


def _draw_words(canvas: NDArray[np.uint8], estimate: Estimate, graph: StepGraph) -> None:
    if not estimate.phase:
        colour = _WARNING if estimate.state is State.LOST else FAINT_INK
        write(canvas, _HEADLINE, estimate.state.value, colour, scale=1.0)
        return
    if estimate.state is State.DONE:
        write(canvas, _HEADLINE, estimate.state.value, INK, scale=1.0)
    else:
        scale = 1.0 if fits(estimate.phase, _HEADLINE.width, 1.0) else 0.7
        write(canvas, _HEADLINE, estimate.phase, phase_colour(estimate.step), scale)
    place = f"step {estimate.step + 1} of {len(graph.phases)}"
    if estimate.repetition >= 0 and graph.loop_of(estimate.step):
        place += f" | turn {estimate.repetition + 1}"
    write(canvas, _PLACE, place, scale=0.6, align=1.0)
    figures = f"progress {estimate.progress:.0%}"
    if not math.isnan(estimate.confidence):
        figures += f" | confidence {estimate.confidence:.0%}"
    write(canvas, _FIGURES, figures, FAINT_INK, align=1.0)
