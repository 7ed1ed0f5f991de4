"""How many raw 720p frames reach the tracker from a 30 Hz camera with default DDS settings."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
import tyro
from node import RATE, compressed, frames
from node_rig import Rig
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ae2_ros.nodes.dds_profile import RECEIVE_BYTES, profile_variable
from ae2_ros.nodes.loopback import loopback_environment
from ae2_ros.nodes.messages import image_message
from ae2_ros.nodes.stamps import stamp_seconds
from ae2_ros.sample import shipped

SMALL_BYTES = 212_992  # net.core.rmem_max on many systems
SHIPPED = shipped("launch/fastdds_receive_udp.xml").read_text()
SMALL = SHIPPED.replace(str(RECEIVE_BYTES), str(SMALL_BYTES))
EMPTY = '<profiles><participant profile_name="plain"><rtps/></participant></profiles>'
CASES = {  # name: the tracker's profile, a reliable camera, one that offers JPEG too
    "Best-effort; no profile": (EMPTY, False, False),
    "Best-effort; the default": (None, False, False),
    "Best-effort; small buffer": (SMALL, False, False),
    "Best-effort, with JPEG too; no profile": (EMPTY, False, True),
    "Reliable; no profile": (EMPTY, True, False),
    "Reliable; the default": (None, True, False),
    "Reliable; small buffer": (SMALL, True, False),
}


def main(seconds: float = 10.0) -> None:
    """Print a row for each kind of camera and each setting of the tracker."""
    os.environ.update(loopback_environment())
    rclpy.init(args=["--ros-args", "--log-level", "error"])
    print(f"net.core.rmem_max is {Path('/proc/sys/net/core/rmem_max').read_text()}")
    print(
        "| Camera; tracker | Frames that arrive | Stamp to estimate, median (ms) |\n|---|---|---|"
    )
    pictures = [(image_message(rgb, Header()), compressed(rgb)) for rgb in frames()]
    for name, (profile, reliable, jpeg) in CASES.items():
        with tempfile.NamedTemporaryFile("w", suffix=".xml") as file:
            print(profile, file=file, flush=True)
            variables = {profile_variable(): file.name} if profile else {}
            command = [sys.executable, "-m", "ae2_ros.nodes.tracker", "--ros-args"]
            command += ["--log-level", "error", "-p", "model:=sample", "-p", "threads:=1"]
            with subprocess.Popen(command, env=os.environ | variables) as tracker:
                rig = Rig(tracker)
                try:
                    share, delay = measure(rig, pictures, round(seconds * RATE), reliable, jpeg)
                finally:
                    tracker.terminate()
                    rig.node.destroy_node()
        print(f"| {name} | {share:.0%} | {1000 * delay:.0f} |", flush=True)


def measure(
    rig: Rig, pictures: list, count: int, reliable: bool, jpeg: bool
) -> tuple[float, float]:
    rig.until(lambda: rig.estimate and rig.diagnostics)
    cameras = [rig.camera(Image, reliable)]
    if jpeg:
        topic = "image/compressed"
        cameras.append(rig.node.create_publisher(CompressedImage, topic, qos_profile_sensor_data))
    delays = []

    def note_delay(estimate) -> None:
        if estimate.state != estimate.WAITING:
            delays.append(time.time() - stamp_seconds(estimate))

    rig.on_estimate = note_delay
    began = time.monotonic() + 0.3
    for index in range(count):
        rig.spin_until(began + index / RATE)
        for camera, message in zip(cameras, pictures[index % len(pictures)], strict=False):
            message.header.stamp = rig.node.get_clock().now().to_msg()
            camera.publish(message)
    received = int(rig.settled_diagnostics()["frames_received"])
    return received / count, float(np.median(delays or [np.nan]))


if __name__ == "__main__":
    tyro.cli(main)
