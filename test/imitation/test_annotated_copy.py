import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from recording_files import write_dataset, write_video
from toy_task import PHASES, toy_run

from ae2_ros.cli import main
from ae2_ros.recordings import load_task

DATA = "data/chunk-000/file-000.parquet"
FRAMES = [rgb for rgb, _ in toy_run()]
TIMES = np.tile(np.arange(len(FRAMES), dtype=np.float32) / 10, 2)


def spoken(style, content):
    row = {"role": "assistant", "content": content, "style": style, "timestamp": 0.0}
    return row | {"camera": None, "tool_calls": None}


def two_episodes(root, version="v3.0", **columns):
    cameras = {"wrist": [FRAMES, FRAMES]}
    return write_dataset(root, cameras, version, columns={"timestamp": TIMES} | columns)


def annotate(model, source, copy, *more):
    return main(["label", str(model), str(source), "--device=cpu", "--annotate", str(copy), *more])


def test_each_frames_active_subtask_is_its_phase(tmp_path, toy_model):
    source, copy = two_episodes(tmp_path / "set", subtask_index=[0] * len(TIMES)), tmp_path / "copy"
    before = (source / DATA).read_bytes()
    assert annotate(toy_model, source, copy) == 0
    assert (source / DATA).read_bytes() == before and len(list(tmp_path.iterdir())) == 2

    rows = pq.read_table(copy / DATA).to_pylist()
    active = [
        [said for said in row["language_persistent"] if said["timestamp"] <= row["timestamp"]][-1]
        for row in rows
    ]
    phases = pq.read_table(source / "ae2_progress.parquet")["phase"].to_pylist()
    assert [said["content"] for said in active] == phases
    assert active[0] == spoken("subtask", "reach") and rows[0]["language_events"] == []
    assert pq.read_metadata(copy / DATA).num_row_groups == 2
    features = json.loads((copy / "meta/info.json").read_text())["features"]
    assert (
        set(features) == {*rows[0], "observation.images.wrist"} and "subtask_index" not in features
    )
    assert features["language_persistent"] == {"dtype": "language", "shape": [1], "names": None}
    assert load_task(copy).phases == PHASES


def test_other_annotations_and_other_episodes_stay(tmp_path, toy_model):
    old = [spoken("plan", "slide it"), spoken("subtask", "old")]
    source = two_episodes(tmp_path / "set", language_persistent=[old] * len(TIMES))
    assert annotate(toy_model, source, tmp_path / "copy", "--episodes", "0") == 0
    first, *_, last = pq.read_table(tmp_path / "copy" / DATA)["language_persistent"].to_pylist()
    assert [said["content"] for said in first] == ["slide it", *PHASES] and last == old


@pytest.mark.parametrize(
    ("source", "copy", "message"),
    [
        ("set", "set", "not empty"),
        ("set", "runs", "not empty"),
        ("set", "runs/a.mp4", "not empty"),
        ("set", "set/copy", "inside the data set"),
        ("old", "copy", "format v3.0"),
        ("runs", "copy", "need a LeRobot data set"),
    ],
)
def test_a_bad_copy_is_refused_before_any_work(tmp_path, toy_model, capsys, source, copy, message):
    two_episodes(tmp_path / "set")
    two_episodes(tmp_path / "old", "v2.1")
    write_video(tmp_path / "runs/a.mp4")
    before = set(tmp_path.rglob("*"))
    assert annotate(toy_model, tmp_path / source, tmp_path / copy) == 1
    assert message in capsys.readouterr().err and set(tmp_path.rglob("*")) == before
