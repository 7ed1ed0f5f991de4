"""Whether `done` and faults agree with how the runs really ended."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.mistakes import median
from ae2_ros.evaluation.truth import LABEL_SLACK, changes
from ae2_ros.recordings import Outcome
from ae2_ros.task import Estimate, State

IN_TIME_SECONDS = 5.0


@dataclass(frozen=True)
class Ending:
    """How one run ended, and what the tracker made of it. Times are seconds into the clip."""

    name: str
    seconds: float  # the last frame's
    failed: bool
    at: float | None  # when it went wrong; a run that recovered has this too
    done_at: float | None  # the first `done`
    ends_done: bool
    faults: tuple[tuple[str, float], ...]  # each fault, and when it was raised

    @classmethod
    def of(
        cls, name: str, outcome: Outcome, stamps: NDArray, estimates: Sequence[Estimate]
    ) -> "Ending":
        """Sum up the estimates of a whole run."""
        if outcome.at is not None and outcome.at > stamps[-1] + LABEL_SLACK:
            raise Ae2Error(
                f"outcomes.csv says that {name} went wrong at {outcome.at:g} s, "
                f"but the clip lasts {stamps[-1]:.1f} s."
            )
        done = np.array([estimate.state is State.DONE for estimate in estimates])
        faults = np.array([estimate.fault for estimate in estimates])
        raised = [frame for frame in (0, *changes(faults)) if faults[frame]]
        return cls(
            name,
            float(stamps[-1]),
            outcome.result == "failed",
            outcome.at,
            float(stamps[done][0]) if done.any() else None,
            bool(done[-1]),
            tuple((str(faults[frame]), float(stamps[frame])) for frame in raised),
        )

    @property
    def delay(self) -> float | None:
        """Seconds from going wrong to the next fault. An earlier false alarm does not count."""
        if self.at is None:
            return None
        delays = (time - self.at for _, time in self.faults)
        return next((max(delay, 0.0) for delay in delays if delay >= -LABEL_SLACK), None)

    @property
    def is_clean(self) -> bool:
        """Whether nothing went wrong, so that any fault is a false alarm."""
        return not self.failed and self.at is None


@dataclass(frozen=True)
class Tally:
    """So many runs, of so many."""

    count: int
    of: int

    @classmethod
    def true(cls, flags: Sequence[bool]) -> "Tally":
        return cls(sum(flags), len(flags))

    def __str__(self) -> str:
        return f"{self.count} of {self.of}"


@dataclass(frozen=True)
class OutcomeScores:
    """docs/evaluation.md defines each figure."""

    good_done: Tally
    good_with_fault: Tally
    failed_done: Tally
    failed_with_fault: Tally
    fault_in_time: Tally
    fault_delay_seconds: float


def score_outcomes(endings: Sequence[Ending]) -> OutcomeScores:
    """A failed run counts as done if it ever was: a robot would have acted on that."""
    failed = [run for run in endings if run.failed]
    delays = [run.delay for run in failed if run.at is not None]
    return OutcomeScores(
        good_done=Tally.true([run.ends_done for run in endings if not run.failed]),
        good_with_fault=Tally.true([bool(run.faults) for run in endings if run.is_clean]),
        failed_done=Tally.true([run.done_at is not None for run in failed]),
        failed_with_fault=Tally.true([bool(run.faults) for run in failed]),
        fault_in_time=Tally.true([d is not None and d <= IN_TIME_SECONDS for d in delays]),
        fault_delay_seconds=median([delay for delay in delays if delay is not None]),
    )
