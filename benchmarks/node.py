"""The tracker node behind a 30 Hz 720p camera, over DDS on loopback. Needs ae2_msgs."""

import array
import itertools
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cv2
import numpy as np
import tyro
from node_rig import DEFAULTS, Settings, running_tracker
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from ae2_ros import Tracker
from ae2_ros.nodes.messages import image_message
from ae2_ros.nodes.stamps import stamp_seconds
from ae2_ros.recordings import open_recording
from ae2_ros.sample import shipped, video_path

RATE = 30
CAMERAS = {  # name: JPEG, reliable, with the shipped DDS profile on both sides
    "raw, reliable": (False, True, False),
    "raw, reliable, DDS profile": (False, True, True),
    "raw, best effort": (False, False, False),
    "raw, best effort, DDS profile": (False, False, True),
    "JPEG, reliable": (True, True, False),
}


def main(tracker: Settings = DEFAULTS, seconds: float = 15.0) -> None:
    """Print what each kind of camera gets, beside `Tracker.update` with no ROS around it."""
    print(
        "| Camera | Frames without an estimate | Arrival to publication, median / p99 (ms) "
        "| Stamp to subscriber, median / p99 (ms) | Share of a core | Ready (s) | Memory (MB) |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, camera in CAMERAS.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # DDS reads its profile once
            cells = fresh.submit(measure, tracker, seconds, *camera).result()
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"| `Tracker.update` alone | | {update_alone(tracker)} | | | | |")


def measure(
    settings: Settings, seconds: float, jpeg: bool, reliable: bool, profile: bool
) -> list[str]:
    if profile:
        profile_file = shipped("launch/fastdds_large_images.xml")
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(profile_file)
    messages = [compressed(rgb) if jpeg else image_message(rgb, Header()) for rgb in frames()]
    count, delays, memory = round(seconds * RATE), [], 0.0
    with running_tracker(settings) as (rig, ready):
        camera = rig.camera(type(messages[0]), reliable)

        def note_delay(estimate) -> None:
            if estimate.state != estimate.WAITING:
                delays.append(time.time() - stamp_seconds(estimate))

        rig.on_estimate = note_delay
        began, used = time.monotonic() + 0.5, rig.cpu_seconds()
        for index, message in zip(range(count), itertools.cycle(messages)):
            rig.spin_until(began + index / RATE)
            message.header.stamp = rig.node.get_clock().now().to_msg()
            camera.publish(message)
            memory = max(memory, rig.megabytes())
        used = rig.cpu_seconds() - used
        counts = rig.settled_diagnostics()
    return [
        f"{1 - len(delays) / count:.1%}",
        f"{counts['latency_median_ms']} / {counts['latency_p99_ms']}",
        median_and_p99(delays),
        f"{used / seconds:.0%}",
        f"{ready:.1f}",
        f"{memory:.0f}",
    ]


def update_alone(settings: Settings) -> str:
    tracker, durations = Tracker.load(settings.model, settings.device, settings.threads), []
    for index, rgb in enumerate(10 * frames()):
        began = time.perf_counter()
        tracker.update(rgb, index / RATE)
        durations.append(time.perf_counter() - began)
    return median_and_p99(durations)


def frames() -> list[np.ndarray]:
    """Frames of the sample at 720p, with a sensor's noise so that JPEG has real work."""
    noise = np.random.default_rng(0).integers(0, 12, (720, 1280, 3), np.uint8)
    clip = itertools.islice(open_recording(video_path("sample")).frames(), 30)
    return [cv2.add(cv2.resize(frame.rgb, (1280, 720)), noise) for frame in clip]


def compressed(rgb: np.ndarray) -> CompressedImage:
    _, data = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])
    return CompressedImage(format="jpeg", data=array.array("B", data.tobytes()))


def median_and_p99(seconds: list[float]) -> str:
    return " / ".join(f"{1000 * x:.1f}" for x in np.percentile(seconds or [np.nan], [50, 99]))


if __name__ == "__main__":
    tyro.cli(main)
