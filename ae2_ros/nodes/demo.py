"""`make demo`: play the sample into the real nodes over DDS, and print what they publish."""

import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Float32, String

from ae2_ros.nodes.loopback import loopback_environment
from ae2_ros.nodes.process import note_signals

VIDEO = Path("demo.mp4")
PATIENCE_SECONDS = 180  # for everything, on a slow machine
PRINT_EVERY = 0.05  # of progress


def main() -> None:
    os.environ.update(loopback_environment())
    interrupts = note_signals(signal.SIGINT)
    with ExitStack() as running:
        nodes = [
            _start(running, "tracker", "model:=sample"),
            _start(running, "visualizer", f"record:={VIDEO}"),
        ]
        player = ("player", "video:=sample", "loop:=false", "subscribers:=2")
        estimates = _listen(
            lambda: nodes.append(_start(running, *player)),
            lambda: not interrupts and all(node.poll() is None for node in nodes),
        )
    if interrupts:
        sys.exit(130)
    if not estimates or any(node.returncode for node in nodes):
        sys.exit("The demo failed; the nodes' messages above say why.")
    print(f"{estimates} estimates arrived. The side-by-side video is {VIDEO.absolute()}")


def _start(running: ExitStack, name: str, *parameters: str) -> subprocess.Popen[bytes]:
    options = [word for parameter in parameters for word in ("-p", parameter)]
    command = [sys.executable, "-m", f"ae2_ros.nodes.{name}", "--ros-args", *options]
    process = running.enter_context(subprocess.Popen(command))
    running.callback(process.terminate)
    return process


def _listen(play: Callable[[], None], going_on: Callable[[], bool]) -> int:
    """Once the tracker is heard, `play`, and print what changes while the demo is `going_on`."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    listener = rclpy.create_node("demo")
    phases = [""]
    printed, estimates = None, 0

    def show(message: Float32) -> None:
        nonlocal printed, estimates
        if math.isnan(message.data) or not phases[-1]:
            return
        estimates += 1
        line = phases[-1], message.data // PRINT_EVERY
        if line != printed:
            printed = line
            bar = "#" * round(30 * message.data)
            print(
                f"/ae2/phase: {phases[-1]:<10} /ae2/progress: {message.data:.2f} [{bar:<30}]",
                flush=True,
            )

    listener.create_subscription(String, "/ae2/phase", lambda m: phases.append(m.data), 100)
    listener.create_subscription(Float32, "/ae2/progress", show, 100)
    deadline = time.monotonic() + PATIENCE_SECONDS

    def spin_until(ready: Callable[[], bool]) -> None:
        while not ready() and time.monotonic() < deadline and going_on():
            rclpy.spin_once(listener, timeout_sec=0.1)

    spin_until(lambda: len(phases) > 1)  # a waiting tracker publishes an empty phase
    if going_on():
        play()
    spin_until(lambda: False)
    rclpy.shutdown()
    return estimates


if __name__ == "__main__":
    main()
