"""What `done` means, and each way in which a run can go wrong."""

from itertools import groupby

import pytest
from long_task import ENCODER, RATE, Move, long_model, perform, plan

from ae2_ros.task import State
from ae2_ros.task.following.follower import Follower
from ae2_ros.task.following.smoothing import smooth

ENDING = ["wait", "close", "wipe", "home"]
DROPS = ["open", "take", Move("put", 0, 0.3), Move("put", 0.3, 1, empty=True)]
AT_HOME = Move("home", 1, 1, seconds=5)


def follow(moves):
    frames, marks = perform(moves, seed=7)
    return Follower(long_model()).follow(ENCODER.embed(frames)), [start for _, start in marks]


def faults(estimates):
    return [fault for fault, _ in groupby(estimate.fault for estimate in estimates)]


def was_done(estimates):
    return any(estimate.state is State.DONE for estimate in estimates)


@pytest.mark.parametrize(
    ("moves", "wrong", "fault"),
    [
        ([*DROPS, *ENDING], 3, "deviation"),
        (["open", "take", "put", "wait", "wipe", "home"], 4, "skipped"),
        (["open", *ENDING], 1, "skipped"),
        (["open", "take", "put", "wait", "home", AT_HOME], 4, "abandoned"),
        (["open", Move("take", 0, 0.5), Move("take", 0.5, 0.5, seconds=20)], 2, "stalled"),
    ],
)
def test_a_run_that_goes_wrong_says_so_within_5_s_and_is_never_done(moves, wrong, fault):
    estimates, starts = follow(moves)
    raised = [bool(estimate.fault) for estimate in estimates].index(True) / RATE
    assert starts[wrong] <= raised <= starts[wrong] + 5
    assert estimates[-1].fault == fault
    assert not was_done(estimates)


def test_a_deviation_says_where_in_the_picture_it_is():
    estimates, _ = follow(DROPS)
    left, top, right, bottom = estimates[-1].fault_region
    assert 0.25 <= left < right <= 0.75 and 0.5 <= top < bottom


@pytest.mark.parametrize(
    "moves",
    [
        [*DROPS, "take", "put", *ENDING],
        ["open", "take", "put", "wait", "wipe", "close", "wipe", "home"],
        [
            "open",
            Move("take", 0, 0.5),
            Move("take", 0.5, 0.5, 20),
            Move("take", 0.5),
            "put",
            *ENDING,
        ],
    ],
)
def test_a_fault_clears_when_the_step_is_done_properly(moves):
    estimates, _ = follow(moves)
    before, _, *_, after = faults(estimates)
    assert (before, after, estimates[-1].state) == ("", "", State.DONE)


def test_a_wait_that_goes_on_and_on_is_a_stall():
    estimates, starts = follow(["open", "take", "put", Move("wait", seconds=30)])
    assert estimates[round((starts[-1] + 10) * RATE)].fault == ""
    assert estimates[-1].fault == "stalled"


def test_a_step_that_is_skipped_earns_no_progress():
    estimates, starts = follow(["open", "take", "put", "wait", "home", AT_HOME])
    assert estimates[-1].progress < estimates[round(starts[4] * RATE) - 1].progress + 0.1


@pytest.mark.parametrize("first", [2, 5, 6])
def test_a_run_that_is_joined_late_is_done(first):
    estimates, _ = follow(plan()[first:])
    assert (faults(estimates), estimates[-1].state) == ([""], State.DONE)


def test_neither_the_look_of_the_end_nor_a_frozen_camera_is_done():
    assert not was_done(follow([AT_HOME])[0])
    frames, _ = perform([*plan()[:-1], Move("home", 0, 0.7)])
    frames += [(frames[-1][0], frames[-1][1] + tick / RATE) for tick in range(1, 100)]
    assert not was_done(Follower(long_model()).follow(ENCODER.embed(frames)))


def test_hindsight_finds_the_same_outcomes():
    good, dropped, retried = (
        smooth(long_model(), ENCODER.embed(perform(moves)[0]))
        for moves in (plan(), [*DROPS, *ENDING], [*DROPS, "take", "put", *ENDING])
    )
    assert (good.done, dropped.done, retried.done) == (True, False, True)
    assert not good.faults
    assert [(fault, cleared) for fault, _, cleared in dropped.faults] == [("deviation", False)]
    assert [(fault, cleared) for fault, _, cleared in retried.faults] == [("deviation", True)]
