"""Where the answers leave the truth: at which boundaries, between which phases, and when."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ae2_ros.evaluation.truth import Answered, Answers, Truth, changes
from ae2_ros.task.graph import stretches

NO_PHASE = ""


@dataclass(frozen=True)
class BoundaryError:
    """How the answers cross from one phase to the next. Times leave out the missed crossings."""

    before: str
    after: str
    crossings: int
    missed: int  # the answer never was `after` while that phase lasted
    median_seconds: float  # negative is early
    worst_seconds: float


@dataclass(frozen=True)
class Mistake:
    """A stretch of one run with one wrong answer."""

    truth: str
    said: str  # or NO_PHASE
    start: float
    seconds: float


def crossings(truth: Truth, answers: Answers) -> Iterator[tuple[int, int, float]]:
    """For each true move on: the steps before and after, and how late the answer made it.

    The answer that counts is the first that names the new phase while it lasts; NaN if none does.
    """
    true, said = truth.by_name(truth.steps), truth.by_name(answers.steps)
    visits = {frames.start: frames for _, frames in stretches(truth.steps)}
    entries = np.append(0, changes(said))
    for start in truth.advances.tolist():
        right = start + np.flatnonzero(said[visits[start]] == true[start])
        entered = truth.stamps[entries[entries <= right[0]][-1]] if len(right) else math.nan
        yield int(true[start - 1]), int(true[start]), float(entered - truth.stamps[start])


def boundary_errors(runs: Sequence[Answered]) -> list[BoundaryError]:
    """One for each pair of phases that follow each other in these runs, in the task's order."""
    lateness = defaultdict(list)
    for truth, answers in runs:
        for before, after, seconds in crossings(truth, answers):
            lateness[before, after, truth.phases].append(seconds)
    errors = []
    for (before, after, phases), times in sorted(lateness.items()):
        found = [late for late in times if not math.isnan(late)]
        errors.append(
            BoundaryError(
                phases[before],
                phases[after],
                crossings=len(times),
                missed=len(times) - len(found),
                median_seconds=median(found),
                worst_seconds=max(found, key=abs, default=math.nan),
            )
        )
    return errors


def confusion(runs: Sequence[Answered]) -> dict[str, dict[str, int]]:
    """Frames by their true phase, in the task's order, then by the phase that was said."""
    frames: Counter[tuple[int, int]] = Counter()
    for truth, answers in runs:
        frames.update(zip(truth.by_name(truth.steps), truth.by_name(answers.steps), strict=True))
    counts: dict[str, dict[str, int]] = {}
    for (true, said), count in sorted(frames.items()):
        names = (*runs[0][0].phases, NO_PHASE)
        counts.setdefault(names[true], {})[names[said]] = count
    return counts


def mistakes(truth: Truth, answers: Answers) -> Iterator[Mistake]:
    """Each stretch in which one phase is taken for one other."""
    names = (*truth.phases, NO_PHASE)
    true, said = truth.by_name(truth.steps), truth.by_name(answers.steps)
    for _, frames in stretches(true * len(names) + said):
        start, stop = frames.start, frames.stop
        if true[start] != said[start]:
            first, last = truth.stamps[[start, min(stop, len(truth.stamps) - 1)]].tolist()
            yield Mistake(names[true[start]], names[said[start]], first, last - first)


def median(values: Sequence[float]) -> float:
    """NaN of no values."""
    return float(np.median(values)) if values else math.nan
