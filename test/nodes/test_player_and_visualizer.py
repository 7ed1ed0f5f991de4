"""The two nodes around the tracker, with and without ae2_msgs."""

import itertools
import shutil

import numpy as np
import pytest
from ros_images import ENCODINGS, compressed_image, pixels_in, raw_image, stamped
from sensor_msgs.msg import CompressedImage, Image
from toy_task import build_toy_model, toy_frame, toy_run

from ae2_ros.drawing import VideoWriter
from ae2_ros.nodes.stamps import stamp_seconds
from ae2_ros.recordings import decode_image, open_recording
from ae2_ros.task import write_model

LIVE_CENTRE, DEMONSTRATION_ROW = (186, 216), (186, slice(432, 832))  # in the side-by-side


@pytest.fixture
def clip(tmp_path):
    with VideoWriter(tmp_path / "clip.mp4") as writer:
        for rgb, stamp in toy_run((0, 0), (1.5, 0.25)):
            writer.write(rgb, stamp)
    return tmp_path / "clip.mp4"


def test_the_player_sends_every_frame_and_loops_as_a_bag_does(rig, clip):
    frames = list(open_recording(clip).frames())
    rig.start("player", video=clip)
    rig.listen(Image, "image")
    rig.until(lambda: len(rig.heard["image"]) >= 2 * len(frames))
    began = stamp_seconds(rig.heard["image"][0])
    for message, (rgb, stamp) in zip(rig.heard["image"], 2 * frames, strict=False):
        assert np.array_equal(decode_image(message), rgb)
        assert stamp_seconds(message) - began == pytest.approx(stamp, abs=1e-3)


def drawn(rig, message, stamps):
    """The picture that the visualizer makes of `message`."""
    message.header.frame_id = name = f"at {next(stamps)}"
    rig.heard["debug_image"].clear()
    rig.until(
        lambda: any(image.header.frame_id == name for image in rig.heard["debug_image"]),
        lambda: rig.camera.publish(stamped(message, next(stamps))),
    )
    return decode_image(rig.heard["debug_image"][-1])


def test_the_visualizer_draws_true_colours_and_only_for_a_listener(running):
    visualizer = running.start("visualizer")
    camera = running.add_camera()
    running.until(lambda: running.node.count_publishers("debug_image"))
    running.diagnostics()
    assert camera.get_subscription_count() == 1  # the tracker alone

    listener = running.listen(Image, "debug_image")
    stamps = itertools.count(1000, 0.1)
    orange = np.full((48, 64, 3), (220, 120, 30), np.uint8)
    for encoding in ENCODINGS:
        picture = drawn(running, raw_image(pixels_in(encoding, orange), encoding, 8), stamps)
        expected = (140, 140, 140) if encoding.startswith("mono") else orange[0, 0]
        assert picture[LIVE_CENTRE].tolist() == pytest.approx(expected, abs=3), encoding
    running.remove_cameras()
    camera = running.add_camera(CompressedImage, "image/compressed")
    for kind in ("jpeg", "png"):
        picture = drawn(running, compressed_image(orange, kind), stamps)
        assert picture[LIVE_CENTRE].tolist() == pytest.approx(orange[0, 0], abs=3), kind

    running.node.destroy_subscription(listener)
    running.until(lambda: camera.get_subscription_count() == 1)
    visualizer.close()
    assert visualizer.wait() == 0


@pytest.mark.parametrize("built", ["workspace", "plain_workspace"])
def test_the_visualizer_shows_and_records_the_matching_moment(make_rig, request, built, tmp_path):
    rig = make_rig(workspace=request.getfixturevalue(built))
    visualizer = rig.start("visualizer", record=tmp_path / "view.mp4")
    tracker = rig.start_tracker(frame_timeout=3600.0)
    rig.listen(Image, "debug_image")
    rig.add_camera()
    stamps = itertools.count(1000, 0.1)

    def bar_in_the_demonstration():
        picture = drawn(rig, raw_image(toy_frame(0.5)), stamps)
        return picture[DEMONSTRATION_ROW].sum(1).argmax() / 400

    rig.until(lambda: abs(bar_in_the_demonstration() - 0.5) < 0.05)
    rig.until(lambda: "carry" in rig.values("phase"))
    visualizer.close()
    assert visualizer.wait() == 0
    assert next(open_recording(tmp_path / "view.mp4").frames()).rgb.shape == (464, 848, 3)

    has_messages = built == "workspace"
    assert rig.node.count_publishers("estimate") == has_messages
    assert tracker.log.count("colcon build --base-paths") == (not has_messages)


def test_a_picture_that_is_drawn_again_is_not_recorded_again(running, tmp_path):
    visualizer = running.start("visualizer", record=tmp_path / "view.mp4")
    running.listen(Image, "debug_image")
    camera = running.add_camera()
    running.until(lambda: camera.get_subscription_count() == 2)
    running.answer(raw_image(toy_frame(0.1)), 1000)
    running.until(lambda: len(running.heard["debug_image"]) >= 5)  # `waiting` is repeated
    visualizer.close()
    assert visualizer.wait() == 0
    assert len(list(open_recording(tmp_path / "view.mp4").frames())) <= 3


def test_a_copy_over_the_model_harms_neither_node_nor_the_recording(rig, toy_model, tmp_path):
    folder, new = shutil.copytree(toy_model, tmp_path / "model"), tmp_path / "new"
    write_model(build_toy_model(("open", "pour")), new)
    visualizer = rig.start("visualizer", record=tmp_path / "view.mp4")
    tracker = rig.start_tracker(model=folder, frame_timeout=3600.0)
    rig.listen(Image, "debug_image")
    rig.add_camera()
    stamps = itertools.count(1000, 0.1)
    drawn(rig, raw_image(toy_frame(0.1)), stamps)
    for file in new.iterdir():  # in place, as cp writes, and not yet to the end
        (folder / file.name).write_bytes(file.read_bytes()[:10])
    drawn(rig, raw_image(toy_frame(0.2)), itertools.count(12_000, 0.1))  # and the clock is set
    visualizer.close()
    assert visualizer.wait() == 0
    stamps = [stamp for _, stamp in open_recording(tmp_path / "view.mp4").frames()]
    assert len(stamps) >= 2 and stamps[-1] < 1000
    assert tracker.popen.poll() is None


def test_the_visualizer_waits_for_a_model_that_is_half_copied(rig, toy_model, tmp_path):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    rig.start_tracker(model=folder)
    (folder / "references.npz").write_bytes(b"PK")
    visualizer = rig.start("visualizer")
    rig.until(lambda: "will try again" in visualizer.log)
    shutil.copy(toy_model / "references.npz", folder)
    rig.listen(Image, "debug_image")
    rig.add_camera()
    assert drawn(rig, raw_image(toy_frame(0.1)), itertools.count(1000, 0.1)).shape[2] == 3


def test_a_plain_colcon_build_installs_ae2_ros_alone(plain_workspace):
    index = plain_workspace.prefixes[0] / "share/ament_index/resource_index/packages"
    assert [path.name for path in index.iterdir()] == ["ae2_ros"]
