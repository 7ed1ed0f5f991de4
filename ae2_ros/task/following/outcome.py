"""Whether a run goes as shown, and whether it is done."""

import math
from dataclasses import dataclass, field

from ae2_ros.task.estimate import Fault
from ae2_ros.task.following.route import Route
from ae2_ros.task.observation.observer import Sight
from ae2_ros.task.places import Places

FASTEST = 3.0  # times the usual pace: ground that is gained faster is not yet believed
REDO = 0.3  # of a step: this near to where it went wrong, the robot is taking it up again
HOME = 0.3  # of the first step
LONGEST_GAP = 2.0  # seconds between two frames, in which a step may be done unseen


@dataclass(frozen=True)
class Limits:
    """What good runs stay within. The defaults let everything pass."""

    still: tuple[float, ...] = ()  # for each step, seconds at rest
    setback: float = math.inf  # seconds of usual work that are lost
    least_seen: float = 0.0  # of a step's usual seconds
    oddness: float = math.inf
    finish: float = 0.9  # of the last step
    finish_at_rest: float = 0.7
    patience: float = 1.0  # seconds for which a fault or a rest must last before it counts
    proof: float = 1.0  # seconds of usual work that a run must show before it can be done


@dataclass
class Extremes:
    """How near one run has come to each limit."""

    still: dict[int, float] = field(default_factory=dict)
    setback: float = 0.0
    least_seen: float = 1.0
    oddness: float = 0.0
    oddest_at: float = 0.0  # seconds into the run
    finish: float = 0.0


@dataclass
class _Debt:
    """A stretch of the route that has to be done properly, by position."""

    fault: Fault
    since: float
    until: float
    age: float  # seconds
    taken_up: bool = False


class Judge:
    """Follows one attempt's steps, live or with hindsight."""

    def __init__(self, places: Places, limits: Limits) -> None:
        self._places, self._graph, self._limits = places, places.graph, limits
        self._last = {route[-1] for route in places.graph.routes}
        self._first = {route[0] for route in places.graph.routes}
        self.extremes, self._time = Extremes(), 0.0
        self._start(0)

    def _start(self, step: int) -> None:
        self.route = Route(self._places, step)
        self.done, self.fault = False, ""
        self._debt: _Debt | None = None
        self._peak = self._worked = self._earned = self._stuck = self._still = self._frozen = 0.0

    def update(self, step: int, part: float, sight: Sight, oddness: float) -> None:
        """Note a frame at this `part` of `step`, which may be the one after the task."""
        self._time += sight.elapsed
        over = step == len(self._graph.phases)
        work = sight.elapsed * (1.0 if step in self._graph.waits else sight.activity)
        self._still = self._still + sight.elapsed if sight.activity < 0.5 else 0.0
        self._frozen = self._frozen + sight.elapsed if sight.frozen else 0.0
        self._worked += min(work, LONGEST_GAP)
        if over and self.route.steps[-1] not in self._last:
            step = max(self._last)
        if step != self.route.steps[-1] and step < len(self._graph.phases):
            self._change_step(step, sight.elapsed)
        step, part = self.route.steps[-1], 1.0 if over else part
        self.route.note(part, work)
        gained = min(self.route.position - self._peak, FASTEST * work)
        if self._worked <= self._limits.proof and not self._debt:
            self._peak = min(self._peak + max(gained, 0), self.route.position)
            self._peak = max(self._peak, self.route.position - self._limits.patience)
        else:
            self._peak += max(gained, 0)
        self._earned += max(gained, 0)
        self._stuck = 0.0 if gained > 0.05 * work else self._stuck + work

        if self.done:
            undone = step not in self._last or part < HOME
            if undone and self._peak - self.route.position > self._graph.seconds[step] * REDO:
                self._start(step)
                self.route.note(part, 0.0)
            return
        self._watch(step, part, sight.elapsed, oddness)
        self.fault = self._fault(step, part)
        self.done = not self._debt and self._is_finished(step, part, over)
        self.fault = "" if self.done else self.fault

    def _change_step(self, step: int, elapsed: float) -> None:
        """Until a run has shown some work, it may turn out to have been joined anywhere."""
        route, limits = self.route, self._limits
        if route.reconsider(step):
            self._peak = min(self._peak, route.begun + REDO * self._graph.seconds[step])
            return
        if route.goes_back(step, repairing=bool(self.fault and self._debt)):
            return
        left, seconds = route.steps[-1], self._graph.seconds
        position, begun, seen = route.position, route.begun, route.seen_share
        seen += 2 * min(elapsed, LONGEST_GAP) / seconds[left]
        missed = route.go_on(step, 2 * min(elapsed, LONGEST_GAP) * (elapsed <= LONGEST_GAP))
        if self._worked <= limits.proof:
            if missed or seen < limits.least_seen:
                self.route, self._earned = Route(self._places, step), 0.0
        elif missed:
            self._owe(Fault.SKIPPED, max(position, begun + seconds[left] * (1 - REDO)), route.begun)
        elif left not in self._graph.optional:
            self.extremes.least_seen = min(self.extremes.least_seen, seen)
            if seen < limits.least_seen:
                self._owe(Fault.SKIPPED, begun + seconds[left] * REDO, route.begun)

    def _watch(self, step: int, part: float, elapsed: float, oddness: float) -> None:
        limits, extremes, position = self._limits, self.extremes, self.route.position
        reach, lost = REDO * self._graph.seconds[step], self._peak - position
        if self._worked > limits.patience:
            extremes.setback = max(extremes.setback, lost)
            if oddness > extremes.oddness:
                extremes.oddness, extremes.oddest_at = oddness, self._time
            if step not in self._last or part < 0.5 or step in self._graph.waits:
                extremes.still[step] = max(extremes.still.get(step, 0.0), self._still)
        if step in self._last:
            extremes.finish = max(extremes.finish, part)

        is_odd = oddness > limits.oddness
        if is_odd:
            last = self.route.begun + limits.finish_at_rest * self._graph.seconds[step]
            until = min(position + reach, last) if step in self._last else position + reach
            self._owe(Fault.DEVIATION, position + reach, until, limits.patience)
        elif lost > limits.setback and not self._debt:
            self._owe(Fault.DEVIATION, self._peak, self._peak - limits.setback / 2)
        if not (debt := self._debt):
            return
        debt.age += elapsed
        if not is_odd and position <= debt.since and not debt.taken_up:
            debt.taken_up = True
            if debt.fault is Fault.SKIPPED and not self.fault:  # it was only a bad look
                self._debt = None
            else:
                self.route.forget_ahead()
        if debt.taken_up and position >= debt.until:
            self._debt, self._peak = None, position

    def _owe(self, fault: Fault, since: float, until: float, age: float = 0.0) -> None:
        if debt := self._debt:
            if debt.taken_up:
                debt.until = min(debt.until, until) if fault is Fault.DEVIATION else until
            debt.since, debt.taken_up = min(debt.since, since), False
            debt.fault = fault if fault is Fault.SKIPPED and not self.fault else debt.fault
        else:
            self._debt = _Debt(fault, since, until, age)

    def _fault(self, step: int, part: float) -> str:
        limits, debt = self._limits, self._debt
        if debt and debt.age >= limits.patience:
            at_home = step in self._last or (step in self._first and part < HOME)
            left_out = self.route.begun - debt.since > 1.5 * self._graph.duration / len(
                self._graph.phases
            )
            gave_up = debt.fault is Fault.SKIPPED and step in self._last and left_out
            resting = at_home and self._still >= limits.patience and step not in self._graph.waits
            gave_up |= resting and (debt.fault is Fault.SKIPPED or step in self._first)
            return (Fault.ABANDONED if gave_up else debt.fault).value
        if limits.still and self._worked > limits.patience:
            longest = limits.still[step]
            if self._still > longest or self._stuck > longest + FASTEST * self._graph.seconds[step]:
                return Fault.STALLED.value
        return ""

    def _is_finished(self, step: int, part: float, over: bool) -> bool:
        limits = self._limits
        if (
            step not in self._last
            or self._earned < limits.proof
            or self._frozen > limits.patience / 2
        ):
            return False
        if self.route.seen_share < limits.least_seen:
            return False
        if self._graph.afterwards:
            return over
        resting = self._still >= limits.patience / 2 and step not in self._graph.waits
        return part >= (limits.finish_at_rest if resting else limits.finish)
