import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from recording_files import write_bag, write_dataset, write_video
from toy_task import build_toy_model, toy_run

from ae2_ros.cli import main
from ae2_ros.encoder import Encoder
from ae2_ros.recordings import Recording
from ae2_ros.task import write_model

OUTPUT, OUTCOMES = "ae2_progress.parquet", "ae2_episodes.csv"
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


def outcomes(folder):
    header, *rows = csv.reader((folder / OUTCOMES).read_text().splitlines())
    assert header == ["episode", "outcome", "fault", "at"]
    return rows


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
    rows, after = outcomes(dataset), contents(dataset)
    assert after.pop(dataset / OUTPUT) and after.pop(dataset / OUTCOMES) and after == before
    assert [row[0] for row in rows] == list("01234")
    assert [rows[n][1:] for n in (0, 3, 4)] == [
        ["succeeded", "", ""],
        ["failed", "", ""],
        rows[0][1:],
    ]
    said = capsys.readouterr().out
    assert "episode 3: failed: never finished (reached " in said
    good = ",".join(row[0] for row in rows if row[1:3] == ["succeeded", ""])
    assert f"--dataset.episodes='[{good}]'" in said


def test_a_fast_camera_is_thinned_and_labelling_again_reads_no_frame(
    tmp_path, toy_model, monkeypatch
):
    run = toy_run(rate=30)
    write_video(tmp_path / "runs/a.mp4", [rgb for rgb, _ in run], rate=30)
    embed, counts = Encoder.embed, []

    def counting(encoder, frames):
        embedded = embed(encoder, frames)
        counts.append(len(embedded.stamps))
        return embedded

    write_model(build_toy_model(("first", "second")), tmp_path / "relabelled")
    monkeypatch.setattr(Encoder, "embed", counting)
    assert main(["label", str(toy_model), str(tmp_path / "runs"), "--device", "cpu"]) == 0
    table = pq.read_table(tmp_path / "runs" / OUTPUT)
    assert counts == [31] and table["time"].to_pylist() == pytest.approx([s for _, s in run])
    progress = table["progress_sparse"].to_numpy()
    assert np.abs(progress - np.linspace(0, 1, len(run))).mean() < 0.04
    assert (np.diff(progress[30:150]) > 0).all()

    monkeypatch.setattr(Recording, "frames", lambda *_: pytest.fail("decoded again"))
    assert (
        main(["label", str(tmp_path / "relabelled"), str(tmp_path / "runs"), "--device=cpu"]) == 0
    )
    again = pq.read_table(tmp_path / "runs" / OUTPUT)
    assert set(again["phase"].to_pylist()) == {"first", "second"} and len(again) == len(run)


def test_a_folders_recordings_are_numbered_in_name_order(tmp_path, toy_model, capsys):
    whole, half = ([rgb for rgb, _ in toy_run(*RUNS[n])] for n in (0, 3))
    write_video(tmp_path / "c, black.mp4", [0 * rgb + n % 9 for n, rgb in enumerate(whole)])
    write_bag(tmp_path / "b", {"/image": half})
    write_video(tmp_path / "a/1.mp4", whole)
    assert main(["label", str(toy_model), str(tmp_path), "--device", "cpu"]) == 0
    assert [row[:2] for row in outcomes(tmp_path)] == [
        ["a/1.mp4", "succeeded"],
        ["b", "failed"],
        ["c, black.mp4", "failed"],
    ]
    table = pq.read_table(tmp_path / OUTPUT)
    assert table["index"].to_pylist() == list(range(61 + 31 + 61))
    assert table["episode_index"].to_pylist() == [0] * 61 + [1] * 31 + [2] * 61
    assert table["frame_index"].to_pylist() == [*range(61), *range(31), *range(61)]
    said = capsys.readouterr().out
    assert "c, black.mp4: failed: does not look like this task" in said and "lerobot" not in said

    before = contents(tmp_path / "b")
    assert main(["label", str(toy_model), str(tmp_path / "b"), "--device", "cpu"]) == 0
    assert [row[0] for row in outcomes(tmp_path)] == ["b"] and contents(tmp_path / "b") == before


def test_chosen_episodes_keep_their_numbers_and_indices(dataset, toy_model, expected, capsys):
    assert main([*words(toy_model, dataset), "--episodes", "2:", "--exclude", "2"]) == 0
    rows = expected["episode_index"].to_numpy() > 2
    assert pq.read_table(dataset / OUTPUT).equals(expected.filter(rows))
    assert [row[0] for row in outcomes(dataset)] == ["3", "4"]
    assert "--dataset.episodes='[4]'" in capsys.readouterr().out
    assert main([*words(toy_model, dataset), "--episodes", "3"]) == 0
    assert "--dataset.episodes" not in capsys.readouterr().out
    assert main(words(toy_model, dataset)) == 0
    assert pq.read_table(dataset / OUTPUT).equals(expected)


def test_the_score_has_what_lerobot_checks(dataset, toy_model, expected):
    for name in ("anna/old", "anna/pour"):
        assert main([*words(toy_model, dataset), "--repo-id", name]) == 0
    score = pq.read_table(dataset / "scores/ae2.parquet")
    assert score.column_names == ["index", "episode_index", "frame_index", "progress"]
    assert score.columns == expected.columns[:4]
    stored = {key.removeprefix(b"lerobot.scores."): v for key, v in score.schema.metadata.items()}
    assert (stored[b"format"], stored[b"schema_version"]) == (b"lerobot.scores", b"1")
    identity = {"repo_id": "anna/pour", "total_episodes": 5, "total_frames": len(expected)}
    assert json.loads(stored[b"dataset"]) == identity
    assert json.loads(stored[b"info"])["signals"]["progress"]["greater_is_better"] is True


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
    (dataset / OUTCOMES).write_text("my own notes")
    assert main(words(toy_model, dataset)) == 1
    assert (dataset / OUTCOMES).read_text() == "my own notes" and not (dataset / OUTPUT).exists()


def test_real_indices_are_kept(shared_data, toy_model, tmp_path):
    source = shared_data / "files/lerobot/v3_tiny"  # which stores them as floats
    assert main([*words(toy_model, source, "cam"), "--out", str(tmp_path / OUTPUT)]) == 0
    table = pq.read_table(tmp_path / OUTPUT)
    assert table["index"].to_pylist() == [0, 1, 2, 3, 4, 5]
    assert np.isfinite(table["progress_sparse"].to_numpy()).all()
