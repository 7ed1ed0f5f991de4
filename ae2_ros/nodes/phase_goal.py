"""Decide when a wait for a phase is over. Needs no ROS."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ae2_ros.nodes.attempt import Attempt, Standing, Visit
from ae2_ros.task import State

STALL_PROGRESS = 0.01  # a smaller move, forwards or back, is standing still
STALL_WORK_SECONDS = 1.0  # in a long task, so is only a move that usually takes less than this


class Verdict(NamedTuple):
    """How a wait ended. `outcome` names a constant of `AwaitPhase.Result`."""

    outcome: str
    reason: str


@dataclass
class PhaseGoal:
    """One wait, with the fields of `AwaitPhase.Goal`. Limits are seconds, and 0 turns one off."""

    phase: str
    timeout: float = 0.0
    stall_timeout: float = 0.0
    lost_timeout: float = 0.0
    fault_timeout: float = 0.0
    repetition: int = -1

    def __post_init__(self) -> None:
        self._aim: tuple[Attempt, Visit] | None = None  # a name can come twice, and a step too
        self._moved_to = math.nan
        self._now = self._waited = self._stalled = self._lost = self._faulty = 0.0

    def judge(self, attempt: Attempt, now: float) -> Verdict | None:
        """The verdict at `now`, or None to go on waiting."""
        if refusal := self._refusal(attempt):
            return Verdict("UNKNOWN_PHASE", refusal)
        held_back = attempt.is_over or (self.fault_timeout > 0 and attempt.estimate.fault)
        if not held_back and (verdict := self._arrival(attempt)):
            return verdict
        self._keep_time(attempt, now)
        verdict = self._expiry(attempt)
        if verdict and attempt.is_over:
            return verdict._replace(reason=f"{verdict.reason} No new attempt has begun.")
        return verdict

    def ends(self, attempt: Attempt) -> bool:
        """Whether this waits for the whole task, and not for a step."""
        return self.phase == State.DONE and self.phase not in attempt.graph.phases

    def _steps(self, attempt: Attempt) -> list[int]:
        named = [step for step, name in enumerate(attempt.graph.phases) if name == self.phase]
        return [step for step in named if self.repetition <= 0 or attempt.graph.loop_of(step)]

    def _refusal(self, attempt: Attempt) -> str:
        choices = dict.fromkeys((*attempt.graph.phases, State.DONE.value))
        if self.phase not in choices:
            return f"No phase '{self.phase}'. The choices are: {', '.join(choices)}."
        if self.repetition > 0 and not self._steps(attempt):
            return f"'{self.phase}' is in no loop, so it has no repetition {self.repetition}."
        return ""

    def _arrival(self, attempt: Attempt) -> Verdict | None:
        reached = Verdict("REACHED", f"Reached '{self.phase}'.")
        if attempt.place is None:
            return None
        if self.ends(attempt):
            return reached if attempt.estimate.state is State.DONE else None
        aim = self._take_aim(attempt)
        standing = attempt.standing(aim)
        in_any_turn = self.repetition < 0 and attempt.estimate.phase == self.phase
        if standing is Standing.REACHED or (in_any_turn and attempt.place.step >= aim.step):
            return reached
        if standing is Standing.LEFT_OUT:
            went_on = f"The robot went on to '{attempt.estimate.phase}'"
            turn = f"repetition {aim.turn} of " if aim.turn else ""
            return Verdict("LEFT_OUT", f"{went_on} without {turn}'{self.phase}'.")
        return None

    def _take_aim(self, attempt: Attempt) -> Visit:
        """Choose once in each attempt, and again if that visit is left out and another can come."""
        kept = self._aim[1] if self._aim and self._aim[0] is attempt else None
        if kept and attempt.standing(kept) is not Standing.LEFT_OUT:
            return kept
        visits = [
            attempt.next_visit(step) if self.repetition < 0 else Visit(step, self.repetition)
            for step in self._steps(attempt)
        ]
        aim = next((visit for visit in visits if not attempt.is_behind(visit)), kept or visits[-1])
        self._aim = attempt, aim
        return aim

    def _keep_time(self, attempt: Attempt, now: float) -> None:
        estimate = attempt.estimate
        # Simulated time is 0 until /clock is heard, and goes back when a bag loops.
        elapsed = max(now - self._now, 0.0) if self._now else 0.0
        self._now = now
        self._waited += elapsed
        self._lost = 0.0 if estimate.phase else self._lost + elapsed
        if estimate.phase:
            self._faulty = self._faulty + elapsed if estimate.fault and not attempt.is_over else 0.0
            self._stalled += elapsed
            least = min(STALL_PROGRESS, STALL_WORK_SECONDS / attempt.graph.duration)
            if math.isnan(self._moved_to) or abs(estimate.progress - self._moved_to) > least:
                self._moved_to, self._stalled = estimate.progress, 0.0

    def _expiry(self, attempt: Attempt) -> Verdict | None:
        estimate, graph = attempt.estimate, attempt.graph
        if estimate.fault and 0 < self.fault_timeout < self._faulty:
            return Verdict("FAULT", f"A fault stands in '{estimate.phase}': {estimate.fault}.")
        if 0 < self.lost_timeout < self._lost:
            cause = "the view is not this task" if estimate.state is State.LOST else "no frames"
            return Verdict("LOST", f"Lost track for {self.lost_timeout:g} s: {cause}.")
        expected = graph.seconds[estimate.step] if estimate.step in graph.waits else 0.0
        if estimate.phase and 0 < self.stall_timeout < self._stalled - expected:
            return Verdict(
                "STALLED", f"Stalled in '{estimate.phase}' for {self.stall_timeout:g} s."
            )
        if 0 < self.timeout < self._waited:
            return Verdict("TIMED_OUT", f"Timed out: no '{self.phase}' in {self.timeout:g} s.")
        return None
