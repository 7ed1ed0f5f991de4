"""Each boundary as the demonstration's frame, beside the frames at which robot runs cross it."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from ae2_ros.drawing.canvas import BACKGROUND, FAINT_INK, INK, Box, Colour, paste, write
from ae2_ros.task import Model
from ae2_ros.task.graph import stretches
from ae2_ros.task.model import Boundary
from ae2_ros.task.references import Reference

WIDTH, HEIGHT, GAP, LINE = 224, 168, 12, 24
ROW = HEIGHT + 2 * LINE + GAP
RUNS = 3
MOST_ROWS = 250  # JPEG's limit
UNSURE: Colour = (255, 190, 80)


def draw_boundaries(model: Model, path: Path) -> None:
    """Write a row for each boundary. A task of one step has none, and gets no picture."""
    boundaries, names = model.check.boundaries[:MOST_ROWS], (*model.graph.phases, "the end")
    if not boundaries:
        return
    pictured = [reference for reference in model.references if reference.thumbnails]
    shown = sorted(pictured, key=lambda clip: (not clip.labels, clip.view != "exo"))
    canvas = np.empty((len(boundaries) * ROW + GAP, (1 + RUNS) * (WIDTH + GAP) + GAP, 3), np.uint8)
    canvas[:] = BACKGROUND
    for row, boundary in enumerate(boundaries):
        top, crossing = GAP + row * ROW, {c: _crossing(c, boundary, model) for c in pictured}
        title = f"{names[boundary.before]} > {names[boundary.after]}"
        title += "   (unsure)" if boundary.unsure else ""
        write(
            canvas, Box(GAP, top, canvas.shape[1], LINE), title, UNSURE if boundary.unsure else INK
        )
        first = [clip for clip in shown if crossing[clip] is not None][:1]
        runs = [
            c for c in pictured if c.view == "ego" and c not in first and crossing[c] is not None
        ]
        for column, clip in enumerate([*first, *runs[:RUNS]]):
            left, time = GAP + column * (WIDTH + GAP), crossing[clip] or 0.0
            paste(canvas, Box(left, top + LINE, WIDTH, HEIGHT), clip.thumbnail(time))
            caption = f"{time:.1f} s  {clip.view}  {clip.name.rpartition('/')[2]}"
            write(canvas, Box(left, top + LINE + HEIGHT, WIDTH, LINE), caption, FAINT_INK, 0.42)
    Image.fromarray(canvas).save(path, quality=85)


def _crossing(clip: Reference, boundary: Boundary, model: Model) -> float | None:
    after = boundary.after if boundary.after < len(model.graph.phases) else -1
    for (one, _), (other, frames) in pairwise(stretches(clip.steps)):
        if (one, other) == (boundary.before, after):
            return float(clip.stamps[frames.start])
    return None
