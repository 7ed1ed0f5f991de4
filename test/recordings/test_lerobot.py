import json
import pickle

import pyarrow as pa
import pytest
from recording_files import (
    numbers,
    ramp,
    stamps,
    write_dataset,
    write_parquet,
    write_task,
    write_video,
)
from toy_task import toy_run

from ae2_ros.cli import main
from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Labels, TaskOptions, find_recordings, load_task, open_recording
from ae2_ros.task import Model

EPISODES = [ramp(6), ramp(7, first=6), ramp(5, first=13)]
ONE = {"wrist": EPISODES}
TWO = {"wrist": EPISODES, "front": [frames[::-1] for frames in EPISODES]}
BOTH_VIEWS = TaskOptions(ego=("wrist",), exo=("front",))


@pytest.mark.parametrize("dtype", ["video", "image"])
@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_each_episode_has_exactly_its_own_frames(tmp_path, version, dtype):
    episodes = find_recordings(write_dataset(tmp_path, TWO, version, dtype), "wrist")
    assert [numbers(e) for e in episodes] == [[*range(6)], [*range(6, 13)], [*range(13, 18)]]
    assert stamps(episodes[2]) == [0, 0.1, 0.2, 0.3, 0.4]
    assert len({episode.fingerprint() for episode in episodes}) == 3
    front = open_recording(tmp_path, "observation.images.front", 2)
    assert numbers(pickle.loads(pickle.dumps(front))) == [17, 16, 15, 14, 13]


@pytest.mark.parametrize(
    ("name", "lengths"), [("v2_cr5", [197, 215]), ("v3_tiny", [3, 3]), ("v2_images_tiny", [3, 3])]
)
def test_real_data_sets(shared_data, name, lengths):
    task = load_task(shared_data / "files/lerobot" / name)
    assert [len(stamps(clip.recording)) for clip in task.select("train", "ego")] == lengths


def test_cameras_of_an_episode_are_synchronised_and_splits_are_kept(tmp_path):
    write_dataset(tmp_path, TWO, splits={"train": "0:2", "test": "2:3"})
    clips = load_task(tmp_path, BOTH_VIEWS).clips
    assert [(c.recording.name, c.view, c.split, c.episode) for c in clips] == [
        (f"{camera}/episode_00000{index}", view, split, f"episode_00000{index}")
        for camera, view in (("wrist", "ego"), ("front", "exo"))
        for index, split in enumerate(["train", "train", "test"])
    ]


def test_exo_takes_a_folder_with_its_own_labels(tmp_path, monkeypatch):
    root = write_dataset(tmp_path / "set", TWO)
    write_task(tmp_path / "people", "anna.mp4", labels="anna.mp4,reach,0\nanna.mp4,pour,0.5")
    write_task(tmp_path / "front", "unrelated.mp4")
    monkeypatch.chdir(tmp_path)
    task = load_task(root, TaskOptions(ego=("wrist",), exo=("front", "people")))
    assert task.phases == ("reach", "pour") and len(task.clips) == 7
    assert (task.clips[-1].recording.name, task.clips[-1].episode) == ("people/anna.mp4", None)


def test_a_data_set_given_as_exo_is_labelled_by_episode_number(tmp_path):
    shown = write_dataset(tmp_path / "shown", ONE)
    (shown / "labels.csv").write_text("video,phase,start\n1,reach,0\n1,pour,0.3")
    task = load_task(write_task(tmp_path / "task", "ego/a.mp4"), TaskOptions(exo=(str(shown),)))
    assert [clip.labels for clip in task.clips] == [None, None, Labels((0, 1), (0, 0.3)), None]


def test_demos_takes_an_episode_number_unless_two_data_sets_have_it(toy_model, tmp_path, capsys):
    run = [rgb for rgb, _ in toy_run()]
    first = write_dataset(tmp_path / "first", {"front": [run, run[:-1]]})
    second = write_dataset(tmp_path / "second", {"top": [run[1:], run[2:]]})
    labels, grown = tmp_path / "given.csv", tmp_path / "grown"
    labels.write_text("video,phase,start\n1,reach,1\n1,carry,2\n1,retreat,4")

    def add(*sources):
        return main([*map(str, ["demos", toy_model, *sources, "--labels", labels, "--out", grown])])

    assert add(first) == 0
    assert [shown.visits()[0][1] for shown in Model.load(grown).demonstrations[1:]] == [0, 1]
    assert add(first, second) == 1
    assert "front/episode_000001, top/episode_000000" in capsys.readouterr().err


def test_a_label_for_an_episode_labels_all_its_cameras(tmp_path):
    write_dataset(tmp_path, TWO)
    (tmp_path / "labels.csv").write_text("video,phase,start\n1.0,reach,0\nepisode_000001,pour,0.3")
    labels = [clip.labels for clip in load_task(tmp_path, BOTH_VIEWS).clips]
    assert labels == [None, Labels((0, 1), (0, 0.3)), None] * 2


def sarm(root, prefix="sparse_subtask"):
    columns = {
        "sparse_subtask_names": [["task"]] * 3,
        f"{prefix}_names": [["reach", "blink", "pour"], None, ["reach", "pour"]],
        f"{prefix}_start_frames": [[0, 2, 2], None, [0, 3]],
        f"{prefix}_end_frames": [[2, 2, 4], None, [3, 10]],
    }
    write_dataset(root, TWO, episode_columns=columns)


def subtask_index(root):
    indices = [1, 1, 0, 0, 0, -1, *[-1] * 7, 1, 1, 1, 0, 0]
    write_dataset(root, TWO, columns={"subtask_index": indices})
    table = pa.table({"subtask_index": [0, 1], "__index_level_0__": ["pour", "reach"]})
    pandas = json.dumps({"index_columns": ["__index_level_0__"]})
    write_parquet(root / "meta/subtasks.parquet", table.replace_schema_metadata({"pandas": pandas}))


def language(root):
    def rows(pour):
        spoken = [("plan", "tidy up", 0.0), ("subtask", "reach", 0.0), ("subtask", "pour", pour)]
        return [dict(zip(("style", "content", "timestamp"), row, strict=True)) for row in spoken]

    column = [rows(0.2)] * 6 + [[]] * 7 + [rows(0.3)] * 5
    write_dataset(root, TWO, columns={"language_persistent": column})


@pytest.mark.parametrize(
    ("annotate", "end"),
    [
        (sarm, 0.5),
        (lambda r: sarm(r, "dense_subtask"), 0.5),
        (subtask_index, 0.5),
        (language, None),
    ],
)
def test_subtask_annotations_are_labels(tmp_path, annotate, end):
    annotate(tmp_path)
    task = load_task(tmp_path, BOTH_VIEWS)
    assert task.phases == ("reach", "pour")
    expected = [Labels((0, 1), (0, 0.2), end), None, Labels((0, 1), (0, 0.3))]
    assert [clip.labels for clip in task.clips] == expected * 2


def test_a_label_file_replaces_the_annotations(tmp_path):
    sarm(tmp_path)
    (tmp_path / "labels.csv").write_text("video,phase,start\n")
    assert load_task(tmp_path, BOTH_VIEWS).phases == ("task",)


def test_wrong_choices_list_the_right_ones(tmp_path):
    write_dataset(tmp_path, TWO)
    for attempt, message in [
        (lambda: load_task(tmp_path), "choose with --ego: wrist, front"),
        (lambda: open_recording(tmp_path, "top", 0), "No camera 'top' .* It has: wrist, front"),
        (lambda: open_recording(tmp_path, "wrist"), "3 episodes; choose one with --episode"),
        (lambda: open_recording(tmp_path, "wrist", 3), "No episode 3 .* It has: 0, 1, 2"),
        (lambda: load_task(tmp_path, TaskOptions(ego=("wrist",), exo=("wrist",))), "both ego and"),
    ]:
        with pytest.raises(Ae2Error, match=message):
            attempt()


def test_a_depth_map_is_not_a_camera(tmp_path):
    features = {
        "observation.images.wrist": {"dtype": "video"},
        "observation.images.front": {"dtype": "video", "info": {"video.is_depth_map": True}},
    }
    task = load_task(write_dataset(tmp_path, TWO, features=features))
    assert task.clips[0].recording.name == "wrist/episode_000000"


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ({"version": "v1.6"}, "v1.6.*convert it"),
        ({"version": "v4.0"}, "v4.0.*update ae2_ros"),
        ({"fps": None}, "info.json cannot be read: its fps is None"),
        ({"fps": 0}, "info.json cannot be read: fps is 0"),
        ({"video_path": "{what}"}, "video_path has the unknown field 'what'"),
        ({"splits": {"test": "last"}}, "info.json cannot be read"),
    ],
)
def test_bad_metadata(tmp_path, info, message):
    with pytest.raises(Ae2Error, match=message):
        load_task(write_dataset(tmp_path, ONE, **info))


def test_a_partial_download_is_said(tmp_path, caplog):
    find_recordings(write_dataset(tmp_path, ONE, total_episodes=50))
    assert "lists 3 episodes, but info.json says 50" in caplog.text


def test_an_episode_never_borrows_the_next_ones_frames(tmp_path):
    (video,) = write_dataset(tmp_path, ONE).rglob("*.mp4")
    write_video(video, ramp(16), times=[index / 10 for index in range(17) if index != 2])
    first, whole, last = find_recordings(tmp_path)
    assert len(stamps(whole)) == 7
    for episode, count in ((first, "5 of the 6"), (last, "4 of the 5")):
        with pytest.raises(Ae2Error, match=f"episode {episode.index} has {count} frames"):
            stamps(episode)
