import math

import numpy as np
import pytest
from toy_task import build_toy_model, toy_run

from ae2_ros.evaluation.live import baselines
from ae2_ros.evaluation.live_metrics import score_live
from ae2_ros.evaluation.live_runs import disturb
from ae2_ros.evaluation.mistakes import Mistake, boundary_errors, confusion, mistakes
from ae2_ros.evaluation.truth import Answers, Truth
from ae2_ros.tracker import Tracker

STAMPS = np.arange(61) / 10
PROGRESS = np.linspace(0, 1, 61)
STEPS = np.repeat([0, 1, 2], [20, 20, 21])


def truth(steps=STEPS, progress=PROGRESS, phases="abc", failed=False):
    return Truth(tuple(phases), STAMPS, steps, np.where(steps < 0, np.nan, progress), failed)


def score(truth, *answers):
    return score_live([(truth, Answers(*answers))])


def test_the_truth_scores_perfectly():
    scores = score(truth(), STEPS, PROGRESS, np.ones(61), PROGRESS > 0.95)
    assert (scores.f1, scores.done) == (100, 100)
    assert scores.progress_error == scores.delay_seconds == scores.flickers_per_minute == 0
    assert scores.lost == scores.false_done == scores.calibration_error == 0
    assert math.isnan(scores.recovery_seconds)


def test_a_frame_with_no_phase_is_wrong():
    scores = score(truth(), np.full(61, -1), np.full(61, np.nan))
    assert (scores.f1, scores.progress_error, scores.lost) == (0, 0.5, 100)


def test_delay_flickers_false_done_and_overconfidence_are_counted():
    said = np.repeat([0, 2, 0, 1, 2], [5, 2, 16, 20, 18])
    scores = score(truth(), said, PROGRESS, np.ones(61), said == 2)
    assert scores.delay_seconds == pytest.approx(0.3)
    assert scores.flickers_per_minute == pytest.approx(10)
    assert scores.false_done == 100
    assert scores.calibration_error == pytest.approx(100 * 8 / 61)


def test_recovery_runs_from_the_setback_until_progress_is_near():
    real = np.where(STAMPS < 3, PROGRESS, PROGRESS - 0.4)
    said = np.where(STAMPS < 3.75, PROGRESS, real)
    assert score(truth(progress=real), STEPS, said).recovery_seconds == pytest.approx(0.8)


@pytest.mark.parametrize("seed", range(5))
def test_a_disturbed_replay_has_all_four_mishaps(seed):
    frames, stamps = disturb(np.arange(201) / 10, np.random.default_rng(seed), 201)
    [jump] = np.flatnonzero(np.diff(frames) < 0)
    assert frames[0] <= 50
    assert frames[jump + 1] == pytest.approx(0.4 * frames[jump], abs=2)
    assert 81 <= np.bincount(frames).max() <= 85
    assert frames[-1] == 200
    np.testing.assert_allclose(np.diff(stamps), 0.1)


def test_only_the_baselines_that_can_go_back_follow_a_setback():
    tracker = Tracker(build_toy_model(), "cpu")
    named = baselines(tracker.model, [tracker.encoder.embed(toy_run())])
    seen = tracker.encoder.embed(toy_run((0, 0), (5, 0.85), (5.1, 0.1), (6, 0.25)))
    answers = {name: method(seen).steps for name, method in named.items()}
    assert {name: steps[30] for name, steps in answers.items()} == dict.fromkeys(named, 1)
    went_back = {name for name, steps in answers.items() if steps[-1] == 0}
    assert went_back == {"timing probe", "nearest neighbour"}


def test_two_steps_of_one_name_are_one_phase():
    scores = score(truth(phases="aba"), 2 - STEPS, PROGRESS, np.ones(61))
    assert (scores.f1, scores.calibration_error) == (100, 0)


@pytest.mark.parametrize("order", [(0, 1, 2, 1, 2, 3), (0, 3, 4, 1, 2, 5)])
def test_a_loop_or_another_order_is_no_setback_and_its_brief_steps_no_flicker(order):
    run = truth(np.repeat(order, [20, 6, 6, 6, 6, 17]), phases="abcdef")
    late = Answers(np.repeat(order, [22, 6, 6, 6, 6, 15]), PROGRESS)
    scores = score_live([(run, late)])
    assert not len(run.retries)
    assert math.isnan(scores.recovery_seconds)
    assert scores.flickers_per_minute == 0
    errors = boundary_errors([(run, late)])
    assert sum(error.crossings for error in errors) == 5
    assert [error.worst_seconds for error in errors] == pytest.approx([0.2] * len(errors))


def test_a_turn_of_a_loop_that_is_not_seen_is_missed_though_another_turn_is():
    run = truth(np.repeat([0, 1, 0, 1, 2], [10, 10, 10, 10, 21]))
    said = Answers(np.repeat([0, 1, 2], [27, 13, 21]), PROGRESS)
    first, *_ = boundary_errors([(run, said)])
    assert (first.before, first.after, first.crossings, first.missed) == ("a", "b", 2, 1)
    assert first.median_seconds == pytest.approx(-0.3)


@pytest.mark.parametrize(
    ("said_at", "done", "false_done"), [(2.7, 100, 100), (3.5, 100, 0), (5, 100, 0), (9, 0, 0)]
)
def test_done_is_due_at_the_end_row_and_later_frames_are_not_scored(said_at, done, false_done):
    steps = np.repeat([0, 1, 2, -1], [5, 5, 30, 21])
    progress = np.interp(STAMPS, (0, 1, 4), (0, 0.9, 1))
    scores = score(truth(steps, progress), steps, progress, np.ones(61), said_at <= STAMPS)
    assert (scores.done, scores.false_done) == (done, false_done)
    assert (scores.f1, scores.lost, scores.progress_error) == (100, 0, 0)


def test_done_before_the_last_step_is_false_however_short_that_step_is():
    steps = np.repeat([0, 1, 2], [20, 38, 3])
    assert score(truth(steps), steps, PROGRESS, None, PROGRESS > 0.9).false_done == 100


def test_any_done_in_a_failed_run_is_false():
    scores = score(truth(failed=True), STEPS, PROGRESS, None, PROGRESS > 0.95)
    assert scores.false_done == 100
    assert math.isnan(scores.done)


def test_frames_after_the_task_follow_a_disturbed_replay_as_they_are():
    frames, _ = disturb(np.arange(201) / 10, np.random.default_rng(0), 150)
    assert frames[-52:].tolist() == list(range(149, 201))
    assert frames[:-51].max() == 149


def test_mistakes_are_told_by_phase_and_by_stretch():
    run = truth(), Answers(np.repeat([0, -1, 0, 1, 2], [5, 5, 20, 10, 21]), PROGRESS)
    assert confusion([run]) == {"a": {"": 5, "a": 15}, "b": {"a": 10, "b": 10}, "c": {"c": 21}}
    assert list(mistakes(*run)) == [Mistake("a", "", 0.5, 0.5), Mistake("b", "a", 2, 1)]
