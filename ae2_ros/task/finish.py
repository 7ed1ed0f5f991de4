"""When a task counts as done."""

import math

import numpy as np

from ae2_ros.task.graph import StepGraph

FINISH = 0.95  # progress at which the end is reached
FINISH_AT_REST = 0.9  # the last frames of a run look alike, so a robot may stop short of FINISH
REST_SECONDS = 1.0
RESTING = 0.2  # the most work, as a share of elapsed time, that is still rest
STRETCHES = 3  # the run-in is cut into this many parts, and each must be seen
LEAST_STEP, LONGEST_STEP = 0.01, 0.4  # of progress: between two frames, it counts as seen
SEEN_SHARE = 0.1  # of the time that a part usually takes


class FinishLine:
    """The end counts only after the run-in to it: looking like the end is not enough."""

    def __init__(self, graph: StepGraph) -> None:
        last_phase = float(graph.edges[-2])
        self._finish = max(FINISH, (last_phase + 1) / 2)
        self._finish_at_rest = max(FINISH_AT_REST, (last_phase + 1) / 2)
        # The run-in is the last 40% of the task, and at least a part of the last two phases.
        start = max(min(0.6, last_phase - 0.2), 0.0) if last_phase else 0.6
        self._edges = np.linspace(start, self._finish_at_rest, STRETCHES + 1)
        left = np.array([graph.seconds_left(edge) for edge in self._edges])
        self._needed = SEEN_SHARE * -np.diff(left)
        self._undone = max(last_phase, self._finish - 0.15)
        self._seen = np.zeros(STRETCHES)
        self._last = 0.0
        self._worked_at = -math.inf
        self._stamp = -math.inf
        self._done = False

    def update(self, progress: float, work: float, stamp: float) -> bool:
        """Note `work` seconds spent at `progress`, and say whether the task is done."""
        stretch = int(np.searchsorted(self._edges, progress, side="right")) - 1
        if stretch < 0:
            self._seen[:] = 0
        elif LEAST_STEP < progress - self._last <= LONGEST_STEP:  # a slow camera, or a dropout
            self._seen += (
                work * np.diff(self._edges.clip(self._last, progress)) / (progress - self._last)
            )
        elif stretch < STRETCHES:
            self._seen[stretch] += work
        if work > RESTING * (stamp - self._stamp):
            self._worked_at = stamp
        self._last, self._stamp = progress, stamp
        at_rest = stamp - self._worked_at >= REST_SECONDS
        finish = self._finish_at_rest if at_rest else self._finish
        if progress >= finish and (self._seen >= self._needed).all():
            self._done = True
        elif progress < self._undone:
            self._done = False
        return self._done
