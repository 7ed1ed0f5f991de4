"""Whether a run goes as shown, and whether it is done."""

import math
from dataclasses import dataclass, field

from ae2_ros.task.estimate import Fault
from ae2_ros.task.following.debt import FASTEST, Debt
from ae2_ros.task.following.route import BRIEF, Route
from ae2_ros.task.observation.observer import Sight
from ae2_ros.task.places import Places

REDO = 0.3  # of a step: this near to where it went wrong, the robot is taking it up again
LEAP = 0.6  # of a usual step: this far ahead of what was done again, the robot has left it
NAMING = 4.0  # times the patience: for this long, a deviation may turn out to be a skip
RIGHT = 0.6  # of the limit on oddness: below this, a frame looks right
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


class Judge:
    """Follows one attempt's steps, live or with hindsight."""

    def __init__(self, places: Places, limits: Limits) -> None:
        self._places, self._graph, self._limits = places, places.graph, limits
        self._first, self._last = places.graph.firsts, places.graph.lasts
        self.extremes, self._time, self.attempt = Extremes(), 0.0, 0
        self._start(0)

    def _start(self, step: int) -> None:
        self.route = Route(self._places, step)
        self.done, self.fault = False, ""
        self._debt: Debt | None = None
        self._peak_visit = self.route.visit
        self.progress = self._behind = self._afar = 0.0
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
        self._move(step, 1.0 if over else part, sight.elapsed, 0.0 if over else work)
        step, part = self.route.steps[-1], self.route.part
        gained = min(self.route.position - self._peak, FASTEST * work)
        if self._worked <= self._limits.proof and not self._debt:
            self._peak = min(self._peak + max(gained, 0), self.route.position)
            self._peak = max(self._peak, self.route.position - self._limits.patience)
        else:
            self._peak += max(gained, 0)
        if gained > 0:
            self._peak_visit = self.route.visit
        self._earned += max(gained, 0)
        self._stuck = 0.0 if gained > 0.05 * work else self._stuck + work

        if self.done and not self._has_gone_on(step, part):
            self.progress = self.route.progress
            return
        if over and not self._is_seen and self._worked > self._limits.proof:
            begun, seconds = self.route.begun, self._graph.seconds[step]
            since, until = begun + REDO * seconds, begun + (1 - REDO) * seconds
            self._owe(Debt(Fault.SKIPPED, since, until, self.route.visit))
        self._watch(step, part, sight.elapsed, oddness)
        self.fault = self._fault(step, part)
        self.done = not self._debt and self._is_finished(step, part, over)
        self.fault = "" if self.done else self.fault
        has_leapt = self._debt and self._debt.fault is Fault.SKIPPED and self._debt.redone is None
        self.progress = min(self.progress if has_leapt else 1.0, self.route.progress)

    def _has_gone_on(self, step: int, part: float) -> bool:
        """After `done`: whether the robot is in another turn of a last loop, or a new attempt."""
        if step in self._last and part >= HOME:
            return False
        if self._peak - self.route.position > self._graph.seconds[step] * REDO:
            self._start(step)
            self.route.note(part, 0.0)
            self.attempt += 1
            return True
        return step not in self._last and step in self._graph.loop_of(step)

    def _move(self, step: int, part: float, elapsed: float, work: float) -> None:
        """A step that is far from the present one may be a bad look, so it must last first."""
        route, limits = self.route, self._limits
        if step < len(self._graph.phases):
            is_far = not (route.is_beside(step) or self.done) and self._worked > limits.proof
            self._afar = self._afar + elapsed if is_far else 0.0
            if is_far and self._afar < limits.patience:
                part = route.part
            elif step != route.steps[-1]:
                self._change_step(step, elapsed)
        self.route.note(part, work)

    def _change_step(self, step: int, elapsed: float) -> None:
        """Until a run has shown some work, it may turn out to have been joined anywhere."""
        route, limits = self.route, self._limits
        self._still *= route.steps[-1] not in self._graph.waits
        is_early = self._worked <= limits.proof
        if is_early and len(route.steps) == 1 and route.seen_share <= limits.least_seen:
            self.route, self._earned = Route(self._places, step), 0.0
            return
        if route.reconsider(step):
            self._peak = min(self._peak, route.begun + REDO * self._graph.seconds[step])
            return
        if route.goes_back(step, repairing=bool(self.fault and self._debt)):
            return
        left, seconds = route.steps[-1], self._graph.seconds
        begun, seen = route.begun, route.seen_share if len(route.steps) > 1 else 1.0
        seen += 2 * min(elapsed, LONGEST_GAP) / seconds[left]
        missed = route.go_on(step, 2 * min(elapsed, LONGEST_GAP) * (elapsed <= LONGEST_GAP))
        if is_early:
            if missed or seen < limits.least_seen:
                self.route, self._earned = Route(self._places, step), 0.0
        elif missed:
            since = begun + seconds[left] + REDO * seconds[missed[0]]
            self._owe(Debt(Fault.SKIPPED, since, route.begun, route.visit, self._afar))
        elif left not in self._graph.optional:
            self.extremes.least_seen = min(self.extremes.least_seen, seen)
            if seen < limits.least_seen:
                self._owe(
                    Debt(Fault.SKIPPED, begun + seconds[left] * REDO, route.begun, route.visit)
                )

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

        self._behind = self._behind + elapsed if lost > limits.setback / 2 else 0.0
        if oddness > limits.oddness:
            furthest = max(position, self._peak)
            until, visit = furthest + reach, self._peak_visit if lost > 0 else self.route.visit
            if step in self._last:
                until = min(
                    until, self.route.begun + limits.finish_at_rest * self._graph.seconds[step]
                )
            since = max(self._peak - reach, reach)
            self._owe(Debt(Fault.DEVIATION, since, until, visit, limits.patience))
        elif lost > limits.setback and not self._debt:
            until, age = self._peak - limits.setback / 2, max(self._behind, self._afar)
            self._owe(Debt(Fault.DEVIATION, self._peak, until, self._peak_visit, age))
        elif debt := self._debt:
            was_bad_look = not self.fault and debt.fault is Fault.SKIPPED and position <= debt.since
            is_repaid = debt.repay(self.route, elapsed, LEAP * self._places.usual_step)
            has_rejoined = debt.has_rejoined(self.route, oddness < RIGHT * limits.oddness, reach)
            if was_bad_look or is_repaid or has_rejoined:
                self._debt, self._peak = None, position
            debt.age += elapsed

    def _owe(self, debt: Debt) -> None:
        if self._debt:
            self._debt.add(debt, may_rename=self._debt.age < NAMING * self._limits.patience)
        else:
            self._debt = debt

    def _fault(self, step: int, part: float) -> str:
        limits, debt = self._limits, self._debt
        if debt and debt.age >= limits.patience:
            at_home = step in self._last or (step in self._first and part < HOME)
            leapt_home = step in self._last and debt.until >= self.route.begun
            is_far = debt.until - debt.since > 1.2 * self._places.usual_step
            gave_up = debt.fault is Fault.SKIPPED and leapt_home and is_far
            resting = at_home and self._still >= limits.patience and step not in self._graph.waits
            gave_up |= resting and (
                step in self._first or (debt.fault is Fault.SKIPPED and leapt_home)
            )
            return (Fault.ABANDONED if gave_up else debt.fault).value
        if limits.still and self._worked > limits.patience:
            longest = limits.still[step]
            if self._still > longest or self._stuck > longest + FASTEST * self._graph.seconds[step]:
                return Fault.STALLED.value
        return ""

    @property
    def _is_seen(self) -> bool:
        """Whether enough of the present step was seen, or the run was joined in it."""
        return len(self.route.steps) == 1 or self.route.seen_share >= self._limits.least_seen

    def _is_finished(self, step: int, part: float, over: bool) -> bool:
        limits = self._limits
        if step not in self._last or self._earned < limits.proof:
            return False
        if not self._is_seen or self._frozen > limits.patience / 2:
            return False
        due = self.route.due_before(len(self._graph.phases))
        if any(self._graph.seconds[other] > BRIEF for other in due):
            return False
        if self._graph.afterwards:
            return over
        resting = self._still >= limits.patience / 2 and step not in self._graph.waits
        return part >= (limits.finish_at_rest if resting and not self._frozen else limits.finish)
