"""Where the robot really was during a run, and what a method said."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ae2_ros.recordings import Labels
from ae2_ros.task import Estimate, State, StepGraph

SETBACK = 0.1  # a fall in true progress larger than this
EARLIEST_DONE = 0.85  # of true progress
LABEL_SLACK = 1.0  # seconds by which a time that someone wrote down may be late


@dataclass(frozen=True, eq=False)
class Truth:
    """One run, frame by frame, from its first label on."""

    phases: tuple[str, ...]
    stamps: NDArray[np.float64]
    steps: NDArray[np.int64]  # -1 from the `end` row on
    progress: NDArray[np.float64]  # NaN from the `end` row on
    failed: bool = False

    @classmethod
    def of(cls, labels: Labels | None, stamps: NDArray, graph: StepGraph, failed: bool) -> "Truth":
        """Read a clip's labels at `stamps`. A task of one phase needs none."""
        steps = np.zeros(len(stamps), np.int64)
        if labels:
            steps = labels.step_at(stamps).clip(max=len(graph.phases) - 1)
        return cls(graph.phases, stamps, steps, graph.progress_of(steps, stamps), failed)

    def replayed(self, frames: NDArray[np.int64], stamps: NDArray[np.float64]) -> "Truth":
        """The truth when these `frames` are shown at `stamps`."""
        return replace(
            self, stamps=stamps, steps=self.steps[frames], progress=self.progress[frames]
        )

    @cached_property
    def length(self) -> int:
        """How many frames show the task. Any others come after them."""
        return int((self.steps >= 0).sum())

    @cached_property
    def may_be_done(self) -> NDArray[np.bool_]:
        """The frames at which `done` is right: from the `end` row, or late in the last step."""
        if self.failed:
            return np.zeros(len(self.steps), bool)
        if self.length < len(self.steps):
            return self.stamps >= self.stamps[self.length] - LABEL_SLACK
        return (self.progress >= EARLIEST_DONE) & (self.steps == self.steps[-1])

    @cached_property
    def setbacks(self) -> NDArray[np.intp]:
        """The frames at which the robot has just lost ground. A loop's next turn loses none."""
        return np.flatnonzero(np.diff(self.progress) < -SETBACK) + 1

    @cached_property
    def advances(self) -> NDArray[np.intp]:
        """The frames at which the robot has just moved on to another step."""
        changed = changes(self.steps)
        return changed[self.progress[changed] >= self.progress[changed - 1]]

    @cached_property
    def retries(self) -> NDArray[np.intp]:
        """The frames at which the robot has just gone back to an earlier step."""
        return np.setdiff1d(changes(self.steps[: self.length]), self.advances)

    def by_name(self, steps: NDArray[np.int64]) -> NDArray[np.int64]:
        """For the frames of the task, the first step that has the name of each of `steps`."""
        return np.array([*map(self.phases.index, self.phases), -1])[steps[: self.length]]


@dataclass(frozen=True, eq=False)
class Answers:
    """What a method said at each frame of a run."""

    steps: NDArray[np.int64]  # -1 for no phase
    progress: NDArray[np.float64]  # NaN for no phase
    confidence: NDArray[np.float64] | None = None
    done: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, estimates: Sequence[Estimate]) -> "Answers":
        """Collect the tracker's estimates."""
        return cls(
            np.array([estimate.step for estimate in estimates]),
            np.array([estimate.progress for estimate in estimates]),
            np.array([estimate.confidence for estimate in estimates]),
            np.array([estimate.state is State.DONE for estimate in estimates]),
        )


Answered = tuple[Truth, Answers]


def changes(values: NDArray) -> NDArray[np.intp]:
    """The indices at which a value differs from the one before."""
    return np.flatnonzero(values[1:] != values[:-1]) + 1
