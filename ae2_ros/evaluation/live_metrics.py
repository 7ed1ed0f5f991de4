"""How well something follows runs live. docs/evaluation.md defines each figure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from ae2_ros.evaluation.mistakes import crossings, median
from ae2_ros.evaluation.truth import Answered, Answers, Truth, changes

NO_ANSWER_ERROR = 0.5  # the progress error of a frame with no progress
FLICKER_SECONDS = 1.0
RECOVERED = 0.15  # progress error
CONFIDENCE_BINS = 10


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


def score_live(runs: Sequence[Answered]) -> LiveScores:
    """Score one method's answers, pooled over the frames of all runs. Phases go by name."""
    true = np.concatenate([truth.by_name(truth.steps) for truth, _ in runs])
    said = np.concatenate([truth.by_name(answers.steps) for truth, answers in runs])
    minutes = sum(_seconds(truth) for truth, _ in runs) / 60
    done = [(truth, answers.done) for truth, answers in runs if answers.done is not None]
    confidence = [a.confidence[: truth.length] for truth, a in runs if a.confidence is not None]
    return LiveScores(
        f1=100 * float(f1_score(true, said, average="weighted", zero_division=0)),
        progress_error=float(np.concatenate([_errors(*run) for run in runs]).mean()),
        delay_seconds=median([delay for run in runs for delay in _delays(*run)]),
        flickers_per_minute=sum(_flickers(*run) for run in runs) / minutes if minutes else math.nan,
        recovery_seconds=median([time for run in runs for time in _recoveries(*run)]),
        lost=100 * float((said < 0).mean()),
        done=_percent([flags[t.may_be_done].any() for t, flags in done if not t.failed]),
        false_done=_percent([flags[~truth.may_be_done].any() for truth, flags in done]),
        calibration_error=(
            _calibration_error(np.concatenate(confidence), said == true) if confidence else math.nan
        ),
    )


def _seconds(truth: Truth) -> float:
    return float(np.ptp(truth.stamps[: truth.length]))


def _errors(truth: Truth, answers: Answers) -> NDArray[np.float64]:
    errors = np.abs(answers.progress - truth.progress)[: truth.length]
    return np.nan_to_num(errors, nan=NO_ANSWER_ERROR)


def _delays(truth: Truth, answers: Answers) -> Iterator[float]:
    """Seconds, early or late, at each true move on. A missed one costs the run's length."""
    for _, _, late in crossings(truth, answers):
        yield _seconds(truth) if math.isnan(late) else abs(late)


def _flickers(truth: Truth, answers: Answers) -> int:
    """Brief answers that are not a step on the way forward."""
    steps = answers.steps[: truth.length]
    taken = {(truth.steps[frame - 1], truth.steps[frame]) for frame in truth.advances}

    def moves_on(frame: int) -> bool:
        return steps[frame - 1] < steps[frame] or (steps[frame - 1], steps[frame]) in taken

    def on_the_way(start: int, stop: int) -> bool:
        a_real_turn = steps[start] in truth.steps[start:stop]
        comes_back = steps[start - 1] == steps[stop]
        return moves_on(start) and moves_on(stop) and (a_real_turn or not comes_back)

    return sum(
        not on_the_way(start, stop)
        for start, stop in pairwise(changes(steps).tolist())
        if truth.stamps[stop] - truth.stamps[start] < FLICKER_SECONDS
    )


def _recoveries(truth: Truth, answers: Answers) -> Iterator[float]:
    """Seconds from each setback until progress is near the truth again, or the run ends."""
    near = _errors(truth, answers) < RECOVERED
    near[-1] = True
    for setback in truth.setbacks:
        yield float(truth.stamps[setback + near[setback:].argmax()] - truth.stamps[setback])


def _calibration_error(confidence: NDArray, right: NDArray[np.bool_]) -> float:
    """The mean gap between confidence and the share of right answers at that confidence."""
    bins = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    return 100 * float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _percent(flags: Sequence[np.bool_]) -> float:
    return 100 * float(np.mean(flags)) if flags else math.nan
