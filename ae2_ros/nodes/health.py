"""Count what becomes of the frames, and tell it in the log and on /diagnostics."""

import math
import time
from collections import Counter, deque
from collections.abc import Mapping

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ae2_ros.nodes.camera import Camera
from ae2_ros.nodes.messages import OUTPUT_QOS
from ae2_ros.sample import shipped

SILENCE_SECONDS = 3.0  # without a frame, before the node explains
REPEAT_SECONDS = 30.0  # between log lines of one kind


class Health:
    """The tracker's account of itself."""

    def __init__(self, node: Node, camera: Camera) -> None:
        self._node = node
        self._camera = camera
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", OUTPUT_QOS)
        self._received = self._processed = 0
        self._bad: Counter[str] = Counter()
        self._latencies: deque[float] = deque(maxlen=1000)  # seconds, of the latest frames
        self._problems: dict[str, str] = {}  # by kind, since the last report
        self._logged: dict[str, float] = {}  # when each kind was last logged
        self._explanation = ""
        self._heard = self._reported = time.monotonic()
        self._processed_before = self._lost_before = 0

    def received(self) -> None:
        """Count a frame that arrived."""
        self._received += 1
        self._heard = time.monotonic()
        self._logged.pop("silence", None)

    def processed(self, latency: float) -> None:
        """Count an estimate, published `latency` seconds after its frame arrived."""
        self._processed += 1
        self._latencies.append(latency)

    def bad_frame(self, kind: str, reason: str) -> None:
        """Count a frame that was skipped."""
        self._bad[kind] += 1
        self._warn(kind, f"Skipped a bad frame ({kind}): {reason}")

    def report(self, summary: str, listening: bool, facts: Mapping[str, object]) -> None:
        """Publish one status: `facts`, the counts, and the problems if any, else `summary`."""
        now = time.monotonic()
        if not listening:
            self._heard = now
        elif now - self._heard > SILENCE_SECONDS:
            explanation = self._camera.explain_silence()
            if explanation != self._explanation:  # discovery can take longer than the silence
                self._explanation = explanation
                self._logged.pop("silence", None)
            self._warn("silence", explanation)
        if self._camera.lost > self._lost_before:
            self._warn("transport", _explain_loss(self._camera))
        values = {**facts, **self._counts(now - self._reported)}
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if self._problems else DiagnosticStatus.OK,
            name=f"{self._node.get_namespace().rstrip('/')}/{self._node.get_name()}",
            hardware_id=self._camera.topic,
            message=" ".join(self._problems.values()) or summary,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
        self._problems.clear()
        self._reported = now
        self._processed_before, self._lost_before = self._processed, self._camera.lost

    def _counts(self, elapsed: float) -> dict[str, object]:
        median, p99 = 1000 * np.percentile(self._latencies or [math.nan], [50, 99])
        return {
            "subscription": self._camera.describe(),
            "rate_hz": f"{(self._processed - self._processed_before) / elapsed:.1f}",
            "latency_median_ms": f"{median:.1f}",
            "latency_p99_ms": f"{p99:.1f}",
            "frames_received": self._received,
            "frames_processed": self._processed,
            "frames_lost": self._camera.lost,
            "frames_bad": self._bad.total(),
            **{f"frames_bad/{kind}": count for kind, count in self._bad.items()},
        }

    def _warn(self, kind: str, text: str) -> None:
        self._problems[kind] = text
        now = time.monotonic()
        if now - self._logged.get(kind, -math.inf) > REPEAT_SECONDS:
            self._logged[kind] = now
            self._node.get_logger().warning(text)


def _explain_loss(camera: Camera) -> str:
    return (
        f"{camera.lost} frames were lost in transport on {camera.describe()}. Make the camera "
        "reliable, use its compressed topic, or start both the camera and this node with "
        f"FASTRTPS_DEFAULT_PROFILES_FILE={shipped('launch/fastdds_large_images.xml')}."
    )
