"""Any camera works with default settings, and silence explains itself."""

import itertools
import re
import signal

import numpy as np
import pytest
from ros_images import ENCODINGS, compressed_image, pixels_in, raw_image, stamped
from sensor_msgs.msg import CompressedImage, Image
from toy_task import toy_frame, toy_run

from ae2_ros.tracker import Tracker


@pytest.mark.parametrize("reliable", [True, False])
def test_a_camera_that_was_there_first(rig, reliable):
    rig.add_camera(reliable=reliable, wait=False)
    rig.start_tracker()
    assert rig.answer(raw_image(toy_frame(0.1)), 1000, repeat=True).phase == "reach"


def test_a_camera_that_comes_later_and_restarts_as_another_kind(running):
    frame = toy_frame(0.1)
    for message, topic, reliable, subscription in [
        (raw_image(frame), "image", False, "image (Image, best_effort)"),
        (raw_image(frame), "image", True, "image (Image, reliable)"),
        (compressed_image(frame), "image/compressed", False, "(CompressedImage, best_effort)"),
        (raw_image(frame), "image", True, "image (Image, reliable)"),
    ]:
        running.remove_cameras()
        running.add_camera(type(message), topic, reliable)
        running.diagnostics(lambda status, end=subscription: status["subscription"].endswith(end))
        assert running.answer(message, 1000, repeat=True).phase == "reach"


def test_a_reliable_and_a_best_effort_camera_are_both_heard(running):
    reliable = running.add_camera()
    running.add_camera(reliable=False)
    assert running.answer(raw_image(toy_frame(0.1)), 1000, repeat=True).phase == "reach"
    running.camera = reliable
    assert running.answer(raw_image(toy_frame(0.1)), 1001, repeat=True).phase == "reach"


def progress_of_plain_run(model):
    return [estimate.progress for _, estimate in Tracker.load(model, "cpu").track(toy_run())]


def test_encoding_padding_and_size_may_change_with_every_frame(running, toy_model):
    running.add_camera()
    heard = []
    for index, (_, stamp) in enumerate(toy_run()):
        encoding = ENCODINGS[index % len(ENCODINGS)]
        rgb = toy_frame(stamp / 6, *[(48, 64), (120, 160), (128, 96)][index % 3])
        message = raw_image(pixels_in(encoding, rgb), encoding, padding=index % 5 * 4)
        heard.append(running.answer(message, 1000 + stamp).progress)
    assert heard == pytest.approx(progress_of_plain_run(toy_model), abs=0.03)


@pytest.mark.parametrize("topic", ["/robot/camera/compressed", "/robot/jpegs"])
def test_a_compressed_topic_carries_jpeg_and_png(rig, toy_model, topic):
    rig.start_tracker("-r", f"image:={topic}")
    rig.add_camera(CompressedImage, topic)
    heard = [
        rig.answer(compressed_image(rgb, ["jpeg", "png"][index % 2]), 1000 + stamp).progress
        for index, (rgb, stamp) in enumerate(toy_run())
    ]
    assert heard == pytest.approx(progress_of_plain_run(toy_model), abs=0.03)


def test_silence_names_the_topic_its_publishers_and_the_alternatives(rig):
    tracker = rig.start_tracker(reliability="reliable")
    rig.diagnostics(lambda status: "Its publishers: none" in status["message"])
    rig.add_camera(topic="/robot/wrist/image_raw", wait=False)
    rig.add_camera(reliable=False, wait=False)
    known = (f"{rig.namespace}/rig (sensor_msgs/msg/Image, best_effort", "/robot/wrist/image_raw")
    status = rig.diagnostics(lambda status: all(part in status["message"] for part in known))
    assert not status["ok"]
    for told in (status["message"], tracker.log):
        assert f"No frames on {rig.namespace}/image (Image, reliable)" in told
        assert f"{rig.namespace}/rig (sensor_msgs/msg/Image, best_effort, volatile)" in told
        assert "/robot/wrist/image_raw" in told
    loaded, warned = (
        float(re.search(rf"\[([\d.]+)\] \S+: {start}", tracker.log)[1])
        for start in ("Loaded", "No frames")
    )
    assert warned - loaded > 2.99  # the time that loading took is no silence


def test_frames_lost_in_transport_are_counted_with_the_remedy(rig):
    tracker = rig.start_tracker()
    camera = rig.add_camera(reliable=False)
    small, large = raw_image(toy_frame(0.1)), raw_image(np.zeros((720, 1280, 3), np.uint8))
    rig.answer(small, 1000, repeat=True)
    tracker.popen.send_signal(signal.SIGSTOP)  # its transport's buffers overflow
    for _ in range(30):
        camera.publish(stamped(large, 1000))
    tracker.popen.send_signal(signal.SIGCONT)

    status = rig.diagnostics(lambda s: int(s["frames_lost"]), lambda: camera.publish(small))
    assert not status["ok"]
    for told in (status["message"], tracker.log):
        assert "lost in transport" in told
        assert "net.core.rmem_max" in told
        assert "share/ae2_ros/launch/fastdds_large_images.xml" in told


def test_the_compressed_topic_takes_over_only_when_raw_frames_do_not_arrive(running):
    raw = running.add_camera()
    jpegs = running.add_camera(CompressedImage, "image/compressed")  # tried, as both are silent
    running.camera = raw
    running.play(toy_run()[:5])
    assert "(Image, reliable)" in running.diagnostics()["subscription"]

    running.camera = jpegs
    assert running.answer(compressed_image(toy_frame(0.1)), 1001, repeat=True).phase == "reach"
    running.diagnostics(lambda status: "CompressedImage" in status["subscription"])
    assert f"Frames do not arrive on {running.namespace}/image (Image" in running.tracker.log


def noisy_frames(rig):
    """A function that publishes a frame with a pixel unlike the last one's."""
    numbers = itertools.count()

    def publish():
        frame, number = toy_frame(0.1), next(numbers)
        frame[-1, -1, -1] = number % 7
        rig.camera.publish(stamped(raw_image(frame), 1000 + number / 20))

    return publish


def test_two_publishers_are_a_warning_until_one_goes(running):
    running.add_camera()
    second = running.node.create_publisher(Image, "image", 1)
    publish = noisy_frames(running)
    status = running.diagnostics(lambda status: "2 publishers" in status["message"], publish)
    assert not status["ok"]
    assert status["message"].count(f"{running.namespace}/rig") == 2
    running.node.destroy_publisher(second)
    running.diagnostics(lambda status: status["ok"], publish)


def test_a_frozen_picture_is_a_warning_until_a_byte_changes(running):
    camera, stamps = running.add_camera(), itertools.count(999, 0.05)
    status = running.diagnostics(
        lambda status: "byte for byte" in status["message"],
        lambda: camera.publish(stamped(raw_image(toy_frame(0.1)), next(stamps))),
    )
    assert not status["ok"]
    running.diagnostics(lambda status: status["ok"], noisy_frames(running))
