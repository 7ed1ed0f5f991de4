"""Act on the tracker's phase. Copy this into your own package; it needs only rclpy."""

import signal

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String


class PhaseFollower(Node):
    """Calls `on_change` whenever /ae2/phase changes."""

    def __init__(self) -> None:
        super().__init__("phase_follower")
        self._phase: str | None = None
        self.create_subscription(String, "/ae2/phase", self._on_phase, 10)

    def on_change(self, phase: str) -> None:
        """Your task logic goes here. An empty phase means: do not act on the last one."""
        self.get_logger().info(f"Now in: {phase}" if phase else "There is no phase; holding still.")

    def _on_phase(self, message: String) -> None:
        if message.data != self._phase:
            self._phase = message.data
            self.on_change(message.data)


if __name__ == "__main__":
    # Ctrl-C is only noted. rclpy's own handler can close the context in the middle of a spin.
    interrupts: list[int] = []
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: interrupts.append(number))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    follower = PhaseFollower()
    while not interrupts:
        rclpy.spin_once(follower, timeout_sec=0.1)
    rclpy.shutdown()
