"""Whether a part of the picture belongs to another moment of the task than this one.

An empty gripper is usual in a run, but not while it carries. A shadow or a cable is unusual at
every moment alike, and so is not odd.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder.spec import GRID
from ae2_ros.task.places import Places
from ae2_ros.task.references import Reference

CELLS = GRID * GRID
MOST_OF_A_STEP, MOST_IN_ALL, OF_ANY_MOMENT = 240, 4000, 320  # frames of the good runs
NEAR = 0.4  # of a step: frames this near to a moment show it, also in the step before or after
SHADE_WEIGHT = 0.15  # of brightness, beside hue
WORST_CELLS = 2
MOST_ODD = 4.0  # so that one look raises no fault
SMOOTHING = 0.3  # of a usual step
LONGEST_SMOOTHING, HABIT = 1.6, 30.0  # seconds


class _Frames(NamedTuple):
    cells: NDArray[np.float32]  # (cells, frames, channels)
    norms: NDArray[np.float32]  # (cells, frames), squared
    runs: NDArray[np.intp]
    parts: NDArray[np.float64]

    def take(self, rows: NDArray | slice) -> "_Frames":
        return _Frames(self.cells[:, rows], self.norms[:, rows], self.runs[rows], self.parts[rows])

    def nearest(self, cells: NDArray, without: int) -> NDArray[np.float32]:
        """Each cell's least squared distance to these frames, less its own squared length."""
        gaps = self.norms - 2 * (self.cells @ cells[..., None])[..., 0]
        return gaps.min(1, initial=np.inf, where=self.runs != without)


class Moments:
    """Frames of the good runs, cell by cell, as the network's features and as colours.

    Squared distances of these two kinds are divided by their `scales`, and added.
    """

    def __init__(
        self, places: Places, runs: Sequence[Reference], drifts: NDArray, scales: Sequence[float]
    ) -> None:
        size = runs[0].seen.descriptors.shape[1]
        drifting = drifts[:, -size:].reshape(-1, size // CELLS)
        variances, directions = np.linalg.eigh(drifting.T @ drifting)
        whitening = directions / np.sqrt(variances / (variances.mean() + 1e-12) + 1)
        self._whitening = (whitening / math.sqrt(scales[0])).astype(np.float32)
        self._colour_weight, self._joins = 1 / math.sqrt(scales[1]), places.step_joins

        count, self._waits = len(places.graph.phases), places.graph.waits
        owners = np.repeat(np.arange(len(runs)), [len(run.steps) for run in runs])
        frames = np.concatenate([np.arange(len(run.steps)) for run in runs])
        steps, parts = (np.concatenate([getattr(r, f) for r in runs]) for f in ("steps", "parts"))

        def some(rows: NDArray, most: int) -> _Frames:
            rows = rows[:: max(-(-len(rows) // most), 1)]
            rows = rows[parts[rows].argsort()]
            descriptors, glances = (
                np.array([getattr(runs[owners[row]].seen, name)[frames[row]] for row in rows])
                for name in ("descriptors", "glances")
            )
            cells = np.ascontiguousarray(self._cells(descriptors, glances).swapaxes(0, 1))
            return _Frames(cells, np.square(cells).sum(2), owners[rows], parts[rows])

        most = min(MOST_OF_A_STEP, MOST_IN_ALL // count)
        shown = {step: np.flatnonzero(steps == step) for step in range(count)}
        self._by_step = {step: some(rows, most) for step, rows in shown.items() if len(rows)}
        self._any = some(np.flatnonzero(steps >= 0), OF_ANY_MOMENT)

    def distances(
        self, descriptor: NDArray, glance: NDArray, step: int, part: float, without: int = -1
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each cell's least squared distance to the frames of this moment, and to any at all.

        Those of run number `without` are left out. If none shows the moment, the two are equal.
        """
        cells = self._cells(descriptor[None], glance[None])[0]
        found = [frames.nearest(cells, without) for frames in self._around(step, part)]
        here = np.min([np.full(CELLS, np.inf, np.float32), *found], 0)
        anywhere = np.minimum(self._any.nearest(cells, without), here)
        own = np.square(cells).sum(1)
        return (np.where(here < np.inf, here, anywhere) + own).clip(0), (anywhere + own).clip(0)

    def _around(self, step: int, part: float) -> list[_Frames]:
        """At a fork, the branches that begin beside this step are near too.

        A wait may end at any time, so what follows it is always near.
        """
        to_end = 0.0 if step in self._waits else 1 - part
        earlier = [before for before, after in self._joins if after == step and part < NEAR]
        centres = [(step, part), *((before, part + 1) for before in earlier)]
        centres += [(after, 0.0) for before, after in self._joins if before in earlier]
        centres += [(after, -to_end) for before, after in self._joins if before == step]
        return [
            frames.take(slice(*frames.parts.searchsorted([centre - NEAR, centre + NEAR])))
            for other, centre in centres
            if centre > -NEAR and (other != step or centre)
            if (frames := self._by_step.get(other))
        ]

    def _cells(self, descriptors: NDArray, glances: NDArray) -> NDArray[np.float32]:
        """(frames, cells, channels). Colours are taken apart from the strength of the light."""
        rgb = glances.astype(np.float32) + 8  # near black, a hue is only noise
        light = rgb.sum(3, keepdims=True)
        shade = SHADE_WEIGHT * np.log(light / light.mean((1, 2), keepdims=True))
        side = glances.shape[1] // GRID
        pixels = np.concatenate([rgb / light, shade], 3).reshape(-1, GRID, side, GRID, side * 4)
        colours = self._colour_weight * pixels.swapaxes(2, 3).reshape(len(rgb), CELLS, -1)
        features = descriptors.astype(np.float32).reshape(len(rgb), CELLS, -1) @ self._whitening
        return np.concatenate([features, colours], 2)


class Oddness:
    """For one run: log((1 + distance to this moment) / (1 + distance to any)), smoothed in time.

    What a cell shows on average, as after the camera was nudged, comes to be expected.
    """

    def __init__(self, places: Places) -> None:
        self._smoothing = min(SMOOTHING * places.usual_step, LONGEST_SMOOTHING)
        self._habit, self._recent = np.zeros(CELLS), np.zeros(CELLS)
        self._watched = places.usual_step

    def update(self, here: NDArray, anywhere: NDArray, elapsed: float) -> float:
        """The oddness of the oddest few cells."""
        odd = np.minimum(np.log1p(here) - np.log1p(anywhere), MOST_ODD)
        self._watched = min(self._watched + elapsed, HABIT)
        self._habit += elapsed / self._watched * (odd - self._habit)
        self._recent -= math.expm1(-elapsed / self._smoothing) * (odd - self._habit - self._recent)
        return float(np.sort(self._recent)[-WORST_CELLS:].mean())

    def region(self) -> tuple[float, ...]:
        """x1, y1, x2, y2 of the oddest cells, as parts of the frame."""
        rows, columns = np.divmod(np.flatnonzero(self._recent >= 0.75 * self._recent.max()), GRID)
        corners = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        return tuple(float(corner) / GRID for corner in corners)
