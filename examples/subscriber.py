"""Act on the tracker's phase. Copy this into your own package; it needs only rclpy."""

from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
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
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(PhaseFollower())
    rclpy.try_shutdown()
