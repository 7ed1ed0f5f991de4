"""Decide when a wait for a phase is over. Needs no ROS."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ae2_ros.task import Estimate, State

STALL_PROGRESS = 0.01  # a smaller move, forwards or back, is standing still


class Verdict(NamedTuple):
    """How a wait ended. `outcome` names a constant of `AwaitPhase.Result`."""

    outcome: str
    reason: str


@dataclass
class PhaseGoal:
    """One wait. Its limits are in seconds, and 0 turns one off."""

    phase: str
    timeout: float
    stall_timeout: float
    lost_timeout: float

    def __post_init__(self) -> None:
        self._step: int | None = None  # which step is meant, since a name can come twice
        self._moved_to = math.nan
        self._now = self._waited = self._stalled = self._lost = 0.0

    def judge(self, estimate: Estimate, now: float) -> Verdict | None:
        """The verdict at `now`, given the latest estimate, or None to go on waiting."""
        choices = dict.fromkeys((*estimate.phase_names, State.DONE.value))
        if self.phase not in choices:
            return Verdict(
                "UNKNOWN_PHASE", f"No phase '{self.phase}'. The choices are: {', '.join(choices)}."
            )
        if estimate.phase and self._is_reached(estimate):
            return Verdict("REACHED", f"Reached '{self.phase}'.")
        self._keep_time(estimate, now)
        if 0 < self.lost_timeout < self._lost:
            cause = "the view is not this task" if estimate.state is State.LOST else "no frames"
            return Verdict("LOST", f"Lost track for {self.lost_timeout:g} s: {cause}.")
        if 0 < self.stall_timeout < self._stalled:
            return Verdict(
                "STALLED", f"Stalled in '{estimate.phase}' for {self.stall_timeout:g} s."
            )
        if 0 < self.timeout < self._waited:
            return Verdict("TIMED_OUT", f"Timed out: no '{self.phase}' in {self.timeout:g} s.")
        return None

    def _is_reached(self, estimate: Estimate) -> bool:
        steps = [step for step, name in enumerate(estimate.phase_names) if name == self.phase]
        if not steps:
            return estimate.state is State.DONE
        if self._step is None:
            self._step = next((step for step in steps if step >= estimate.step), steps[-1])
        return estimate.step >= self._step

    def _keep_time(self, estimate: Estimate, now: float) -> None:
        # Simulated time is 0 until /clock is heard, and goes back when a bag loops.
        elapsed = max(now - self._now, 0.0) if self._now else 0.0
        self._now = now
        self._waited += elapsed
        self._lost = 0.0 if estimate.phase else self._lost + elapsed
        if estimate.phase:
            self._stalled += elapsed
            if (
                math.isnan(self._moved_to)
                or abs(estimate.progress - self._moved_to) > STALL_PROGRESS
            ):
                self._moved_to, self._stalled = estimate.progress, 0.0
