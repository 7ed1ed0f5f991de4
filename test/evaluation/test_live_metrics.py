import math
from dataclasses import replace

import numpy as np
import pytest
from toy_task import build_toy_model, toy_run

from ae2_ros.encoder import Embedded
from ae2_ros.encoder.vectors import unit
from ae2_ros.evaluation.live import methods
from ae2_ros.evaluation.live_metrics import Answers, score_live
from ae2_ros.evaluation.live_runs import Run, disturb
from ae2_ros.evaluation.self_check import self_check
from ae2_ros.tracker import Tracker

STAMPS = np.arange(61) / 10
PROGRESS = np.linspace(0, 1, 61)
STEPS = np.repeat([0, 1, 2], [20, 20, 21])


def run(progress=PROGRESS):
    return Run("run", Embedded(STAMPS, *np.zeros((3, 61, 1))), STEPS, progress)


def test_the_truth_scores_perfectly():
    scores = score_live([run()], [Answers(STEPS, PROGRESS, np.ones(61), PROGRESS > 0.95)])
    assert (scores.f1, scores.done) == (100, 100)
    assert scores.progress_error == scores.delay_seconds == scores.flickers_per_minute == 0
    assert scores.lost == scores.false_done == scores.calibration_error == 0
    assert math.isnan(scores.recovery_seconds)


def test_a_frame_with_no_phase_is_wrong():
    scores = score_live([run()], [Answers(np.full(61, -1), np.full(61, np.nan))])
    assert (scores.f1, scores.progress_error, scores.lost) == (0, 0.5, 100)


def test_delay_flickers_false_done_and_overconfidence_are_counted():
    said = np.repeat([0, 2, 0, 1, 2], [5, 2, 16, 20, 18])
    scores = score_live([run()], [Answers(said, PROGRESS, np.ones(61), said == 2)])
    assert scores.delay_seconds == pytest.approx(0.3)
    assert scores.flickers_per_minute == pytest.approx(10)
    assert scores.false_done == 100
    assert scores.calibration_error == pytest.approx(100 * 8 / 61)


def test_recovery_runs_from_the_setback_until_progress_is_near():
    truth = np.where(STAMPS < 3, PROGRESS, PROGRESS - 0.4)
    said = np.where(STAMPS < 3.75, PROGRESS, truth)
    assert score_live([run(truth)], [Answers(STEPS, said)]).recovery_seconds == pytest.approx(0.8)


@pytest.mark.parametrize("seed", range(5))
def test_a_disturbed_replay_has_all_four_mishaps(seed):
    frames, stamps = disturb(np.arange(201) / 10, np.random.default_rng(seed))
    [jump] = np.flatnonzero(np.diff(frames) < 0)
    assert frames[0] <= 50
    assert frames[jump + 1] == pytest.approx(0.4 * frames[jump], abs=2)
    assert 81 <= np.bincount(frames).max() <= 85
    assert frames[-1] == 200
    np.testing.assert_allclose(np.diff(stamps), 0.1)


def test_only_the_baselines_that_can_go_back_follow_a_setback():
    tracker = Tracker(build_toy_model(), "cpu")
    named = methods(tracker, [tracker.encoder.embed(toy_run())])
    seen = tracker.encoder.embed(toy_run((0, 0), (5, 0.85), (5.1, 0.1), (6, 0.25)))
    answers = {name: method(seen).steps for name, method in named.items()}
    assert {name: steps[30] for name, steps in answers.items()} == dict.fromkeys(named, 1)
    went_back = {name for name, steps in answers.items() if steps[-1] == 0}
    assert went_back == {"tracker", "timing probe", "nearest neighbour"}


def test_a_model_that_cannot_tell_frames_apart_is_told_so():
    model = build_toy_model()
    seen = Tracker(model, "cpu").encoder.embed(toy_run())
    muddled = Embedded(
        STAMPS,
        np.random.default_rng(0).permutation(seen.embeddings),
        seen.descriptors,
        seen.glances,
    )
    good, bad = (self_check(model, [Run("", s, STEPS, PROGRESS)], True) for s in (seen, muddled))
    assert "beats a clock" in good.verdict()
    assert "does not clearly beat a clock" in bad.verdict()


def test_runs_that_share_nothing_do_not_pass_by_being_scored_against_themselves():
    model = build_toy_model()
    seen = Tracker(model, "cpu").encoder.embed(toy_run())
    walks = unit(np.random.default_rng(0).normal(size=(3, 61, 32)).cumsum(1))
    runs = [
        Run(str(index), Embedded(STAMPS, walk, seen.descriptors, seen.glances), STEPS, PROGRESS)
        for index, walk in enumerate(walks)
    ]
    references = tuple(
        replace(model.references[0], name=r.name, fingerprint=r.name, embeddings=walk)
        for r, walk in zip(runs, walks, strict=True)
    )
    assert not self_check(replace(model, references=references), runs, True).is_good


def test_confidence_falls_to_the_share_of_left_out_runs_that_are_followed_rightly():
    model = build_toy_model()
    seen = Tracker(model, "cpu").encoder.embed(toy_run())
    right = Run("right", seen, STEPS, PROGRESS)
    wrong = Run("wrong", seen, (STEPS + 1) % 3, PROGRESS)

    def confidence(*runs):
        fitted = replace(model, temperature=self_check(model, runs, True).temperature)
        estimates = Tracker(fitted, "cpu").follow(seen)
        assert [e.step for e in estimates] == [e.step for e in Tracker(model, "cpu").follow(seen)]
        return np.mean([estimate.confidence for estimate in estimates])

    assert confidence(right) > 0.9
    assert confidence(right, right, right, wrong) == pytest.approx(0.75, abs=0.1)
