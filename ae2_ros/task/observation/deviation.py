"""How unlike the good runs a frame is, at the step that the robot is in, and where in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder.spec import GRID
from ae2_ros.task.places import Places
from ae2_ros.task.references import Reference

CELLS = GRID * GRID
EXAMPLES = 300  # frames of the good runs, for each step
OVERLAP = 0.3  # of the steps before and after count as a step's examples too
NEIGHBOURS = 8
DRIFT_FLOOR = 1.0


class Examples:
    """Frames of the robot's good runs, by step, with each cell's channels weighed against drift."""

    def __init__(self, places: Places, runs: Sequence[Reference], drifts: NDArray) -> None:
        size = runs[0].seen.descriptors.shape[1]
        cells = drifts[:, -size:].reshape(-1, size // CELLS)
        variances, directions = np.linalg.eigh(cells.T @ cells)
        whitening = directions / np.sqrt(variances / (variances.mean() + 1e-12) + DRIFT_FLOOR)
        self._whitening = whitening.astype(np.float32)
        owners = np.repeat(np.arange(len(runs)), [len(run.steps) for run in runs])
        frames = np.concatenate([np.arange(len(run.steps)) for run in runs])
        steps, parts = (np.concatenate([getattr(r, f) for r in runs]) for f in ("steps", "parts"))
        self.owners, self._cells, self._norms = [], [], []
        for step in range(len(places.graph.phases)):
            wanted = steps == step
            for before, after in places.step_joins:
                wanted |= (after == step) & (steps == before) & (parts > 1 - OVERLAP)
                is_next = before == step or (before, step) in places.step_joins  # or beside it
                wanted |= is_next & (steps == after) & (parts < OVERLAP)
            rows = np.flatnonzero(wanted if wanted.any() else steps >= 0)
            rows = rows[np.unique(np.linspace(0, len(rows) - 1, EXAMPLES).astype(int))]
            chosen = np.array([runs[owners[row]].seen.descriptors[frames[row]] for row in rows])
            self.owners.append(owners[rows])
            self._cells.append(np.ascontiguousarray(self._weighed(chosen).transpose(0, 2, 1)))
            self._norms.append(np.square(self._cells[-1]).sum(1))

    def distances(self, descriptors: NDArray, step: int, without: int = -1) -> NDArray[np.float32]:
        """(frames, cells): the log of each cell's least distance to the frame's nearest examples.

        Those of run number `without` are left out.
        """
        cells = self._weighed(descriptors)
        gaps = self._norms[step][:, None] - 2 * cells @ self._cells[step]  # (cells, frames, n)
        if without >= 0:
            gaps[..., self.owners[step] == without] = 1e3
        count = min(NEIGHBOURS, gaps.shape[2])
        nearest = gaps.sum(0).argpartition(count - 1)[:, :count]
        least = gaps[:, np.arange(len(nearest))[:, None], nearest].min(2) + (cells * cells).sum(2)
        return np.log(np.maximum(least.T, 0) + 1e-4)

    def _weighed(self, descriptors: NDArray) -> NDArray[np.float32]:
        cells = descriptors.astype(np.float32, copy=False).reshape(len(descriptors), CELLS, -1)
        return cells.transpose(1, 0, 2) @ self._whitening


@dataclass(frozen=True, eq=False)
class Usual:
    """The `distances` of left-out good runs, each (steps, cells)."""

    means: NDArray[np.float32]
    spreads: NDArray[np.float32]
