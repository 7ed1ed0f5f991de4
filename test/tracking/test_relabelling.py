"""Labels live outside the encoder: `ae2 demos` changes them, and the robot's phases follow."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from toy_task import toy_run

from ae2_ros.cli import main
from ae2_ros.drawing import VideoWriter
from ae2_ros.task import Model
from ae2_ros.tracker import Tracker

REPOSITORY = Path(__file__).parents[2]


def film(path, seconds=6):
    with VideoWriter(path) as writer:
        for frame in toy_run((0, 0), (seconds, 1)):
            writer.write(*frame)
    return str(path)


def live_starts(model):
    starts = {}
    for (_, stamp), estimate in Tracker.load(model).track(toy_run()):
        starts.setdefault(estimate.phase, stamp)
    return starts


@pytest.fixture
def model(toy_model, tmp_path):
    return str(shutil.copytree(toy_model, tmp_path / "model"))


def test_a_moved_renamed_or_split_phase_of_a_robot_run_is_followed(model, tmp_path):
    clip, labels = film(tmp_path / "run.mp4"), tmp_path / "labels.csv"
    encoder = Model.load(model).onnx
    first, second, third = Model.load(model).graph.phases
    for marks in (
        {first: 0, second: 2, third: 4},
        {first: 0, second: 2.6, third: 4},
        {first: 0, "bring": 2.6, third: 4},
        {first: 0, "line up": 1.3, "bring": 2.6, third: 4},
    ):
        rows = "".join(f"run.mp4,{phase},{start}\n" for phase, start in marks.items())
        labels.write_text(f"video,phase,start\n{rows}")
        assert main(["demos", model, clip, "--labels", str(labels), "--view", "ego"]) == 0
        assert live_starts(model) == pytest.approx(marks, abs=0.3)
    assert Model.load(model).onnx == encoder
    assert not Model.load(model).graph.optional


def test_two_commands_on_one_model_both_keep_their_clip(model, tmp_path):
    command = [sys.executable, "-m", "ae2_ros.cli", "demos", model]
    clips = [film(tmp_path / f"{seconds}.mp4", seconds) for seconds in (5, 7)]
    processes = [subprocess.Popen([*command, clip], cwd=REPOSITORY) for clip in clips]
    assert [process.wait() for process in processes] == [0, 0]
    assert {"5.mp4", "7.mp4"} < {shown.name for shown in Model.load(model).demonstrations}


def test_a_task_without_labels_leaves_the_phases_as_they_are(model, tmp_path):
    phases = Model.load(model).graph.phases
    labels = tmp_path / "elsewhere.csv"
    labels.write_text(
        "video,phase,start\n" + "".join(f"a,{p},{2 * n}\n" for n, p in enumerate(phases))
    )
    film(tmp_path / "task/exo/a.mp4")
    film(tmp_path / "task/ego/b.mp4", seconds=7)
    assert main(["demos", model, str(tmp_path / "task"), "--labels", str(labels)]) == 0
    before = [clip.labels for clip in Model.load(model).references]
    assert main(["demos", model, str(tmp_path / "task")]) == 0
    assert [clip.labels for clip in Model.load(model).references] == before
