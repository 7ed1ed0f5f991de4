"""A robot program: do each task in two steps, and let the tracker say when each step is over.

    python examples/sequence.py --task models/bin carry --task models/tidy "close drawer"

Copy this into your own package, and put your robot's commands into `move` and `halt`.
It needs only rclpy and ae2_msgs.
"""

import argparse
import signal
import sys
from pathlib import Path

import rclpy
from ae2_msgs.action import AwaitPhase
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

CONNECT_SECONDS = 30.0
LOST_SECONDS = 15.0  # long enough for the camera to come round to the next task


def move(what: str) -> None:
    """Start a motion or a policy, and return at once."""
    print(f"robot: {what}", flush=True)


def halt() -> None:
    """Stop whatever `move` started."""
    print("robot: halt", flush=True)


class Failed(Exception):
    """The program cannot go on."""


class TrackerClient(Node):
    """The tracker's action and its `model` parameter, as calls that block."""

    def __init__(self) -> None:
        super().__init__("sequence", namespace="/ae2")
        self.interrupted = False
        self._action = ActionClient(self, AwaitPhase, "await_phase")
        self._setter = self.create_client(SetParameters, "tracker/set_parameters")
        if not (
            self._action.wait_for_server(CONNECT_SECONDS)
            and self._setter.wait_for_service(CONNECT_SECONDS)
        ):
            raise Failed(f"No tracker with an await_phase action runs in {self.get_namespace()}.")

    def switch_task(self, model: str) -> None:
        """Load a model, which starts a new attempt too."""
        folder = model if model == "sample" else str(Path(model).absolute())
        parameter = Parameter("model", value=folder).to_parameter_msg()
        request = SetParameters.Request(parameters=[parameter])
        (answer,) = self._finish(self._setter.call_async(request)).results
        if not answer.successful:
            raise Failed(answer.reason)
        print(f"tracker: following {model}", flush=True)

    def wait_for(self, phase: str) -> None:
        """Return when the robot has reached `phase`. A fault that stands for 1 s ends the wait."""
        goal = AwaitPhase.Goal(phase=phase, fault_timeout=1.0, lost_timeout=LOST_SECONDS)
        handle = self._finish(self._action.send_goal_async(goal))
        try:
            result = self._finish(handle.get_result_async()).result
        except Failed:
            handle.cancel_goal_async()
            raise
        if result.outcome != result.REACHED:
            raise Failed(result.reason)
        print(f"tracker: {result.reason}", flush=True)

    def _finish(self, future):
        while not future.done():
            if self.interrupted:
                raise Failed("Interrupted.")
            if not self._action.server_is_ready():
                raise Failed("The tracker has gone.")
            rclpy.spin_once(self, timeout_sec=0.1)
        return future.result()


def run(tracker: TrackerClient, tasks: list[list[str]]) -> None:
    for model, phase in tasks:
        tracker.switch_task(model)
        try:
            move(f"first step, until '{phase}'")
            tracker.wait_for(phase)
            move("second step, to the end")
            tracker.wait_for("done")
        finally:
            halt()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--task",
        nargs=2,
        action="append",
        required=True,
        metavar=("MODEL", "PHASE"),
        help="a model folder, and the phase at which the second step begins; may be repeated",
    )
    tasks = parser.parse_args(remove_ros_args()[1:]).task
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        tracker = TrackerClient()
        # Ctrl-C is only noted, so that the context is still open when `halt` needs it.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: setattr(tracker, "interrupted", True))
        run(tracker, tasks)
    except Failed as failure:
        sys.exit(f"Stopped. {failure}")
    finally:
        rclpy.shutdown()


if __name__ == "__main__":
    main()
