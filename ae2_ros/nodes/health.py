"""Count what becomes of the frames, and tell it in the log and on /diagnostics."""

import math
import time
from collections import Counter, deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ae2_ros.nodes.camera import Camera
from ae2_ros.nodes.dds_profile import explain_remedies
from ae2_ros.nodes.messages import OUTPUT_QOS

SILENCE_SECONDS = 3.0  # without a frame, before the node explains
FROZEN_SECONDS = 2.0  # of one picture; a real sensor's noise changes every frame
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
        self._picture = np.zeros(0, np.uint8)  # the bytes of the latest frame
        self._heard = self._changed = self._reported = time.monotonic()
        self._processed_before = self._lost_before = 0

    def expect_frames(self) -> None:
        """Time the camera's silence from now: the node was not listening until then."""
        self._heard = self._changed = time.monotonic()

    def received(self, message: Any) -> None:
        """Count a frame that arrived."""
        self._received += 1
        self._heard = time.monotonic()
        self._logged.pop("silence", None)
        picture = np.frombuffer(message.data, np.uint8)
        if not np.array_equal(picture, self._picture):
            self._picture, self._changed = picture, self._heard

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
        if listening:
            self._check_camera(now)
        else:
            self.expect_frames()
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

    def _check_camera(self, now: float) -> None:
        camera = self._camera
        if now - self._heard > SILENCE_SECONDS:
            explanation = camera.explain_silence()
            if explanation != self._explanation:  # discovery can take longer than the silence
                self._explanation = explanation
                self._logged.pop("silence", None)
            self._warn("silence", explanation)
        elif self._heard - self._changed > FROZEN_SECONDS:
            self._warn(
                "frozen",
                f"The picture on {camera.describe()} has stayed the same, byte for byte, "
                f"for {self._heard - self._changed:.0f} s. Unless it is a simulation at rest, the "
                "camera or its driver has frozen.",
            )
        if len(publishers := camera.publishers()) > 1:
            self._warn(
                "publishers",
                f"{len(publishers)} publishers send on {camera.describe()}: "
                f"{', '.join(publishers)}. Their frames mix, so the phase may be wrong. "
                "Stop or remap all but one.",
            )
        if camera.lost > self._lost_before:
            lost = f"{camera.lost} frames were lost in transport on {camera.describe()}."
            self._warn("transport", f"{lost} {explain_remedies()}")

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
