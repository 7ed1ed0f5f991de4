"""An output replaces only an earlier output of its own kind."""

import shutil

import cv2
import numpy as np
import pytest
from recording_files import ramp, write_dataset, write_video
from toy_task import toy_run

from ae2_ros.cli import main
from ae2_ros.drawing import VideoWriter
from ae2_ros.drawing.picture_file import write_picture
from ae2_ros.errors import Ae2Error
from ae2_ros.output_files import BOX_SHEET, ESTIMATES, FILM_STRIPS, SIDE_BY_SIDE, writing
from ae2_ros.recordings import load_task

NOISE = np.random.default_rng(0).integers(0, 255, (200, 300, 3), np.uint8)
COMMANDS = {
    "scores.json": "evaluate model task --no-paper --disturbances 0 --json",
    "report.html": "evaluate model task --no-paper --disturbances 0 --report",
    "estimates.csv": "track model run.mp4 --csv",
    "tracked.mp4": "track model run.mp4 --video",
    "synced.mp4": "sync model run.mp4 run.mp4 --video",
    "strips.png": "inspect task --out",
    "progress.parquet": "label model set --out",
}


@pytest.fixture
def files(toy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(toy_model, "model")
    with VideoWriter(tmp_path / "task/test/ego/a.mp4") as writer:
        for frame in toy_run((0, 0), (2, 1)):
            writer.write(*frame)
    (tmp_path / "task/labels.csv").write_text("video,phase,start\na.mp4,reach,0\n")
    write_video(tmp_path / "run.mp4")
    write_dataset(tmp_path / "set", {"wrist": [ramp()]})
    cv2.imwrite("frame_0001.png", NOISE)
    (tmp_path / "link.mp4").symlink_to("task/test/ego/a.mp4")
    return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", [*COMMANDS.values(), "detect task --overwrite --out"])
def test_no_command_replaces_a_recording_a_label_file_or_a_model(files, command, capsys):
    for path in files:
        assert main([*command.split(), str(path)]) == 1
        assert path.name in capsys.readouterr().err
    assert all(path.read_bytes() == content for path, content in files.items())


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_replaces_its_own_earlier_output(files, name):
    assert [main([*COMMANDS[name].split(), name]) for _ in range(2)] == [0, 0]


def test_an_earlier_output_is_kept_while_it_is_the_input(files, capsys):
    assert main(["track", "model", "run.mp4", "--video", "out.mp4"]) == 0
    assert main(["track", "model", "out.mp4", "--video", "./out.mp4"]) == 1
    assert "named twice" in capsys.readouterr().err


def test_an_output_among_the_clips_does_not_become_one(files, tmp_path):
    assert main(["track", "model", "run.mp4", "--video", "task/test/ego/out.mp4"]) == 0
    assert len(load_task(tmp_path / "task").clips) == 1


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mov"])
def test_a_long_video_tells_its_kind(tmp_path, name):
    with VideoWriter(tmp_path / name, SIDE_BY_SIDE) as writer:
        for index in range(3000):
            writer.write(NOISE[index % 100 :][:16, :16], index / 30)
    assert SIDE_BY_SIDE.holds(tmp_path / name)


@pytest.mark.parametrize("name", ["a.png", "a.JPG"])
def test_a_picture_tells_its_kind(tmp_path, name):
    write_picture(tmp_path / name, NOISE, FILM_STRIPS)
    assert FILM_STRIPS.holds(tmp_path / name)
    assert not BOX_SHEET.holds(tmp_path / name)


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(Ae2Error, match="will not be replaced"), writing(path, ESTIMATES):
        path.write_text("mine")
    assert path.read_text() == "mine"


def test_a_full_disk_names_the_path(files, capsys):
    assert main(["track", "model", "run.mp4", "--csv", "/dev/full"]) == 1
    assert "/dev/full cannot be written: No space left" in capsys.readouterr().err
