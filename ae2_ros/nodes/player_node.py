"""The player: a recording in place of a camera."""

import time

from rclpy.time import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ae2_ros.errors import Ae2Error
from ae2_ros.nodes import settings
from ae2_ros.nodes.base_node import TICK_SECONDS, BaseNode
from ae2_ros.nodes.messages import OUTPUT_QOS, image_message
from ae2_ros.recordings import open_recording
from ae2_ros.sample import video_path

PAUSE_SECONDS = 0.3  # before a pass, for subscribers to finish connecting, and after it


class PlayerNode(BaseNode):
    """Publishes every frame on `image` at its own time, stamped as if filmed from now on.

    Each pass of a loop has the same stamps, as a bag's has, so the tracker starts anew.
    """

    def __init__(self) -> None:
        super().__init__("player", settings.PLAYER)
        if not self.setting("video"):
            raise Ae2Error("The parameter `video` is empty. Give a recording, or 'sample'.")
        episode = self.setting("episode")
        self._recording = open_recording(
            video_path(self.setting("video")),
            self.setting("camera") or None,
            None if episode < 0 else episode,
        )
        self._rewind()
        self._first_stamp: int | None = None  # nanoseconds; None until someone listens
        self._publisher = self.create_publisher(Image, "image", OUTPUT_QOS)
        self._alarm = self.create_timer(TICK_SECONDS, self._play, clock=self.steady_clock)

    def stop(self) -> None:
        self._alarm.cancel()

    def _rewind(self) -> None:
        self._frames = self._recording.frames()
        self._frame = next(self._frames, None)
        self._began = time.monotonic() + PAUSE_SECONDS

    def _play(self) -> None:
        if self._first_stamp is None:
            if self._publisher.get_subscription_count() < self.setting("subscribers"):
                return
            self._began = time.monotonic() + PAUSE_SECONDS
            self._first_stamp = self.get_clock().now().nanoseconds + round(PAUSE_SECONDS * 1e9)
            self.get_logger().info(
                f"Playing {self._recording.name} on {self._publisher.topic_name}."
            )
        elif self._frame is not None:
            stamp = Time(nanoseconds=self._first_stamp + round(self._frame.stamp * 1e9))
            header = Header(stamp=stamp.to_msg(), frame_id="camera")
            self._publisher.publish(image_message(self._frame.rgb, header))
            self._frame = next(self._frames, None)
        elif self.setting("loop"):
            self._rewind()
        else:
            self.finished = True
        wait = self._began + self._frame.stamp - time.monotonic() if self._frame else PAUSE_SECONDS
        self._alarm.timer_period_ns = round(max(wait, 1e-3) * 1e9)
        self._alarm.reset()
