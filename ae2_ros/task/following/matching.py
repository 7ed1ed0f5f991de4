"""The demonstration that looks most like the robot's run, and the moment of it to show."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.graph import stretches
from ae2_ros.task.places import Places
from ae2_ros.task.references import Reference

LACKING = -1.0  # the likeness of a demonstration that leaves the step out


class Demonstrations:
    """Summed up by look, so that a frame costs little for any number of them."""

    def __init__(self, shown: Sequence[Reference], places: Places) -> None:
        self._shown = shown
        self._visits: list[dict[int, list[slice]]] = [{} for _ in shown]
        size = shown[0].embeddings.shape[1]
        self._candidates = np.zeros((len(places.look_step), len(shown), size), np.float32)
        self._lacking = np.full(self._candidates.shape[:2], LACKING, np.float32)
        for index, clip in enumerate(shown):
            for step, frames in stretches(clip.steps):
                self._visits[index].setdefault(step, []).append(frames)
            for step, (frames, *_) in self._visits[index].items():
                looks = places.look_step == step
                rows = np.abs(clip.parts[frames, None] - places.look_part[looks]).argmin(0)
                self._candidates[looks, index] = clip.embeddings[frames][rows]
                self._lacking[looks, index] = 0

    def __len__(self) -> int:
        return len(self._shown)

    def likeness(self, embedding: NDArray[np.float32], look: int) -> NDArray[np.float32]:
        """How much each demonstration looks like `embedding` at one place: (demonstrations,)."""
        return self._candidates[look] @ embedding + self._lacking[look]

    def moment(self, index: int, step: int, turn: int, part: float) -> tuple[str, float]:
        """A demonstration's name, and the time at which it is this far into a turn of a step."""
        clip, visits = self._shown[index], self._visits[index]
        turns = visits.get(step) or visits[min(visits, key=lambda other: abs(other - step))]
        frames = turns[min(turn, len(turns) - 1)]
        return clip.name, float(clip.stamps[frames][np.abs(clip.parts[frames] - part).argmin()])
