"""The `await_phase` action. Goals are coroutines, so any number wait on the one thread."""

from dataclasses import fields
from typing import Any

from ae2_msgs.action import AwaitPhase
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from std_msgs.msg import Header

from ae2_ros.nodes.attempt import Attempt
from ae2_ros.nodes.base_node import BaseNode
from ae2_ros.nodes.messages import estimate_message
from ae2_ros.nodes.phase_goal import PhaseGoal, Verdict
from ae2_ros.task import Estimate, State, StepGraph

INACTIVE = "The tracker is not active."


class AwaitPhaseServer:
    """Judges every open goal at each estimate and each tick."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._open: list[tuple[Any, PhaseGoal, Future]] = []
        self._attempt: Attempt | None = None  # None while the tracker is not active
        self._estimate, self._header = Estimate(State.WAITING), Header()
        self._server = ActionServer(
            node,
            AwaitPhase,
            "await_phase",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def begin(self, graph: StepGraph, joined: bool) -> None:
        """Judge by a new attempt, which may be under way already if it is `joined`."""
        self._attempt = Attempt(graph, joined)

    def interrupt(self, reason: str = INACTIVE) -> None:
        """End all goals, and those that come until the next `begin`."""
        self._attempt = None
        self.review(reason)

    def update(self, estimate: Estimate, header: Header, stamp: float) -> None:
        """Feed back a new estimate, and end the goals that it decides."""
        self._estimate, self._header = estimate, header
        if self._attempt is not None:
            self._attempt = self._attempt.after(estimate, stamp)
        for handle, _, _ in self._open:
            handle.publish_feedback(
                AwaitPhase.Feedback(estimate=estimate_message(estimate, header))
            )
        self.review()

    def review(self, interruption: str = INACTIVE) -> None:
        """End the goals that are decided."""
        attempt, still_open, told_done = self._attempt, [], False
        for handle, goal, ended in self._open:
            verdict: Verdict | None
            if handle.is_cancel_requested:
                verdict = Verdict("CANCELED", "Canceled.")
            elif attempt is None:
                verdict = Verdict("INTERRUPTED", interruption)
            elif verdict := goal.judge(attempt, self._node.seconds()):
                told_done |= verdict.outcome == "REACHED" and goal.ends(attempt)
            if verdict is None:
                still_open.append((handle, goal, ended))
            else:
                ended.set_result((verdict, estimate_message(self._estimate, self._header)))
        self._open = still_open
        if attempt is not None and told_done:  # only now, so that all who waited are told
            attempt.is_over = True

    async def _execute(self, handle: Any) -> Any:
        ended = Future()
        goal = PhaseGoal(*(getattr(handle.request, field.name) for field in fields(PhaseGoal)))
        self._open.append((handle, goal, ended))
        (outcome, reason), estimate = await ended
        # Nothing may be awaited from here on: rclpy 7.1.9 sends an empty result if the executor
        # gets a turn between the end of a goal and the return of its result (rclpy issue 1598).
        {"REACHED": handle.succeed, "CANCELED": handle.canceled}.get(outcome, handle.abort)()
        return AwaitPhase.Result(
            outcome=getattr(AwaitPhase.Result, outcome), reason=reason, estimate=estimate
        )
