"""A tracker process with a camera and a listener, on loopback, for node.py and soak.py."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy

from ae2_ros.nodes.loopback import loopback_environment
from ae2_ros.nodes.messages import EstimateMessage

PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Settings:
    """The tracker's parameters."""

    model: str = "sample"
    device: str = "auto"
    threads: int = 0


DEFAULTS = Settings()


class Rig:
    """Keeps the latest estimate and diagnostics, and calls `on_estimate` for each estimate."""

    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process
        self.node = rclpy.create_node("rig", namespace="/ae2")
        self.estimate = None
        self.diagnostics: dict[str, str] = {}
        self.on_estimate: Callable[..., None] = lambda _: None
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.node.create_subscription(EstimateMessage, "estimate", self._hear, 100)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnose, 10)

    def camera(self, kind: type, reliable: bool = True) -> Publisher:
        """A publisher that the tracker has subscribed to."""
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        publisher = self.node.create_publisher(
            kind, "image", QoSProfile(depth=5, reliability=policy)
        )
        self.until(publisher.get_subscription_count)
        return publisher

    def spin_until(self, moment: float) -> None:
        """Listen until `time.monotonic()` reaches `moment`."""
        while (left := moment - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def until(self, condition: Callable[[], object]) -> None:
        """Listen until `condition()` holds."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline or self.process.poll() is not None:
                raise RuntimeError("The tracker stopped answering.")
            self._executor.spin_once(timeout_sec=0.05)

    def settled_diagnostics(self) -> dict[str, str]:
        """The counts, once every frame that was sent has been dealt with."""
        self.diagnostics = {}
        self.until(lambda: self.diagnostics.get("state") == "waiting")
        return self.diagnostics

    def megabytes(self) -> float:
        """The tracker's resident memory."""
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def cpu_seconds(self) -> float:
        """What the tracker has used so far, in all its threads."""
        times = psutil.Process(self.process.pid).cpu_times()
        return times.user + times.system

    def _hear(self, message) -> None:
        self.estimate = message
        self.on_estimate(message)

    def _diagnose(self, message: DiagnosticArray) -> None:
        self.diagnostics = {pair.key: pair.value for pair in message.status[0].values}


@contextmanager
def running_tracker(settings: Settings) -> Iterator[tuple[Rig, float]]:
    """A rig whose tracker is ready, and the seconds from its start to its first message."""
    if EstimateMessage is None:
        sys.exit("This needs ae2_msgs: build and source the workspace (docs/install.md).")
    os.environ.update(loopback_environment())
    rclpy.init(args=["--ros-args", "--log-level", "error"])
    options = ["--log-level", "error"]
    for name, value in asdict(settings).items():
        options += ["-p", f"{name}:={value}"]
    began = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, "-m", "ae2_ros.nodes.tracker", "--ros-args", *options],
        stdin=subprocess.DEVNULL,
    )
    rig = Rig(process)
    try:
        rig.until(lambda: rig.estimate)
        yield rig, time.monotonic() - began
    finally:
        process.terminate()
        process.wait()
        rig.node.destroy_node()
        rclpy.try_shutdown()
