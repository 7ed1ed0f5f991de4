import numpy as np
import pytest
from recording_files import png, ramp, stamps, write_task, write_video

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import (
    Boxes,
    TaskOptions,
    find_recordings,
    load_task,
    open_recording,
    write_boxes,
)


def listing(task):
    return [(clip.recording.name, clip.split, clip.view) for clip in task.clips]


def test_views_and_splits_come_from_the_folders(tmp_path):
    task = load_task(write_task(tmp_path, "ego/a.mp4", "Train/EXO/day1/b.MOV", "test/ego/c.mp4"))
    assert listing(task) == [
        ("ego/a.mp4", "train", "ego"),
        ("Train/EXO/day1/b.MOV", "train", "exo"),
        ("test/ego/c.mp4", "test", "ego"),
    ]
    assert task.phases == ("task",) and all(clip.labels is None for clip in task.clips)
    assert task.select("test") == [task.clips[2]] and task.select(view="exo") == [task.clips[1]]


@pytest.mark.parametrize(("name", "count"), [("cross_robot", 55), ("franka_blocks", 18)])
def test_real_tasks(shared_data, name, count):
    root = shared_data / "tasks" / name
    task = load_task(root, TaskOptions(labels=root / "labels_all.csv"))
    assert task.phases == ("reach", "carry", "retreat")
    assert sum(clip.labels is not None for clip in task.clips) == count


def test_sizes_rates_and_kinds_may_be_mixed(tmp_path):
    write_video(tmp_path / "exo/tall.mp4", ramp(4, size=(48, 32)), rate=25)
    write_video(tmp_path / "ego/wide.mkv", ramp(4), rate=5)
    (tmp_path / "ego/run").mkdir()
    for index, rgb in enumerate(ramp(4)):
        (tmp_path / f"ego/run/{index}.png").write_bytes(png(rgb))
    ends = [stamps(clip.recording)[-1] for clip in load_task(tmp_path).clips]
    assert ends == pytest.approx([3 / 30, 3 / 5, 3 / 25])


def test_stray_files_are_passed_over(tmp_path, caplog):
    write_task(tmp_path, "ego/a.mp4")
    (tmp_path / "ego/__MACOSX").mkdir()
    (tmp_path / "ego/loop").symlink_to(tmp_path / "ego")
    for name in (".DS_Store", "._a.mp4", "notes.txt", "IMG_1.jpg", "IMG_2.jpg", "__MACOSX/a.mp4"):
        (tmp_path / "ego" / name).write_bytes(b"\0\5\26\7")
    assert listing(load_task(tmp_path)) == [("ego/a.mp4", "train", "ego")]
    assert not caplog.text


def test_what_looks_meant_but_is_not_used_is_said(tmp_path, caplog):
    write_task(tmp_path, "ego/a.mp4", "validation/ego/b.mp4", "train/c.mp4")
    (tmp_path / "labels.xlsx").touch()
    write_task(tmp_path, "robot/d.mp4")
    for name in ("e.svo2", "f.mp4.part", *(f"frame_{number}.png" for number in range(5))):
        (tmp_path / "ego" / name).touch()
    load_task(tmp_path)
    named = ("validation", "c.mp4", "labels.xlsx", "robot", "e.svo2", "f.mp4.part", "frame_0.png")
    assert all(name in caplog.text for name in named)


def test_nothing_to_read(tmp_path):
    (tmp_path / "ego").mkdir()
    (tmp_path / "notes.txt").touch()
    for attempt, message in [
        (lambda: load_task(tmp_path / "gone"), "gone does not exist"),
        (lambda: load_task(tmp_path), "has no videos"),
        (lambda: open_recording(tmp_path / "gone.mp4"), "gone.mp4 does not exist"),
        (lambda: open_recording(tmp_path / "ego"), "holds no videos"),
        (lambda: open_recording(tmp_path / "notes.txt"), "not a video or a bag"),
    ]:
        with pytest.raises(Ae2Error, match=message):
            attempt()


def test_a_misspelt_exo_folder_is_refused(tmp_path):
    with pytest.raises(Ae2Error, match=r"--exo peple: .* a folder that exists"):
        load_task(write_task(tmp_path, "ego/a.mp4"), TaskOptions(exo=("peple",)))


def test_an_exo_folder_keeps_its_own_labels_beside_given_ones(tmp_path):
    task, people = write_task(tmp_path / "task", "ego/a.mp4"), tmp_path / "people"
    write_task(people, "b.mp4")
    (people / "labels.csv").write_text("video,phase,start\nb.mp4,reach,0\n")
    (tmp_path / "ego.csv").write_text("video,phase,start\na.mp4,reach,0\n")
    clips = load_task(task, TaskOptions(tmp_path / "ego.csv", exo=(str(people),))).clips
    assert [clip.labels is not None for clip in clips] == [True, True]


def test_held_out_clips_are_not_swept_up_with_a_folder(tmp_path):
    write_task(tmp_path, "train/exo/a.mp4", "train/exo/b.mp4", "test/ego/c.mp4")
    assert [r.name for r in find_recordings(tmp_path / "train/exo")] == ["exo/a.mp4", "exo/b.mp4"]
    with pytest.raises(Ae2Error, match="holds val or test clips"):
        find_recordings(tmp_path)


def test_training_needs_the_robots_own_clips(tmp_path):
    task = load_task(write_task(tmp_path, "exo/a.mp4", "test/ego/b.mp4"))
    with pytest.raises(Ae2Error, match=r"10 to 20 runs.*ros2 bag record"):
        task.require_training_clips()


def test_only_episodes_csv_makes_clips_synchronised(tmp_path):
    write_task(tmp_path, "ego/a.mp4", "exo/a.mp4", "exo/b.mp4", "test/ego/c.mp4")
    assert {clip.episode for clip in load_task(tmp_path).clips} == {None}
    table = "video,episode\nego/a.mp4,Monday\nb.mp4,monday\n"
    (tmp_path / "episodes.csv").write_text(table)
    assert [clip.episode for clip in load_task(tmp_path).clips] == ["monday", None, "monday", None]
    (tmp_path / "episodes.csv").write_text(table + "c.mp4,monday")
    with pytest.raises(Ae2Error, match=r"line 4: .* one episode in two splits"):
        load_task(tmp_path)
    (tmp_path / "episodes.csv").write_text("video,episode\nego/a.mp4,#N/A\nb.mp4,#N/A")
    with pytest.raises(Ae2Error, match="line 2: '#N/A' is not an episode"):
        load_task(tmp_path)


def some_boxes(scale=1.0):
    return Boxes(np.array([0.0, 1.0]), np.full((2, 4, 4), 0.5 * scale), np.eye(2, 4))


def test_boxes_come_back_with_their_clip_and_are_taken_nearest_in_time(tmp_path):
    write_boxes(
        write_task(tmp_path, "ego/a.mp4", "exo/b.mp4") / "boxes.npz", {"exo/b.mp4": some_boxes()}
    )
    without, clip = load_task(tmp_path).clips
    assert without.boxes is None
    assert clip.boxes.at([-1, 0.4, 0.6, 9]).scores.argmax(1).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_bytes(b"boxes"), "cannot be read"),
        (lambda path: np.savez(path, **{"a/stamps": np.array([{}])}), "cannot be read"),
        (lambda path: write_boxes(path, {"a": some_boxes(640)}), "look like pixels"),
        (lambda path: write_boxes(path, {"a": some_boxes(np.nan)}), "NaN"),
        (lambda path: write_boxes(path, {"a": Boxes([0], [[0]], [0])}), "have shapes"),
    ],
)
def test_a_bad_boxes_file_is_named(tmp_path, write, cause):
    write(write_task(tmp_path, "ego/a.mp4") / "boxes.npz")
    with pytest.raises(Ae2Error, match=rf"boxes\.npz.*{cause}"):
        load_task(tmp_path)
