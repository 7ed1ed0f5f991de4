"""`done` needs every required step, whatever the task's shape, and comes again in a new attempt."""

import pytest
from long_task import ENCODER, Move, fit, long_model, perform, plan, robot_run
from toy_task import toy_reference

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Outcome
from ae2_ros.task import State
from ae2_ros.task.following.follower import Follower

PLAIN = ["open", "take", "close", "home"]
TURN = ["take", "put"]


def model_of(*routes):
    runs = [routes[number % len(routes)] for number in range(6)]
    return fit(*(robot_run(n, route, labelled=n < len(routes)) for n, route in enumerate(runs)))


def follow(model, moves):
    return Follower(model).follow(ENCODER.embed(perform(moves, seed=7)[0]))


def is_good(model, moves):
    estimates = follow(model, moves)
    return estimates[-1].state is State.DONE and not any(own.fault for own in estimates)


def is_ever_done(model, moves):
    return any(estimate.state is State.DONE for estimate in follow(model, moves))


def test_a_last_loop_needs_its_fewest_turns_and_may_be_joined_late():
    model = model_of(["open", *TURN * 2], ["open", *TURN * 3])
    assert not is_ever_done(model, ["open", *TURN, Move("put", 1, 1, seconds=5)])
    assert follow(model, ["open", *TURN * 2, "take"])[-1].state is State.TRACKING
    assert is_good(model, ["open", *TURN * 3])
    assert is_good(model, TURN)


def test_both_of_two_last_steps_are_needed():
    model = model_of(["open", "take", "close", "wipe"], ["open", "take", "wipe", "close"])
    assert not is_ever_done(model, ["open", "take", "close", Move("close", 1, 1, seconds=5)])
    assert is_good(model, ["open", "take", "wipe", "close"])


def test_both_of_two_first_steps_are_needed():
    other = ["take", "open", "close", "home"]
    model = model_of(PLAIN, other)
    assert not is_ever_done(model, ["take", "close", "home"])
    assert is_good(model, other)


def test_what_follows_the_end_does_not_stand_for_the_last_step():
    frames, marks = perform(PLAIN)
    labelled = toy_reference(ENCODER, "ego/a.mp4", frames, [*marks[:3], (None, marks[3][1])])
    model = fit(labelled, *(robot_run(number, PLAIN) for number in range(5)))
    assert not is_ever_done(model, ["open", "take", "home"])
    assert is_good(model, PLAIN)


def test_one_attempt_after_another_raises_no_fault():
    task = ["wait", "open", "close"]
    assert is_good(model_of(task), task * 3)


def test_a_new_start_with_fewer_turns_clears_a_fault():
    dropped = [*plan(2)[:5], "take", Move("put", 0, 0.3), Move("put", 0.3, 1, empty=True)]
    estimates = follow(long_model(), [*dropped, *plan(1)])
    assert any(estimate.fault for estimate in estimates)
    assert estimates[-1].state is State.DONE


def test_a_gap_in_the_frames_that_ends_in_a_wait_is_no_fault():
    frames = [frame for frame in perform(plan(), seed=7)[0] if not 20 < frame[1] < 27]
    assert Follower(long_model()).follow(ENCODER.embed(frames))[-1].state is State.DONE


def test_a_failure_that_the_camera_cannot_see_makes_no_false_alarms():
    failed = [robot_run(number, PLAIN, outcome=Outcome("failed", 9.0)) for number in (8, 9)]
    model = fit(*failed, *(robot_run(n, PLAIN, labelled=not n) for n in range(5)))
    assert model.limits.oddness > 0.3


def test_labels_on_a_failed_run_alone_are_refused():
    failed = robot_run(9, PLAIN, labelled=True, outcome=Outcome("failed", 9.0))
    with pytest.raises(Ae2Error, match=r"Every labelled clip is failed.*ego/9"):
        fit(failed, *(robot_run(number, PLAIN) for number in range(3)))


@pytest.mark.parametrize("seconds", [4, 12])
def test_a_wait_may_be_shorter_or_longer_than_usual(seconds):
    moves = [Move("wait", seconds=seconds) if phase == "wait" else phase for phase in plan()]
    assert is_good(long_model(), moves)


def test_what_all_runs_do_before_the_first_label_belongs_to_the_first_step():
    frames, marks = perform(PLAIN)
    labelled = toy_reference(ENCODER, "ego/a.mp4", frames, marks[1:])
    model = fit(labelled, *(robot_run(number, PLAIN) for number in range(5)))
    assert not model.graph.loops
    assert {estimate.phase for estimate in follow(model, PLAIN[:2])} == {"take"}


def test_a_detour_in_the_first_step_is_got_over():
    detour = [Move("open", 0, 0.3), Move("home", 0.5, 0.5, 0.8), Move("open", 0.3)]
    estimates = follow(long_model(), [*detour, *plan(1)[1:]])
    assert {estimate.fault for estimate in estimates} == {"", "deviation"}
    assert estimates[-1].state is State.DONE
