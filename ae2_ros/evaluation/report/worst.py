"""The moments at which the tracker was most wrong."""

from collections.abc import Iterator, Sequence

from ae2_ros.evaluation.live import Played
from ae2_ros.evaluation.mistakes import mistakes
from ae2_ros.evaluation.report.stills import Still

MOST = 5  # of each kind


def wrong_phases(played: Sequence[Played]) -> list[Still]:
    """The middle frames of the longest stretches with a wrong phase."""
    found = [
        (mistake, run.clip.recording, run.tracked[0].stamps)
        for run in played
        if run.tracked
        for mistake in mistakes(*run.tracked)
    ]
    stills = []
    for mistake, recording, stamps in sorted(found, key=lambda row: -row[0].seconds)[:MOST]:
        said = f"said '{mistake.said}'" if mistake.said else "was lost"
        caption = f"In '{mistake.truth}', it {said} for {mistake.seconds:.1f}\N{NBSP}s."
        middle = stamps[stamps <= mistake.start + mistake.seconds / 2][-1]
        stills.append(Still(recording, float(middle), caption))
    return stills


def wrong_outcomes(played: Sequence[Played]) -> list[Still]:
    """Frames at which `done` or a fault was wrong or missing, the most harmful first."""
    found = [row for run in played for row in _wrong_outcome(run)]
    return [still for _, still in sorted(found, key=lambda row: row[0])[: 2 * MOST]]


def _wrong_outcome(run: Played) -> Iterator[tuple[int, Still]]:
    ending = run.ending

    def still(stamp: float, caption: str) -> Still:
        return Still(run.clip.recording, min(stamp, ending.seconds), caption)

    if ending.failed and ending.done_at is not None:
        when = ending.done_at if ending.at is None else ending.at
        yield 0, still(when, f"This run failed, but was done at {ending.done_at:.1f} s.")
    elif ending.failed and ending.at is not None and ending.delay is None:
        yield 2, still(ending.at, "It went wrong here, and no fault followed.")
    if not ending.failed and run.tracked and ending.done_at is not None:
        truth = run.tracked[0]
        if not truth.may_be_done[truth.stamps == ending.done_at].all():
            yield 1, still(ending.done_at, "It said done here, too early.")
    if ending.is_clean and ending.faults:
        fault, when = ending.faults[0]
        yield 3, still(when, f"Nothing went wrong, but it raised '{fault}'.")
    elif not ending.failed and not ending.ends_done:
        yield 4, still(ending.seconds, "This run succeeded, but did not end done.")
