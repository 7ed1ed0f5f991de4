import math
from dataclasses import replace

import numpy as np
import pytest

from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.live_metrics import LiveScores
from ae2_ros.evaluation.mistakes import BoundaryError
from ae2_ros.evaluation.outcomes import Ending, Tally, score_outcomes
from ae2_ros.evaluation.tables import outcome_table
from ae2_ros.evaluation.verdict import FINE, FLAWED, HEADLINES, UNFIT, judge
from ae2_ros.recordings import Outcome
from ae2_ros.task import Estimate, State

SAID = {
    ".": Estimate(State.TRACKING),
    "d": Estimate(State.DONE),
    "x": Estimate(State.TRACKING, fault="deviation"),
    "s": Estimate(State.TRACKING, fault="skipped"),
}


def ending(seconds, result="succeeded", at=None):
    """`seconds` has a letter for what was said in each."""
    estimates = [SAID[letter] for letter in seconds]
    return Ending.of("run", Outcome(result, at), np.arange(len(seconds)), estimates)


@pytest.mark.parametrize(
    ("said", "delay"),
    [(".....xx", 2), ("..xxxxx", 0), ("xxxxxxx", None), ("xxxxxxs", 3), ("x...x..", 1)],
)
def test_only_a_fault_raised_when_the_run_went_wrong_has_caught_it(said, delay):
    assert ending(said, "failed", 3).delay == delay


def test_each_figure_counts_the_runs_that_it_is_about():
    scores = score_outcomes(
        [
            ending("...d"),
            ending(".x.d"),
            ending("..d."),
            ending(".x.d", at=1),  # a retry, so the fault is right
            ending("..x", "failed", 1),
            ending("........s", "failed", 1),
            ending(".d.", "failed", 1),
            ending("..x", "failed"),
        ]
    )
    assert scores.good_done == Tally(3, 4)
    assert scores.good_with_fault == Tally(1, 3)
    assert scores.failed_done == Tally(1, 4)
    assert scores.failed_with_fault == Tally(3, 4)
    assert scores.fault_in_time == Tally(1, 3)
    assert scores.fault_delay_seconds == 4


def test_a_time_past_the_clip_s_end_is_refused():
    with pytest.raises(Ae2Error, match="run went wrong at 30 s, but the clip lasts 2"):
        ending("...", "failed", 30)


def test_without_failed_runs_their_rows_are_left_out():
    table = outcome_table(score_outcomes([ending("..d")]))
    assert [cell for _, cell in table.rows] == ["1 of 1", "0 of 1"]


GOOD = LiveScores(95, 0.02, 0.2, 0, math.nan, 0, 100, 0, 2)


@pytest.mark.parametrize(
    ("scores", "others", "level", "words"),
    [
        (GOOD, [], FINE, "from 'b' to 'c', is usually 0.8 s early"),
        (replace(GOOD, f1=80), [], FLAWED, "Label one of the robot's training runs"),
        (replace(GOOD, f1=60), [], UNFIT, "Phase F1 is 60"),
        (replace(GOOD, false_done=50), [], UNFIT, "before that is due in 50%"),
        (GOOD, [ending("...")], FLAWED, "1 of 2 good runs end done"),
        (GOOD, [ending("..d", "failed")], UNFIT, "1 of 1 failed runs are taken for done"),
    ],
)
def test_the_verdict_leads_with_the_worst_finding(scores, others, level, words):
    boundaries = [BoundaryError("a", "b", 3, 0, 0.1, 2), BoundaryError("b", "c", 3, 0, -0.8, -1)]
    outcomes = score_outcomes([ending("..d"), *others])
    verdict = judge({"tracker": scores, "clock": GOOD}, boundaries, outcomes)
    assert verdict.headline == HEADLINES[level]
    assert words in verdict.findings[0].text
