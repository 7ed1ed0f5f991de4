"""Frames and signals of every kind of recording, asked of the real server."""

import cv2
import numpy as np
import pytest
from recording_files import png, ramp, write_bag, write_dataset, write_task, write_video
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore
from studio_rig import until

from ae2_ros.recordings import TaskOptions, load_task, open_recording
from ae2_ros.recordings.seeking import seekable
from ae2_ros.studio.open_clip import OpenClip
from ae2_ros.studio.reel import SIDE

UNEVEN = np.cumsum([3, *[0.03, 0.07, 0.04] * 8])


def short_groups(stream):
    stream.gop_size = 7
    stream.options["sc_threshold"] = "0"  # or every frame of a ramp is a new scene


def write_images(folder):
    folder.mkdir(parents=True)
    (folder / "fps.txt").write_text("30")
    for number, frame in enumerate(ramp(25)):
        (folder / f"{number}.png").write_bytes(png(frame))


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    root = tmp_path_factory.mktemp("kinds")
    write_video(root / "ego/h264.mp4", ramp(25), rate=30, setup=short_groups)
    write_video(root / "ego/uneven.mkv", ramp(25), times=UNEVEN, setup=short_groups)
    write_video(root / "ego/vp9.webm", ramp(25), codec="libvpx-vp9", setup=short_groups)
    write_video(root / "ego/mpeg4.avi", ramp(25), codec="mpeg4")
    write_video(root / "ego/stream.ts", ramp(25))
    write_bag(root / "ego/bag", {"/camera": ramp(25)})
    write_images(root / "ego/images")
    return root


def number(pixels):
    return round((pixels.mean() - 20) / 8)


def test_every_frame_is_the_one_that_training_reads(every_kind, serve):
    served = serve(every_kind)
    for clip in load_task(every_kind).clips:
        name, read = clip.recording.name, list(clip.recording.frames())
        stamps = until(lambda name=name: served.get("clip", clip=name)["stamps"])
        assert stamps == [round(frame.stamp, 3) for frame in read], name
        for index in (24, 0, 13, 12, 14, 7):
            assert number(served.frame(name, stamps[index])) == index, name


def test_seeking_finds_the_same_frames_before_the_reel_has_them(every_kind, tmp_path):
    write_dataset(tmp_path, {"wrist": [ramp(9, first=5), ramp(25)]})
    recordings = [clip.recording for clip in load_task(every_kind).clips]
    sought = [one for one in (*recordings, load_task(tmp_path).clips[1].recording) if seekable(one)]
    assert len(sought) == 5
    for recording in sought:
        clip = OpenClip(recording)
        assert clip.seekable.stamps == pytest.approx([frame.stamp for frame in recording.frames()])
        for index in (22, 21, 20, 3, 4, 24, 0, 13, 6):
            jpeg = np.frombuffer(clip.seek(clip.seekable, index).jpeg, np.uint8)
            assert number(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)) == index, recording.name
        clip.close()


def test_a_hurried_seek_says_when_its_frame_is_an_earlier_one(every_kind):
    clip = OpenClip(open_recording(every_kind / "ego/h264.mp4"))
    index = clip.seekable.key_frames[1] + 2
    served = [clip.seek(clip.seekable, index, seconds=-1) for _ in range(3)]
    pictures = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for jpeg, _ in served]
    assert list(map(number, pictures)) == [index - 2, index - 1, index]
    assert [one.is_exact for one in served] == [False, False, True]
    clip.close()


def test_a_replaced_clip_is_read_again_and_a_large_one_is_scaled(tmp_path, serve):
    served = serve(write_task(tmp_path, "ego/a.mp4"))
    assert number(served.frame("ego/a.mp4", 0)) == 0
    write_video(tmp_path / "ego/a.mp4", ramp(2, first=9, size=(100, 2000)))
    served.post("rescan")
    frame = served.frame("ego/a.mp4", 0)
    assert (number(frame), frame.shape) == (9, (40, SIDE, 3))


def test_the_gripper_and_joints_of_a_data_set(tmp_path, serve):
    gripper = [0] * 6 + [1] * 14
    arm = [0] * 10 + [1, 2, 3, 4] + [4] * 6
    columns = {"observation.state": [[a, 7.0] for a in arm], "action": [[0.0, g] for g in gripper]}
    features = {
        "observation.images.wrist": {"dtype": "video"},
        "observation.state": {"dtype": "float32", "shape": [2], "names": None},
        "action": {"dtype": "float32", "shape": [2], "names": {"motors": ["x", "gripper"]}},
    }
    write_dataset(tmp_path, {"wrist": [ramp(20)]}, columns=columns, features=features)
    shown = serve(tmp_path, options=TaskOptions()).get("signals", clip="wrist/episode_000000")
    lanes = [(lane["name"], len(lane["lines"])) for lane in shown["signals"]]
    assert lanes == [("action gripper", 1), ("joints", 1)]
    assert shown["changes"] == pytest.approx([0.6, 1.0, 1.3])


def test_the_gripper_and_joints_of_a_bag_are_on_the_cameras_clock(tmp_path, serve):
    store = get_typestore(Stores.ROS2_JAZZY)
    types, noise = store.types, np.random.default_rng(0)

    def header(seconds):
        stamp = types["builtin_interfaces/msg/Time"](*divmod(round((500 + seconds) * 1e9), 10**9))
        return types["std_msgs/msg/Header"](stamp, "")

    messages = []  # the camera's arrive 0.3 s late
    for index, frame in enumerate(ramp(20)):
        image = types["sensor_msgs/msg/CompressedImage"]
        data = np.frombuffer(png(frame), np.uint8)
        messages.append((index / 10 + 0.3, "/camera", image(header(index / 10), "png", data)))
    for time in np.arange(-1, 2, 0.004):
        closed = np.interp(time, [0.5, 0.9], [0, 0.04])
        names, positions = ["finger_1", "finger_2", "elbow"], [closed, -closed, noise.normal()]
        state = types["sensor_msgs/msg/JointState"]
        empty = np.zeros(0)
        message = state(header(time), names, np.array(positions), empty, empty)
        messages.append((time, "/joint_states", message))
    flag = types["std_msgs/msg/Bool"]
    messages += [(0.3, "/suction", flag(False)), (1.8, "/suction", flag(True))]
    (tmp_path / "ego").mkdir()
    with rosbag2.Writer(tmp_path / "ego/run", version=9) as writer:
        topics = {topic: message.__msgtype__ for _, topic, message in messages}
        links = {t: writer.add_connection(t, kind, typestore=store) for t, kind in topics.items()}
        for time, topic, message in sorted(messages, key=lambda row: row[0]):
            data = store.serialize_cdr(message, topics[topic])
            writer.write(links[topic], 10**18 + round(time * 1e9), data)
    shown = serve(tmp_path).get("signals", clip="ego/run")
    assert [lane["name"] for lane in shown["signals"]] == ["/joint_states finger_1", "/suction"]
    assert shown["changes"] == pytest.approx([0.5, 0.9, 1.5], abs=0.05)
