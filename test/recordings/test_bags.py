import sqlite3
from contextlib import closing

import numpy as np
import pytest
from recording_files import numbers, png, ramp, stamps, write_bag, write_task

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import TaskOptions, load_task, open_recording

STORAGES = [("run", "mcap"), ("run", "sqlite3"), ("run.bag", "ros1")]
DEPTH = [np.ones((4, 4), np.float32)] * 3


@pytest.mark.parametrize("form", [np.copy, png], ids=["Image", "CompressedImage"])
@pytest.mark.parametrize(("name", "storage"), STORAGES)
def test_the_only_camera_is_chosen(tmp_path, name, storage, form):
    topics = {"/cam/image": list(map(form, ramp(5))), "/cam/depth": DEPTH, "/chatter": ["hello"]}
    bag = open_recording(write_bag(tmp_path / name, topics, storage))
    assert numbers(bag) == [0, 1, 2, 3, 4]
    assert stamps(bag) == [0, 0.1, 0.2, 0.3, 0.4]


def test_a_real_ros1_bag(shared_data):
    (frame,) = open_recording(shared_data / "files/ros1_one_jpeg.bag").frames()
    assert frame.rgb.shape == (960, 1280, 3)


@pytest.mark.parametrize(("storage", "file"), [("mcap", "*.mcap"), ("sqlite3", "*.db3")])
def test_a_storage_file_by_itself(tmp_path, storage, file):
    (path,) = write_bag(tmp_path / "run", {"/image": ramp(3)}, storage).glob(file)
    assert numbers(open_recording(path)) == [0, 1, 2]


def test_a_compressed_bag(tmp_path):
    path = write_bag(tmp_path / "run", {"/image": ramp(3)}, compress=True)
    assert numbers(open_recording(path)) == [0, 1, 2]


def test_several_cameras_are_listed_and_one_is_picked(tmp_path):
    path = write_bag(tmp_path / "run", {"/top/image": ramp(2), "/wrist/image": ramp(2, first=5)})
    with pytest.raises(Ae2Error, match="--camera: /top/image, /wrist/image"):
        open_recording(path)
    with pytest.raises(Ae2Error, match=r"no image topic 'side'. It has: /top/image, /wrist/image"):
        open_recording(path, "side")
    for camera in ("/wrist/image", "wrist/image", "wrist"):
        assert numbers(open_recording(path, camera)) == [5, 6]
    assert open_recording(path, "top").fingerprint() != open_recording(path, "wrist").fingerprint()


def test_a_full_name_is_not_confused_with_its_compressed_twin(tmp_path):
    topics = {"/image": ramp(2), "/image/compressed": list(map(png, ramp(2, first=5)))}
    assert numbers(open_recording(write_bag(tmp_path / "run", topics), "/image")) == [0, 1]


def test_no_images(tmp_path):
    with pytest.raises(Ae2Error, match=r"no Image.* It has: /chatter \(std_msgs/msg/String"):
        open_recording(write_bag(tmp_path / "run", {"/chatter": ["hello"]}))


@pytest.mark.parametrize(
    ("header_times", "expected"),
    [
        ([7.0, 7.03, 7.25, 7.3], [0, 0.03, 0.25, 0.3]),
        ([0, 0, 0, 0], [0, 0.1, 0.2, 0.3]),
        ([7.0, 7.0, 7.2, 7.2], [0, 0.1, 0.2, 0.3]),
        ([7.0, 7.05, 2.0, 2.05], [0, 0.05, 0.15, 0.2]),
        ([0, 1.7e9, 1.7e9 + 0.25, 1.7e9 + 0.5], [0, 0.1, 0.35, 0.6]),
    ],
    ids=["uneven", "zero", "repeated", "clock reset", "clock set late"],
)
def test_stamps_are_the_cameras_unless_those_fail(tmp_path, header_times, expected):
    path = write_bag(tmp_path / "run", {"/image": ramp(4)}, header_times=header_times)
    np.testing.assert_allclose(stamps(open_recording(path)), expected, atol=1e-6)


def test_a_bad_frame_is_counted_aloud(tmp_path, caplog):
    images = list(map(png, ramp(4)))
    images[1] = images[1][:-30]
    assert numbers(open_recording(write_bag(tmp_path / "run", {"/image": images}))) == [0, 2, 3]
    assert "1 of 4 images on /image are unusable" in caplog.text


def test_a_depth_camera_is_refused(tmp_path):
    with pytest.raises(Ae2Error, match="holds depth"):
        stamps(open_recording(write_bag(tmp_path / "run", {"/depth": DEPTH})))


@pytest.mark.parametrize(("name", "storage"), STORAGES)
def test_a_bag_cut_short_is_named(tmp_path, name, storage):
    path = write_bag(tmp_path / name, {"/image": ramp(20)}, storage)
    file = max(path.iterdir(), key=lambda p: p.stat().st_size) if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    with pytest.raises(Ae2Error, match=f"{name}.* cannot be read as a bag"):
        stamps(open_recording(path))


def test_missing_messages_are_named(tmp_path):
    path = write_bag(tmp_path / "run", {"/image": ramp(5)}, "sqlite3")
    with closing(sqlite3.connect(next(path.glob("*.db3")))) as database, database:
        database.execute("DELETE FROM messages WHERE id > 3")
    with pytest.raises(Ae2Error, match="cut short: it has 3 of 5"):
        stamps(open_recording(path))


def test_bags_in_a_task_take_a_topic_for_each_view(tmp_path):
    write_task(tmp_path, "exo/anna.mp4", labels="run_01,reach,0")
    topics = {"/top/image": ramp(2), "/wrist/image": ramp(2, first=5)}
    write_bag(tmp_path / "ego/run_01", topics)
    write_bag(tmp_path / "exo/old.bag", topics, "ros1")
    ego, _, exo = load_task(tmp_path, TaskOptions(camera="wrist", exo=("top",))).clips
    assert (ego.recording.name, ego.labels.steps) == ("ego/run_01", (0,))
    assert (numbers(ego.recording), numbers(exo.recording)) == ([5, 6], [0, 1])
