"""What the scores come to, in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ae2_ros.evaluation.live import TRACKER
from ae2_ros.evaluation.live_metrics import LiveScores
from ae2_ros.evaluation.mistakes import BoundaryError
from ae2_ros.evaluation.outcomes import IN_TIME_SECONDS, OutcomeScores
from ae2_ros.evaluation.tables import lateness

GOOD_F1, POOR_F1 = 85, 70
GOOD_PROGRESS_ERROR, POOR_PROGRESS_ERROR = 0.1, 0.2  # judged where there is only one phase
TOLERATED = 0.1  # the share of runs with a mistake that stops the robot, but misleads nobody
HEADLINES = (
    "The tracker follows these runs well.",
    "The tracker follows these runs, but makes mistakes that matter.",
    "Do not let a robot act on this model yet.",
)
FINE, FLAWED, UNFIT = range(3)


@dataclass(frozen=True)
class Finding:
    """One sentence or two, and how bad the news is."""

    level: int
    text: str


@dataclass(frozen=True)
class Verdict:
    """The findings, the worst first."""

    findings: tuple[Finding, ...]

    @property
    def headline(self) -> str:
        return HEADLINES[self.findings[0].level]


def judge(
    live: Mapping[str, LiveScores], boundaries: Sequence[BoundaryError], outcomes: OutcomeScores
) -> Verdict:
    """`live` has each method's scores on the straight runs, and is empty if none has labels."""
    findings = [*(_on_following(live, boundaries) if live else ()), *_on_outcomes(outcomes)]
    return Verdict(tuple(sorted(findings, key=lambda finding: -finding.level)))


def _on_following(
    live: Mapping[str, LiveScores], boundaries: Sequence[BoundaryError]
) -> Iterator[Finding]:
    own, clock = live[TRACKER], live["clock"]
    if boundaries:
        level = (own.f1 < GOOD_F1) + (own.f1 < POOR_F1)
        worst = max(boundaries, key=lambda b: (b.missed / b.crossings, abs(b.median_seconds)))
        how = f"missed {worst.missed} of {worst.crossings} times"
        if not worst.missed:
            how = f"usually {lateness(worst.median_seconds)}"
        text = (
            f"Phase F1 is {own.f1:.0f} of 100; guessing from elapsed time gets {clock.f1:.0f}. "
            f"The weakest boundary, from '{worst.before}' to '{worst.after}', is {how}."
        )
        remedy = " Label one of the robot's training runs, or record more of them."
    else:
        error = own.progress_error
        level = (error > GOOD_PROGRESS_ERROR) + (error > POOR_PROGRESS_ERROR)
        text = (
            f"Progress is off by {error:.2f} on average; "
            f"guessing from elapsed time is off by {clock.progress_error:.2f}."
        )
        remedy = " Record more of the robot's runs."
    yield Finding(level, text + remedy * (level > FINE))
    if own.false_done > 0:
        yield Finding(
            _harm(own.false_done / 100),
            f"It says done before that is due in {own.false_done:.0f}% of the labelled runs.",
        )


def _on_outcomes(scores: OutcomeScores) -> Iterator[Finding]:
    if (done := scores.good_done).of:
        yield Finding(_nuisance(1 - done.count / done.of), f"{done} good runs end done.")
    if (alarms := scores.good_with_fault).of:
        level = _nuisance(alarms.count / alarms.of)
        yield Finding(level, f"{alarms} runs in which nothing went wrong have a fault.")
    if (wrong := scores.failed_done).of:
        yield Finding(_harm(wrong.count / wrong.of), f"{wrong} failed runs are taken for done.")
    else:
        yield Finding(FINE, "No run is marked as failed in outcomes.csv, so faults are not tested.")
    if (caught := scores.fault_in_time).of:
        yield Finding(
            _nuisance(1 - caught.count / caught.of),
            f"{caught} failed runs have a fault within {IN_TIME_SECONDS:g} s of going wrong.",
        )


def _nuisance(share: float) -> int:
    return FLAWED if round(share, 6) > TOLERATED else FINE


def _harm(share: float) -> int:
    """A wrong `done` is acted on, so even one counts."""
    return UNFIT if share > TOLERATED else FLAWED if share else FINE
