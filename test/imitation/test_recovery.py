"""With hindsight, a wrong turn is got over by going on. An empty gripper is not."""

import pytest
from long_task import ENCODER, Move, long_model, perform

from ae2_ros.imitation.recovery import recovered
from ae2_ros.task.following.smoothing import smooth

ENDING = ["wait", "close", "wipe", "home"]
ASTRAY = [Move("put", 0.5, 0.7, 2, empty=True), Move("put", 0.7, 0.5, 2, empty=True)]
DETOUR = [Move("put", 0, 0.5), *ASTRAY, Move("put", 0.5)]
DROP = [Move("put", 0, 0.3), Move("put", 0.3, 1, empty=True)]


def judged(*moves):
    frames, marks = perform(moves, seed=7)
    seen = ENCODER.embed(frames)
    before = smooth(long_model(), seen)
    assert not before.done
    return recovered(before, seen, long_model()), [start for _, start in marks]


def test_a_run_that_comes_back_from_a_wrong_turn_succeeds_after_a_fault():
    after, starts = judged("open", "take", *DETOUR, *ENDING)
    ((fault, at, cleared),) = after.faults
    assert after.done and fault == "deviation" and cleared and starts[3] <= at <= starts[5]


@pytest.mark.parametrize(
    "moves",
    [[*DROP, *ENDING], [*DETOUR, "wait", "close"]],
)
def test_a_run_that_lacks_a_part_of_the_task_still_fails(moves):
    after, _ = judged("open", "take", *moves)
    assert not after.done


def test_a_run_fails_where_it_breaks_off_and_not_at_the_wrong_turn_before():
    after, starts = judged("open", "take", *DETOUR, "wait", "wipe", "home")
    assert not after.done and [cleared for *_, cleared in after.faults] == [True, False]
    assert after.faults[1][1] == pytest.approx(starts[7], abs=1.5)
