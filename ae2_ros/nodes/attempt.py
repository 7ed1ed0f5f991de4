"""What one attempt at the task has shown so far. Needs no ROS."""

import math
from enum import Enum, auto
from typing import NamedTuple

from ae2_ros.task import Estimate, Fault, State, StepGraph
from ae2_ros.tracker import REPEAT_SECONDS, RESTART_SECONDS

GLANCE_SECONDS = 1.0  # at most; the first estimates move while the tracker finds its place
UNDER_WAY = 0.1  # of a step: work that shows a robot at the task, not a picture left from the last
BEGUN_AGAIN = 0.5  # progress below this, after `done`, is that of the next attempt
PERFORMED = 0.5  # of a step that can come in either order: less may have been a wrong guess


class Visit(NamedTuple):
    """A step, in one turn of its loop. Outside loops the turn is 0."""

    step: int
    turn: int


class Standing(Enum):
    """Where a visit lies, seen from the robot."""

    AHEAD = auto()
    REACHED = auto()  # the robot is in it, or past it
    LEFT_OUT = auto()  # the robot went on without it, as the task allows


class Attempt:
    """`joined` says that it may have begun before the tracker started to watch."""

    def __init__(self, graph: StepGraph, joined: bool = False) -> None:
        self.graph = graph
        self.estimate = Estimate(State.WAITING)
        self.place: Visit | None = None  # None while there is no estimate to act on
        self.is_over = False  # a goal has been told that it is done
        self._has_finished = False
        self._first_watched = 0 if joined else len(graph.phases)  # no earlier step counts as done
        self._furthest: dict[Visit, float] = {}  # the phase progress of each that was seen
        self._least_progress = math.inf
        self._seconds = 0.0  # of frames so far
        self._stamp = -math.inf
        self._under_way = False

    def after(self, estimate: Estimate, stamp: float) -> "Attempt":
        """Take in the estimate of the frame at `stamp` seconds, and give the attempt it is of."""
        begun_again = estimate.state is State.TRACKING and estimate.progress < BEGUN_AGAIN
        if (self._has_finished and begun_again) or stamp < self._stamp - RESTART_SECONDS:
            return Attempt(self.graph).after(estimate, stamp)
        self.estimate, self.place = estimate, None
        if estimate.state is not State.WAITING:
            if math.isfinite(self._stamp):
                self._seconds += max(stamp - self._stamp, 0.0) or REPEAT_SECONDS
            self._stamp = max(self._stamp, stamp)
        if estimate.phase:
            self._has_finished |= estimate.state is State.DONE
            self._watch_the_start(estimate)
            self._move(estimate)
        return self

    def next_visit(self, step: int) -> Visit:
        """The visit to `step` that is on now or comes next; if none can come, the latest."""
        if self.place is None or self.place.step not in self.graph.loop_of(step):
            return Visit(step, max((v.turn for v in self._furthest if v.step == step), default=0))
        return Visit(step, self.place.turn + self.is_behind(Visit(step, self.place.turn)))

    def is_behind(self, visit: Visit) -> bool:
        """Whether the robot has gone on from `visit`."""
        if self.place is None or visit == self.place or self._is_later(visit):
            return False
        step, turn = self.place
        if visit.turn < turn and visit.step in self.graph.loop_of(step):
            return True
        return self.graph.precedes(visit.step, step) or self._furthest.get(visit, 0) >= PERFORMED

    def standing(self, visit: Visit) -> Standing:
        """Whether `visit` has been reached."""
        if not self.is_behind(visit):
            return Standing.REACHED if visit == self.place else Standing.AHEAD
        if visit in self._furthest:
            return Standing.REACHED
        loop = self.graph.loop_of(visit.step)
        turns = max((seen.turn for seen in self._furthest if seen.step in loop), default=0)
        if visit.step in self.graph.optional or visit.turn > turns:
            return Standing.LEFT_OUT
        if self.estimate.fault == Fault.SKIPPED or visit.step < self._first_watched:
            return Standing.AHEAD  # only going back can reach it
        return Standing.REACHED  # between two frames

    def _watch_the_start(self, estimate: Estimate) -> None:
        glance = min(GLANCE_SECONDS, self.graph.seconds[0] / 2)
        if self._seconds >= glance or self._has_finished:
            self._first_watched = min(self._first_watched, estimate.step)
            self._least_progress = min(self._least_progress, estimate.progress)
            work = (estimate.progress - self._least_progress) / self.graph.shares[estimate.step]
            self._under_way |= work >= UNDER_WAY or self._has_finished

    def _move(self, estimate: Estimate) -> None:
        if self._under_way or self._can_open(estimate.step):
            turn = estimate.repetition if self.graph.loop_of(estimate.step) else 0
            self.place = Visit(estimate.step, turn)
            self._furthest = {  # a robot that goes back has the later steps to do again
                visit: part for visit, part in self._furthest.items() if not self._is_later(visit)
            }
            part = self._furthest.get(self.place, 0.0)
            self._furthest[self.place] = max(part, estimate.phase_progress)

    def _can_open(self, step: int) -> bool:
        required = set(range(step)) - set(self.graph.optional)
        return not any(self.graph.precedes(earlier, step) for earlier in required)

    def _is_later(self, visit: Visit) -> bool:
        assert self.place is not None
        step, turn = self.place
        if visit.turn != turn and visit.step in self.graph.loop_of(step):
            return visit.turn > turn
        return self.graph.precedes(step, visit.step)
