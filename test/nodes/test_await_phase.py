"""The AwaitPhase action, against the running tracker."""

import itertools

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from ros_images import raw_image, stamped
from toy_task import toy_frame, toy_run

WITH_REST = toy_run((0, 0), (6, 1), (9, 1))


class Waiter:
    def __init__(self, rig):
        from ae2_msgs.action import AwaitPhase

        self.rig, self.action, self.feedback = rig, AwaitPhase, []
        self.client = ActionClient(rig.node, AwaitPhase, "await_phase")
        rig.until(self.client.server_is_ready)

    def send(self, phase, **limits):
        goal = self.action.Goal(
            phase=phase, **{"stall_timeout": 0.0, "lost_timeout": 0.0, **limits}
        )
        sent = self.client.send_goal_async(
            goal, lambda m: self.feedback.append(m.feedback.estimate)
        )
        handle = self.rig.result(sent)
        return handle, handle.get_result_async()

    def check(self, ended, status, outcome, reason, showing=None):
        """Wait for the end of a goal, while the camera is `showing` one frame."""
        stamps = itertools.count(1010, 0.1)

        def show():
            self.rig.camera.publish(stamped(raw_image(showing), next(stamps)))

        answer = self.rig.result(ended, None if showing is None else show)
        assert answer.status == getattr(GoalStatus, f"STATUS_{status}")
        assert answer.result.outcome == getattr(answer.result, outcome)
        assert reason in answer.result.reason
        return answer.result.estimate


@pytest.fixture(scope="module")
def _client(_shared_rig):
    return Waiter(_shared_rig)


@pytest.fixture
def waiter(running, _client):
    running.add_camera()
    return _client


def test_goals_succeed_as_their_phases_are_reached(waiter):
    (_, carry), (_, done) = waiter.send("carry"), waiter.send("done")
    waiter.rig.play(toy_run()[:30])
    assert waiter.check(carry, "SUCCEEDED", "REACHED", "carry").phase == "carry"
    assert not done.done()
    waiter.rig.play(toy_run()[30:])
    last = waiter.check(done, "SUCCEEDED", "REACHED", "done", showing=toy_frame(1.0))
    assert last.state == last.DONE
    assert {"reach", "carry", "retreat"} <= {estimate.phase for estimate in waiter.feedback}


def test_a_goal_can_be_cancelled(waiter):
    handle, ended = waiter.send("carry")
    assert waiter.rig.result(handle.cancel_goal_async()).goals_canceling
    waiter.check(ended, "CANCELED", "CANCELED", "Canceled")


@pytest.mark.parametrize(
    ("phase", "limits", "showing", "outcome", "reason"),
    [
        ("done", {"timeout": 0.2}, toy_frame(0.1), "TIMED_OUT", "0.2 s"),
        ("done", {"stall_timeout": 0.3}, toy_frame(0.1), "STALLED", "'reach'"),
        ("done", {"lost_timeout": 0.2}, None, "LOST", "no frames"),
        ("pour", {}, None, "UNKNOWN_PHASE", "reach, carry, retreat, done"),
    ],
)
def test_a_goal_aborts_with_its_reason(waiter, phase, limits, showing, outcome, reason):
    waiter.check(waiter.send(phase, **limits)[1], "ABORTED", outcome, reason, showing)


def test_a_goal_aborts_when_the_view_is_not_the_task(rig):
    rig.start_tracker(frame_timeout=3600.0)
    rig.add_camera()
    covered = np.full((48, 64, 3), 9, np.uint8)
    last = rig.play([(covered, index / 10) for index in range(30)])[-1]
    assert (last.state, last.phase) == (last.LOST, "")
    waiter = Waiter(rig)
    waiter.check(waiter.send("done", lost_timeout=0.2)[1], "ABORTED", "LOST", "not this task")

    _, ended = waiter.send("done")
    rig.diagnostics()  # by now the request for the result has arrived
    rig.tracker.popen.terminate()
    waiter.check(ended, "ABORTED", "INTERRUPTED", "not active")


def test_an_attempt_that_is_over_answers_no_more_goals(waiter):
    (_, first), (_, beside) = waiter.send("done"), waiter.send("done")
    waiter.rig.play(WITH_REST)
    for ended in (first, beside):
        waiter.check(ended, "SUCCEEDED", "REACHED", "done")
    for phase in ("done", "carry"):
        _, ended = waiter.send(phase, timeout=0.3)
        waiter.check(ended, "ABORTED", "TIMED_OUT", "No new attempt", showing=toy_frame(1.0))

    _, second = waiter.send("done")
    waiter.rig.reset()
    waiter.rig.play(WITH_REST, epoch=2000)
    assert waiter.check(second, "SUCCEEDED", "REACHED", "done").header.stamp.sec > 2000


def test_the_last_attempts_picture_reaches_nothing_after_reset(waiter):
    _, ended = waiter.send("carry")
    waiter.rig.play(toy_run((0, 1), (4, 1)))
    waiter.rig.play(toy_run((0, 0), (2, 0), (8, 1)), epoch=1004.1)
    reached = waiter.check(ended, "SUCCEEDED", "REACHED", "carry")
    assert reached.phase == "carry"
    assert reached.header.stamp.sec >= 1007


def test_a_fault_is_published_and_aborts_the_goal_that_asks_for_it(waiter):
    (_, strict), (_, lenient) = waiter.send("done", fault_timeout=0.1), waiter.send("done")
    rig = waiter.rig
    last = rig.play(toy_run((0, 0), (3.6, 0.6), (5, 0), (8, 0)))[-1]  # it gives up, and goes home
    assert (last.state, last.fault) == (last.TRACKING, "abandoned")
    rig.until(lambda: {"", "abandoned"} <= set(rig.values("fault")))
    assert waiter.check(strict, "ABORTED", "FAULT", "A fault stands", showing=toy_frame(0.0)).fault
    assert not lenient.done()

    rig.play(WITH_REST, epoch=last.header.stamp.sec + 100)
    assert waiter.check(lenient, "SUCCEEDED", "REACHED", "done").fault == ""
