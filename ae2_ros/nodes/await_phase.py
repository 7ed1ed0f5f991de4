"""The `await_phase` action. Goals are coroutines, so any number wait on the one thread."""

from typing import Any

from ae2_msgs.action import AwaitPhase
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from std_msgs.msg import Header

from ae2_ros.nodes.base_node import BaseNode
from ae2_ros.nodes.messages import estimate_message
from ae2_ros.nodes.phase_goal import PhaseGoal, Verdict
from ae2_ros.task import Estimate, State


class AwaitPhaseServer:
    """Judges every open goal at each estimate and each tick."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._open: list[tuple[Any, PhaseGoal, Future]] = []
        self._estimate, self._header = Estimate(State.WAITING), Header()
        self._server = ActionServer(
            node,
            AwaitPhase,
            "await_phase",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def update(self, estimate: Estimate, header: Header) -> None:
        """Feed back a new estimate, and end the goals that it decides."""
        self._estimate, self._header = estimate, header
        for handle, _, _ in self._open:
            handle.publish_feedback(
                AwaitPhase.Feedback(estimate=estimate_message(estimate, header))
            )
        self.review()

    def review(self, interruption: str = "") -> None:
        """End the goals that are decided or, given a reason to interrupt them, all."""
        still_open = []
        for handle, goal, ended in self._open:
            verdict: Verdict | None
            if handle.is_cancel_requested:
                verdict = Verdict("CANCELED", "Canceled.")
            elif interruption:
                verdict = Verdict("INTERRUPTED", interruption)
            else:
                verdict = goal.judge(self._estimate, self._node.seconds())
            if verdict is None:
                still_open.append((handle, goal, ended))
            else:
                ended.set_result(self._conclude(handle, verdict))
        self._open = still_open

    async def _execute(self, handle: Any) -> Any:
        asked, ended = handle.request, Future()
        goal = PhaseGoal(asked.phase, asked.timeout, asked.stall_timeout, asked.lost_timeout)
        self._open.append((handle, goal, ended))
        return await ended

    def _conclude(self, handle: Any, verdict: Verdict) -> Any:
        {"REACHED": handle.succeed, "CANCELED": handle.canceled}.get(
            verdict.outcome, handle.abort
        )()
        return AwaitPhase.Result(
            outcome=getattr(AwaitPhase.Result, verdict.outcome),
            reason=verdict.reason,
            estimate=estimate_message(self._estimate, self._header),
        )
