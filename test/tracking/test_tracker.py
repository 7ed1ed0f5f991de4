import math

import numpy as np
import pytest
from toy_task import PHASES, build_toy_model, toy_frame, toy_graph, toy_run, with_encoder

import ae2_ros
from ae2_ros.encoder import BadEmbedding
from ae2_ros.errors import Ae2Error
from ae2_ros.task import State
from ae2_ros.tracker import Tracker


@pytest.fixture
def tracker(toy_model):
    return ae2_ros.Tracker.load(toy_model, "cpu")


def follow(tracker, run):
    return [estimate for _, estimate in tracker.track(run)]


def progress(estimates):
    return np.array([estimate.progress for estimate in estimates])


def test_a_plain_run_goes_through_the_phases_and_is_done(tracker):
    estimates = follow(tracker, toy_run())
    assert tuple(dict.fromkeys(estimate.phase for estimate in estimates)) == PHASES
    np.testing.assert_allclose(progress(estimates), np.linspace(0, 1, 61), atol=0.04)
    assert [estimates[at].state for at in (0, 50, -1)] == [State.TRACKING] * 2 + [State.DONE]


def test_an_estimate_describes_the_moment(tracker):
    halfway = follow(tracker, toy_run())[30]
    assert (halfway.phase, halfway.step, halfway.phase_names) == ("carry", 1, PHASES)
    assert halfway.confidence == halfway.phase_probabilities[1] > 0.9
    assert halfway.phase_progress == pytest.approx(0.5, abs=0.1)
    assert halfway.seconds_left == pytest.approx(3, abs=0.3)
    assert halfway.demonstration == "exo/a.mp4"
    assert halfway.demonstration_time == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize("cut", [5, 19, 34])
def test_later_frames_change_no_earlier_estimate(tracker, cut):
    run = toy_run()
    other = run[:cut] + [(toy_frame(0.9), stamp) for _, stamp in run[cut:]]
    assert follow(tracker, other)[:cut] == follow(tracker, run)[:cut]


def test_batches_give_what_single_frames_give(tracker):
    run = toy_run((0, 0), (3, 0.6), (3.1, 0.2), (8, 1), rate=17)
    batched = follow(tracker, run)
    embedded = tracker.follow(tracker.encoder.embed(run))
    tracker.reset()
    single = [tracker.update(*frame) for frame in run]
    for estimates in (batched, embedded):
        assert [(e.state, e.phase) for e in estimates] == [(e.state, e.phase) for e in single]
        np.testing.assert_allclose(progress(estimates), progress(single), atol=1e-4)


def test_the_camera_rate_does_not_matter(tracker):
    slow, fast = (progress(follow(tracker, toy_run(rate=rate))) for rate in (10, 30))
    np.testing.assert_allclose(fast[::3], slow, atol=0.03)


def test_it_holds_still_in_a_noisy_pause(tracker):
    rng = np.random.default_rng(0)
    run = [
        (rgb + rng.integers(0, 4, rgb.shape, np.uint8), stamp)
        for rgb, stamp in toy_run((0, 0), (3, 0.5), (63, 0.5))
    ]
    paused = progress(follow(tracker, run))[40:]
    assert np.ptp(paused) < 0.01
    assert paused[0] == pytest.approx(0.5, abs=0.04)


def test_it_follows_a_setback_within_a_second(tracker):
    estimates = follow(tracker, toy_run((0, 0), (3.6, 0.6), (3.7, 0.1), (9.1, 1)))
    assert estimates[36].phase == "carry"
    assert estimates[47].progress == pytest.approx(0.27, abs=0.05)
    assert estimates[-1].state is State.DONE


def test_it_finds_its_place_after_a_late_start(tracker):
    estimates = follow(tracker, toy_run((0, 0.5), (3, 1)))
    assert estimates[5].progress == pytest.approx(0.58, abs=0.05)


@pytest.mark.parametrize("level", [0, 120])
def test_a_covered_lens_is_lost_and_the_task_is_found_again(tracker, level):
    rng = np.random.default_rng(0)
    run = toy_run()
    for index in range(15, 35):
        run[index] = (rng.integers(level, level + 9, (48, 64, 3), np.uint8), run[index][1])
    estimates = follow(tracker, run)
    assert {(e.state, e.phase) for e in estimates[17:35]} == {(State.LOST, "")}
    assert math.isnan(estimates[20].progress)
    assert estimates[42].progress == pytest.approx(0.7, abs=0.05)


def test_resting_where_the_task_ends_is_not_done(tracker):
    for run in (toy_run((0, 1), (30, 1)), toy_run((0, 0), (1, 0.15), (1.1, 1), (30, 1))):
        assert State.DONE not in {estimate.state for estimate in follow(tracker, run)}


@pytest.mark.parametrize(("stop", "state"), [(0.93, State.DONE), (0.85, State.TRACKING)])
def test_coming_to_rest_is_done_only_near_the_end(tracker, stop, state):
    estimates = follow(tracker, toy_run((0, 0), (5.5, stop), (9, stop)))
    assert (estimates[55].state, estimates[-1].state) == (State.TRACKING, state)


def test_done_comes_after_a_dropout_or_from_a_slow_camera(tracker):
    run = toy_run((0, 0), (6, 1), (8, 1))
    for frames in (run[:36] + run[52:], run[::10]):
        assert follow(tracker, frames)[-1].state is State.DONE
    assert follow(tracker, run[:10] + run[60:])[-1].state is not State.DONE


def test_after_done_a_new_attempt_is_picked_up(tracker):
    estimates = follow(tracker, toy_run((0, 0), (6, 1), (16, 1), (16.1, 0), (22.1, 1)))
    assert {estimate.state for estimate in estimates[60:160]} == {State.DONE}
    assert (estimates[170].state, estimates[170].phase) == (State.TRACKING, "reach")
    assert estimates[-1].state is State.DONE


def test_a_task_with_one_phase_has_progress_and_an_end():
    estimates = follow(Tracker(build_toy_model(("task",)), "cpu"), toy_run())
    assert estimates[30].progress == pytest.approx(0.5, abs=0.04)
    assert (estimates[-1].state, estimates[-1].phase) == (State.DONE, "task")


def test_a_frame_out_of_order_changes_nothing(tracker):
    run = toy_run()
    estimates = follow(tracker, [*run[:30], (toy_frame(0.9), 2.55), *run[30:]])
    assert estimates.pop(30) == estimates[29]
    np.testing.assert_allclose(progress(estimates), progress(follow(tracker, run)), atol=1e-4)


def test_stamps_that_never_advance_still_track(tracker):
    estimates = follow(tracker, [(rgb, 7.0) for rgb, _ in toy_run(rate=30)])
    assert estimates[90].progress == pytest.approx(0.5, abs=0.04)


def test_a_loop_starts_a_new_attempt(tracker):
    estimates = progress(follow(tracker, toy_run() * 2))
    np.testing.assert_allclose(estimates[61:], estimates[:61], atol=1e-4)


def test_stamps_since_1970_give_the_same_estimates(tracker):
    late = [(rgb, stamp + 1.8e9) for rgb, stamp in toy_run()]
    expected = progress(follow(tracker, toy_run()))
    np.testing.assert_allclose(progress(follow(tracker, late)), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("rgb", "stamp"),
    [
        (np.zeros((8, 8), np.uint8), 0.0),
        (np.zeros((8, 8, 3)), 0.0),
        (np.zeros((0, 8, 3), np.uint8), 0.0),
        (None, 0.0),
        (toy_frame(0), math.nan),
        (toy_frame(0), None),
    ],
)
def test_bad_arguments_are_named(tracker, rgb, stamp):
    with pytest.raises(Ae2Error, match="must be"):
        tracker.update(rgb, stamp)


def test_nan_from_the_encoder_is_refused():
    broken = Tracker(with_encoder(build_toy_model(), toy_graph(gain=math.nan)), "cpu")
    with pytest.raises(BadEmbedding):
        broken.update(toy_frame(0), 0.0)


def test_smoothing_has_no_gaps_and_lets_a_setback_fall(tracker):
    run = toy_run((0, 0), (3.6, 0.6), (3.7, 0.1), (9.1, 1))
    run[60:66] = [(np.zeros_like(rgb), stamp) for rgb, stamp in run[60:66]]
    smoothed = tracker.smooth(tracker.encoder.embed(run))
    truth = np.interp(np.arange(len(run)) / 10, [0, 3.6, 3.7, 9.1], [0, 0.6, 0.1, 1])
    assert np.abs(smoothed.progress - truth).mean() < 0.03
    assert smoothed.lost[63]
