"""Feed the tracker node many frames with faults mixed in, and watch its memory. Needs ae2_msgs."""

import random
import sys
import time

import cv2
import tyro
from node_rig import DEFAULTS, Rig, Settings, running_tracker
from rclpy.publisher import Publisher
from rclpy.time import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from ae2_ros.nodes.messages import image_message
from ae2_ros.recordings import open_recording
from ae2_ros.sample import video_path

SIZES = [(224, 224), (320, 240), (161, 97)]
BAD_FIELDS = [
    {"data": b""},
    {"data": b"cut short"},
    {"step": 1},
    {"width": 2**31},
    {"encoding": "32FC1"},
    {"encoding": "unheard of"},
]
STAMP_JUMPS = [-0.1, -0.25, 30.0, -30.0]  # a repeat, out of order, a gap, a loop
FAULT_RATE = 0.02  # of each of: a bad frame, a jump of the stamps, a zero stamp
ALLOWED_GROWTH = 0.05


def main(tracker: Settings = DEFAULTS, frames: int = 50_000, seed: int = 0) -> None:
    """Print the memory after each tenth; fail if it grows by 5% over the first tenth's."""
    chance = random.Random(seed)
    clip = [frame.rgb for frame in open_recording(video_path("sample")).frames()]
    stamp, memory, bad = 1e6, [], 0
    print("| Frames | Memory (MB) |\n|---|---|")
    with running_tracker(tracker) as (rig, _):
        reset = rig.node.create_client(Trigger, "reset")
        for tenth in range(1, 11):
            camera = rig.camera(Image)
            rig.spin_until(time.monotonic() + 0.5)
            for index in range(frames // 10):
                rgb = cv2.resize(clip[index % len(clip)], chance.choice(SIZES))
                stamp += 0.1 + (chance.random() < FAULT_RATE) * chance.choice(STAMP_JUMPS)
                time_of_frame = Time(seconds=0 if chance.random() < FAULT_RATE else stamp)
                header = Header(stamp=time_of_frame.to_msg(), frame_id=f"{tenth}.{index}")
                if chance.random() < FAULT_RATE:
                    camera.publish(spoilt(image_message(rgb, header), chance.choice(BAD_FIELDS)))
                    bad += 1
                answer(rig, camera, image_message(rgb, header))
            memory.append(rig.megabytes())
            print(f"| {tenth * (frames // 10)} | {memory[-1]:.1f} |", flush=True)
            rig.node.destroy_publisher(camera)  # the camera restarts
            rig.until(reset.call_async(Trigger.Request()).done)
        counts = rig.settled_diagnostics()
    growth = max(memory) / memory[0] - 1
    print(f"\nGrowth: {growth:.1%}. Answered {counts['frames_processed']} good frames.")
    print(f"Of {bad} bad frames, {counts['frames_bad']} were counted as bad.")
    sys.exit(growth > ALLOWED_GROWTH)


def spoilt(message: Image, fields: dict) -> Image:
    for name, value in fields.items():
        setattr(message, name, value)
    return message


def answer(rig: Rig, camera: Publisher, message: Image) -> None:
    camera.publish(message)
    rig.until(lambda: rig.estimate.header.frame_id == message.header.frame_id)


if __name__ == "__main__":
    tyro.cli(main)
