"""How well something follows runs live. docs/accuracy.md defines each figure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from ae2_ros.evaluation.live_runs import Run
from ae2_ros.task import Estimate, State

NO_ANSWER_ERROR = 0.5  # the progress error of a frame with no progress
FLICKER_SECONDS = 1.0
SETBACK = 0.1  # a fall in true progress larger than this
RECOVERED = 0.15  # progress error
EARLY_DONE = 0.85  # `done` before this true progress is false
CONFIDENCE_BINS = 10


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


@dataclass(frozen=True)
class LiveScores:
    """NaN where a method or the runs give no ground for a figure. Shares are in percent."""

    f1: float
    progress_error: float
    delay_seconds: float
    flickers_per_minute: float
    recovery_seconds: float
    lost: float
    done: float
    false_done: float
    calibration_error: float


def score_live(runs: Sequence[Run], answers: Sequence[Answers]) -> LiveScores:
    """Score one method's answers, pooled over the frames of all runs."""
    pairs = list(zip(runs, answers, strict=True))
    truth = np.concatenate([run.steps for run in runs])
    said = np.concatenate([answer.steps for answer in answers])
    minutes = sum(np.ptp(run.stamps) for run in runs) / 60
    done = [(run, answer.done) for run, answer in pairs if answer.done is not None]
    confidence = [answer.confidence for answer in answers if answer.confidence is not None]
    return LiveScores(
        f1=100 * float(f1_score(truth, said, average="weighted", zero_division=0)),
        progress_error=float(np.concatenate([_errors(*pair) for pair in pairs]).mean()),
        delay_seconds=_median([delay for pair in pairs for delay in _delays(*pair)]),
        flickers_per_minute=float(sum(_flickers(*pair) for pair in pairs) / minutes),
        recovery_seconds=_median([time for pair in pairs for time in _recoveries(*pair)]),
        lost=100 * float((said < 0).mean()),
        done=_percent([bool(flags[run.progress >= EARLY_DONE].any()) for run, flags in done]),
        false_done=_percent([bool(flags[run.progress < EARLY_DONE].any()) for run, flags in done]),
        calibration_error=(
            _calibration_error(np.concatenate(confidence), said == truth)
            if confidence
            else math.nan
        ),
    )


def _errors(run: Run, answers: Answers) -> NDArray[np.float64]:
    return np.nan_to_num(np.abs(answers.progress - run.progress), nan=NO_ANSWER_ERROR)


def _changes(steps: NDArray[np.int64]) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(steps)) + 1


def _delays(run: Run, answers: Answers) -> Iterator[float]:
    """Seconds, early or late, from each true step forward to the nearest such answer."""
    said = _changes(answers.steps)
    for change in _changes(run.steps):
        if run.steps[change] > run.steps[change - 1]:
            entries = run.stamps[said[answers.steps[said] == run.steps[change]]]
            yield float(np.abs(entries - run.stamps[change]).min(initial=np.ptp(run.stamps)))


def _flickers(run: Run, answers: Answers) -> int:
    """Brief answers after which the phase does not move on."""
    changes = _changes(answers.steps)
    brief = np.diff(run.stamps[changes]) < FLICKER_SECONDS
    before, during, after = (
        answers.steps[c] for c in (changes[:-1] - 1, changes[:-1], changes[1:])
    )
    return int((brief & ~((before < during) & (during < after))).sum())


def _recoveries(run: Run, answers: Answers) -> Iterator[float]:
    """Seconds from each setback until progress is near the truth again, or the run ends."""
    near = _errors(run, answers) < RECOVERED
    near[-1] = True
    for setback in np.flatnonzero(np.diff(run.progress) < -SETBACK) + 1:
        yield float(run.stamps[setback + near[setback:].argmax()] - run.stamps[setback])


def _calibration_error(confidence: NDArray, right: NDArray[np.bool_]) -> float:
    """The mean gap between confidence and the share of right answers at that confidence."""
    bins = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    return 100 * float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else math.nan


def _percent(flags: Sequence[bool]) -> float:
    return 100 * float(np.mean(flags)) if flags else math.nan
