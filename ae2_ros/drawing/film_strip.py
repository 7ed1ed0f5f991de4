"""Draw clips as film strips over their labelled phases, so that a wrong label shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.drawing.canvas import (
    BACKGROUND,
    FAINT_INK,
    PANEL,
    Box,
    fill,
    paste,
    phase_colour,
    write,
)
from ae2_ros.recordings import Clip

PICTURES = 12
_CELL = Box(0, 0, 128, 96)
_MARGIN, _LINE = 12, 20
_WIDTH = PICTURES * _CELL.width
_ROW_HEIGHT = _CELL.height + 3 * _LINE + _MARGIN


@dataclass(frozen=True, eq=False)
class Strip:
    """What one pass through a clip found."""

    clip: Clip
    stamps: NDArray[np.float64]  # of every frame
    size: tuple[int, int]  # width, height
    pictures: dict[float, NDArray[np.uint8]]  # a few small ones, by stamp

    @property
    def rate(self) -> float:
        """Mean frames a second; 0 for a single frame."""
        return (len(self.stamps) - 1) / (float(self.stamps[-1]) or 1.0)

    @property
    def seconds(self) -> float:
        """The clip's length, with the time for which its last frame shows."""
        return len(self.stamps) / (self.rate or 1.0)


def read_strip(clip: Clip) -> Strip:
    """Decode every frame, as training will, keeping a bounded number of small pictures."""
    stamps: list[float] = []
    pictures, stride = {}, 1
    for rgb, stamp in clip.recording.frames():
        if len(stamps) % stride == 0:
            pictures[stamp] = np.full((_CELL.height, _CELL.width, 3), BACKGROUND, np.uint8)
            thin = max(1, min(rgb.shape[:2]) // (3 * _CELL.width))
            paste(pictures[stamp], _CELL._replace(width=_CELL.width - 2), rgb[::thin, ::thin])
            if len(pictures) > 8 * PICTURES:
                pictures, stride = dict(list(pictures.items())[::2]), stride * 2
        stamps.append(stamp)
    return Strip(clip, np.array(stamps), (rgb.shape[1], rgb.shape[0]), pictures)


def draw_strips(strips: Sequence[Strip], phases: Sequence[str]) -> NDArray[np.uint8]:
    """Give one RGB sheet with a row for each clip. Each row spans its clip's whole length."""
    shape = (len(strips) * _ROW_HEIGHT + _MARGIN, _WIDTH + 2 * _MARGIN, 3)
    sheet = np.full(shape, BACKGROUND, np.uint8)
    for row, strip in enumerate(strips):
        top = _MARGIN + row * _ROW_HEIGHT
        clip = strip.clip
        title = Box(_MARGIN, top, _WIDTH, _LINE)
        write(sheet, title._replace(width=_WIDTH - 240), clip.recording.name)
        facts = f"{clip.split} {clip.view}, {strip.seconds:.1f} s"
        write(sheet, title, facts, FAINT_INK, align=1.0)
        _draw_pictures(sheet, strip, top + _LINE)
        _draw_phases(sheet, strip, phases, top + _LINE + _CELL.height + _LINE)
    return sheet


def _draw_pictures(sheet: NDArray[np.uint8], strip: Strip, top: int) -> None:
    labels, kept = strip.clip.labels, np.array(list(strip.pictures))
    for column in range(PICTURES):
        middle = (column + 0.5) / PICTURES * strip.seconds
        stamp = float(kept[np.abs(kept - middle).argmin()])
        step = int(labels.step_at(stamp)) if labels else None
        cell = _CELL._replace(x=_MARGIN + column * _CELL.width, y=top)
        paste(sheet, cell, strip.pictures[stamp] // (3 if step == -1 else 1))
        colour = FAINT_INK if step is None or step < 0 else phase_colour(step)
        caption = cell._replace(y=top + cell.height, height=_LINE)
        write(sheet, caption, f"{stamp:.1f} s", colour, scale=0.4, align=0.5)


def _draw_phases(sheet: NDArray[np.uint8], strip: Strip, phases: Sequence[str], top: int) -> None:
    bar = Box(_MARGIN, top, _WIDTH, _LINE)
    fill(sheet, bar, PANEL)
    labels = strip.clip.labels
    if labels is None:
        write(sheet, bar, "no labels", FAINT_INK, scale=0.45, align=0.5)
        return
    times = np.array([*labels.starts, strip.seconds if labels.end is None else labels.end])
    edges = (_MARGIN + _WIDTH * np.minimum(times / strip.seconds, 1)).astype(int).tolist()
    for row, (step, start) in enumerate(zip(labels.steps, labels.starts, strict=True)):
        span = bar._replace(x=edges[row], width=max(edges[row + 1] - edges[row] - 1, 1))
        fill(sheet, span, phase_colour(step))
        text = span._replace(x=span.x + 4, width=max(span.width - 8, 0))
        write(sheet, text, f"{phases[step]}, from {start:.1f} s", BACKGROUND, scale=0.45)
