"""The task's steps, the ways through them, and how far along each is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

FURTHER_TURNS = 0.1  # of a loop's share is kept for more turns than any clip shows


@dataclass(frozen=True)
class StepGraph:
    """Progress = the shares of the steps that are done + this step's share x the part of it done.

    A route is the steps that a run goes through, with each turn of a loop and with no retries.
    """

    phases: tuple[str, ...]
    shares: tuple[float, ...]  # each step's part of the robot's work, over all its turns
    seconds: tuple[float, ...]  # of work that the robot usually puts into one turn of each step
    waits: tuple[int, ...] = ()  # the steps in which the robot only waits
    loops: tuple[tuple[int, int], ...] = ()  # the first and last step of each repeated group
    optional: tuple[int, ...] = ()  # the steps that some runs leave out
    unordered: tuple[tuple[int, int], ...] = ()  # pairs of steps that come in either order
    shown: tuple[tuple[int, ...], ...] = ()  # the routes of the clips; none for straight through
    afterwards: float = 0.0  # seconds for which runs go on after the task's end, if they do

    def __post_init__(self) -> None:
        if not 0 < len(self.phases) == len(self.shares) == len(self.seconds):
            raise ValueError("each phase needs one share and one duration")

    @cached_property
    def routes(self) -> tuple[tuple[int, ...], ...]:
        """The routes that are known to be right."""
        return self.shown or (tuple(range(len(self.phases))),)

    @cached_property
    def firsts(self) -> frozenset[int]:
        """The steps with which a run may begin."""
        return frozenset(route[0] for route in self.routes)

    @cached_property
    def lasts(self) -> frozenset[int]:
        """The steps with which a run may end."""
        return frozenset(route[-1] for route in self.routes)

    @cached_property
    def visits(self) -> NDArray[np.float64]:
        """How often a run comes to each step, on average."""
        return np.bincount(np.concatenate(self.routes), None, len(self.phases)) / len(self.routes)

    @cached_property
    def duration(self) -> float:
        """Seconds that a usual run takes."""
        return float(self.visits @ self.seconds)

    @cached_property
    def edges(self) -> NDArray[np.float64]:
        """The progress at which each step starts, then 1, if each is done once and in order."""
        return np.append(np.cumsum((0.0, *self.shares[:-1])), 1.0)

    @cached_property
    def returns(self) -> frozenset[tuple[int, int]]:
        """The moves (from, to) that start another turn of a loop."""
        moves = {move for route in self.routes for move in pairwise(route)}
        return frozenset((a, b) for a, b in moves if self.precedes(b, a))

    def precedes(self, one: int, other: int) -> bool:
        """Whether step `one` has to come before `other`, in one turn."""
        return one < other and (one, other) not in self.unordered

    def loop_of(self, step: int) -> range:
        """The steps of the loop that `step` is in; none if it is in no loop."""
        return next((range(a, b + 1) for a, b in self.loops if a <= step <= b), range(0))

    def turns(self, route: Sequence[int], loop: range) -> int:
        """How many turns of `loop` a route has begun."""
        return max(Counter(step for step in route if step in loop).values(), default=0)

    def taken_back(self, route: Sequence[int], step: int) -> list[int] | None:
        """The route that is left if its run goes back to `step`; None if that is a move on."""
        if step in route:
            return list(route[: len(route) - route[::-1].index(step)])
        if route and self.precedes(step, route[-1]):
            return [*(done for done in route if not self.precedes(step, done)), step]
        return None

    def span(self, route: Sequence[int]) -> tuple[float, float]:
        """The progress at the start and at the end of a route's last step."""
        step = route[-1]
        others = (o for o in range(len(self.phases)) if o != step and not self.precedes(step, o))
        start = sum(self.shares[o] for o in others if self.precedes(o, step) or o in route)
        if not (loop := self.loop_of(step)):
            return start, min(start + self.shares[step], 1.0)
        begun, whole = self.edges[loop[0]], sum(self.shares[o] for o in loop)
        turn = self.turns(route, loop)
        before, after = (self._part_of_loop(loop, turns) for turns in (turn - 1, turn))
        start = begun + whole * before + (start - begun) * (after - before)
        return float(start), float(start + self.shares[step] * (after - before))

    def step_of(self, progress: NDArray) -> NDArray[np.int64]:
        """The step that holds each progress value, if each is done once and in order."""
        return np.searchsorted(self.edges[1:-1], progress, side="right").astype(np.int64)

    def seconds_left(self, progress: float) -> float:
        """Seconds from `progress` to the end, at the usual pace."""
        return max(self.duration - float(np.interp(progress, self.edges, self._spent)), 0.0)

    def progress_of(self, steps: NDArray[np.int64], stamps: NDArray) -> NDArray[np.float64]:
        """The true progress of a clip whose step is known at every frame; NaN where it is -1."""
        return self.progress_at(steps, self.parts_of(steps, frame_periods(stamps)))

    def parts_of(self, steps: NDArray[np.int64], periods: NDArray) -> NDArray[np.float64]:
        """How much of its step is done at each frame, if each frame does `periods` of it.

        A try that is given up moves at the pace of the try that succeeds, if that one is longer.
        """
        parts = np.zeros(len(steps))
        longest_later: dict[int, float] = {}
        following = -1
        for step, frames in reversed(stretches(steps)):
            length = float(periods[frames].sum())
            if 0 <= following < step and self._is_retry(step, following):
                length = max(length, longest_later.get(step, 0.0))
            longest_later.setdefault(step, length)
            parts[frames] = (np.cumsum(periods[frames]) - periods[frames] / 2) / length
            following = step
        return parts

    def progress_at(self, steps: NDArray[np.int64], parts: NDArray) -> NDArray[np.float64]:
        """The progress of a clip with these steps and parts of them; NaN outside the task."""
        progress = np.full(len(steps), np.nan)
        route: list[int] = []
        for step, frames in stretches(steps):
            if 0 <= step < len(self.phases):
                goes_on = not route or (route[-1], step) in self.returns
                goes_on = goes_on or not self._is_retry(route[-1], step)
                route = (None if goes_on else self.taken_back(route, step)) or [*route, step]
                progress[frames] = np.interp(parts[frames], (0, 1), self.span(route))
        return progress

    def _is_retry(self, step: int, following: int) -> bool:
        return self.precedes(following, step) and (step, following) not in self.returns

    @cached_property
    def _spent(self) -> NDArray[np.float64]:
        return np.cumsum((0.0, *(self.visits * self.seconds)))

    def _part_of_loop(self, loop: range, turns: int) -> float:
        """How much of a loop is done after so many turns, on average over the routes."""
        counts = np.array([max(self.turns(route, loop), 1) for route in self.routes])
        shown = np.minimum(turns / counts, 1).mean()
        return float((1 - FURTHER_TURNS) * shown + FURTHER_TURNS * turns / (turns + counts.max()))


def stretches(steps: NDArray[np.int64]) -> list[tuple[int, slice]]:
    """Each run of frames that have one step, with that step."""
    edges = [0, *(np.flatnonzero(np.diff(steps)) + 1).tolist(), len(steps)]
    return [(int(steps[start]), slice(start, stop)) for start, stop in pairwise(edges) if stop]


def frame_periods(stamps: NDArray) -> NDArray[np.float64]:
    """Seconds that each frame lasts; the last lasts as long as the one before it."""
    gaps = np.maximum(np.diff(stamps), 1e-6)
    return np.append(gaps, gaps[-1] if len(gaps) else 1.0)
