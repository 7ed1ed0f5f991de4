import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from recording_files import write_dataset
from toy_task import build_toy_model, toy_run

from ae2_ros.cli import main
from ae2_ros.imitation.review import review
from ae2_ros.task import StepGraph, write_model

OUTPUT = "ae2_progress.parquet"
RUNS = [
    [(0, 0), (6, 1)],
    [(0, 0), (2, 0.4), (7, 0.4), (10, 1)],
    [(0, 0), (3.6, 0.6), (4.5, 0.2), (9, 1)],
    [(0, 0), (3, 0.5)],
    [(0, 0), (5, 1), (10, 1)],
]
KILLED_AT_EPISODE_7 = """
import os, signal, sys
from ae2_ros.cli import main

def kill(event, arguments):  # when its labels are written, but not yet renamed into place
    if event == "os.rename" and "episode_000007" in str(arguments[1]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill)
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    episodes = [[rgb for rgb, _ in toy_run(*waypoints)] for waypoints in RUNS]
    cameras = {"wrist": episodes, "front": [frames[::-1] for frames in episodes]}
    return write_dataset(tmp_path_factory.mktemp("dataset"), cameras)


@pytest.fixture
def dataset(original, tmp_path):
    return shutil.copytree(original, tmp_path / "dataset")


@pytest.fixture(scope="module")
def expected(original, toy_model, tmp_path_factory):
    out = tmp_path_factory.mktemp("labels") / OUTPUT
    assert main([*words(toy_model, original), "--out", str(out)]) == 0
    return pq.read_table(out)


def words(model, dataset, camera="wrist"):
    return ["label", str(model), str(dataset), "--camera", camera, "--device", "cpu"]


def start(arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "ae2_ros.cli", *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | environment,
    )


def contents(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


def test_every_frame_is_written_in_lerobots_schema(expected, original):
    assert [(field.name, str(field.type)) for field in expected.schema][:5] == [
        ("index", "int64"),
        ("episode_index", "int64"),
        ("frame_index", "int64"),
        ("progress_sparse", "float"),
        ("phase", "string"),
    ]
    rows = pq.read_table(original / "data/chunk-000/file-000.parquet")
    assert expected.select(rows.column_names).equals(rows)
    truth = [np.interp(s, *zip(*run, strict=True)) for run in RUNS for _, s in toy_run(*run)]
    assert np.abs(expected["progress_sparse"].to_numpy() - truth).mean() < 0.04
    assert expected["phase"].to_pylist()[5:60:25] == ["reach", "carry", "retreat"]


def test_troubled_episodes_are_listed_and_no_other_file_changes(dataset, toy_model, capsys):
    before = contents(dataset)
    assert main(words(toy_model, dataset)) == 0
    after = contents(dataset)
    assert after.pop(dataset / OUTPUT) and after == before
    listed = [line for line in capsys.readouterr().out.splitlines() if line.startswith("episode")]
    assert [" ".join(line.split()[:4]) for line in listed] == [
        "episode 1: stalled from",
        "episode 2: went back",
        "episode 3: never finished",
    ]


def test_a_killed_run_goes_on_where_it_was(tmp_path, toy_model, capsys):
    episodes = [[rgb for rgb, _ in toy_run()]] * 20
    arguments = words(toy_model, write_dataset(tmp_path / "dataset", {"wrist": episodes}))
    doomed = [sys.executable, "-c", KILLED_AT_EPISODE_7, *arguments]
    assert subprocess.run(doomed, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
    assert not (tmp_path / "dataset" / OUTPUT).exists()
    assert main(arguments) == 0
    assert "7 of 20 episodes are labelled already" in capsys.readouterr().out
    assert main([*arguments, "--out", str(tmp_path / OUTPUT)]) == 0
    assert pq.read_table(tmp_path / "dataset" / OUTPUT).equals(pq.read_table(tmp_path / OUTPUT))


def test_two_processes_give_one_processs_labels(dataset, toy_model, expected):
    ranks = [start(words(toy_model, dataset), RANK=rank, WORLD_SIZE="2") for rank in "01"]
    assert [process.wait(120) for process in ranks] == [0, 0]
    assert pq.read_table(dataset / OUTPUT).equals(expected)
    assert not list(dataset.glob(".*"))


def test_a_rank_that_starts_after_the_end_leaves_nothing(dataset, toy_model, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank, finished in (("1", False), ("0", True), ("1", True)):
        monkeypatch.setenv("RANK", rank)
        assert main(words(toy_model, dataset)) == 0
        assert (dataset / OUTPUT).exists() == finished != bool(list(dataset.glob(".*")))


def test_another_model_or_camera_starts_afresh(dataset, toy_model, tmp_path, expected):
    write_model(build_toy_model(("first", "second")), tmp_path / "other")
    main(words(tmp_path / "other", dataset))
    assert set(pq.read_table(dataset / OUTPUT)["phase"].to_pylist()) == {"first", "second"}
    for camera in ("front", "wrist"):
        main(words(toy_model, dataset, camera))
        assert pq.read_table(dataset / OUTPUT).equals(expected) == (camera == "wrist")


def test_a_failed_run_keeps_the_old_labels(dataset, toy_model, expected, capsys):
    main(words(toy_model, dataset))
    (video,) = dataset.glob("videos/*wrist/*/*.mp4")
    video.write_bytes(video.read_bytes()[:2000])
    assert main(words(toy_model, dataset)) == 1
    assert f"{video} is cut short" in capsys.readouterr().err
    assert pq.read_table(dataset / OUTPUT).equals(expected)


def test_out_never_replaces_another_file(dataset, toy_model, capsys):
    rows = dataset / "data/chunk-000/file-000.parquet"
    assert main([*words(toy_model, dataset), "--out", str(rows)]) == 1
    assert "is not a progress file of ae2 label" in capsys.readouterr().err


def test_real_indices_are_kept(shared_data, toy_model, tmp_path):
    source = shared_data / "files/lerobot/v3_tiny"  # which stores them as floats
    assert main([*words(toy_model, source, "cam"), "--out", str(tmp_path / OUTPUT)]) == 0
    table = pq.read_table(tmp_path / OUTPUT)
    assert table["index"].to_pylist() == [0, 1, 2, 3, 4, 5]
    assert np.isfinite(table["progress_sparse"].to_numpy()).all()


def test_review_gives_the_times_and_excuses_a_slow_phase():
    graph = StepGraph(("wait", "go"), (0.1, 0.9), (6.0, 4.0))

    def findings(*waypoints, lost=False):
        times, values = zip(*waypoints, strict=True)
        progress = np.interp(np.arange(times[-1] * 10 + 1) / 10, times, values)
        return review(progress, np.full(len(progress), lost), 10, graph)

    assert findings((0, 0), (6, 0.1), (10, 1), (20, 1)) == []
    assert findings((0, 0), (1, 0.5), (6, 0.5), (7, 1)) == ["stalled from 0.9 to 6.1 s"]
    assert findings((0, 0), (1, 0.7), (2, 0.3)) == [
        "went back from 70% to 30% at 2.0 s",
        "never finished (reached 70%)",
    ]
    assert "does not look like this task" in findings((0, 0), (1, 1), lost=True)[0]
