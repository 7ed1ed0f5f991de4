import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from moving_square import square_clips

from ae2_ros.cli import main
from ae2_ros.drawing import VideoWriter
from ae2_ros.learning.config import PRESETS
from ae2_ros.learning.settings import with_settings
from ae2_ros.tracker import Tracker

REPOSITORY = Path(__file__).parents[2]
SMALL = ["--set", "backbone=test_resnet", "pretrained=false", "image_size=96", "steps=3"]


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("squares")
    for clip in square_clips():
        with VideoWriter(folder / clip.recording.name) as video:
            for frame in clip.recording.frames():
                video.write(*frame)
    rows = ["video,phase,start", "exo/18.mp4,set off,0.2", "exo/18.mp4,arrive,1"]
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def ae2(*words):
    return main([str(word) for word in words])


def test_train_and_export_make_the_same_model(task, tmp_path):
    checkpoint, trained, exported = (tmp_path / name for name in ("run.pt", "trained", "exported"))
    assert (
        ae2("train", task, "--out", trained, "--seed", 7, "--checkpoint", checkpoint, *SMALL) == 0
    )
    assert ae2("export", checkpoint, task, "--out", exported) == 0
    assert (trained / "encoder.onnx").read_bytes() == (exported / "encoder.onnx").read_bytes()
    assert json.loads((trained / "model.json").read_text())["training"]["config"]["seed"] == 7
    assert Tracker.load(trained).model.graph.phases == ("set off", "arrive")


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["--preset", "huge"], "no preset 'huge'; the choices are: default, paper"),
        (["--preset", "paper"], "ego/18.mp4 has no boxes"),
        (["--seed", "-1"], "seed must be 0 or more"),
        (["--set", "step=3"], "no setting 'step'"),
        (["--set", "steps=many"], "'steps=many' needs a value"),
        (["--set", "steps"], "'steps' needs a value"),
        (["--set", "steps=0"], "steps must be 1 or more"),
        (["--set", "learning_rate=nan"], "learning_rate must be"),
        (["--set", "image_size=100"], "multiple of 32"),
        (["--set", "head=big", "objective=ae2"], "no head 'big'"),
        (["--set", "objective=best"], "no objective 'best'"),
        (["--set", "backbone=resnet0"], "backbone 'resnet0' could not be loaded"),
        (["--set", "backbone=test_vit", "pretrained=false"], "not one of timm's ResNets"),
    ],
)
def test_a_bad_setting_is_one_line_before_any_work(
    task, tmp_path, empty_cache, capsys, words, told
):
    assert ae2("train", task, "--out", tmp_path / "model", *words) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert told in line
    assert not list(tmp_path.iterdir())


def test_a_folder_that_is_not_a_model_is_refused_before_any_work(task, empty_cache, capsys):
    assert ae2("train", task, "--out", task, *SMALL) == 1
    assert "will not be replaced" in capsys.readouterr().err
    assert not empty_cache.exists()


def test_a_checkpoint_may_not_turn_the_output_into_a_foreign_folder(task, tmp_path, capsys):
    assert ae2("train", task, "--out", tmp_path, "--checkpoint", tmp_path / "run.pt", *SMALL) == 1
    assert "outside the model folder" in capsys.readouterr().err


def test_export_names_a_missing_checkpoint(task, tmp_path, capsys):
    assert ae2("export", tmp_path / "gone.pt", task, "--out", tmp_path / "model") == 1
    assert "gone.pt is not a checkpoint" in capsys.readouterr().err


def test_settings_take_their_fields_types():
    words = ["context_seconds=0.5,1", "cyclic=true", "learning_rate=1e-4", "steps=5"]
    expected = {"context_seconds": (0.5, 1.0), "cyclic": True, "learning_rate": 1e-4, "steps": 5}
    assert with_settings(PRESETS["paper"], words) == replace(PRESETS["paper"], **expected)


@pytest.mark.parametrize("script", ["train", "export", "evaluate"])
def test_scripts_use_their_checkout_and_say_what_to_install(script, tmp_path):
    bare_python = [sys.executable, "-S", "-E"]  # sees no installed package
    path = REPOSITORY / "training" / f"{script}.py"
    result = subprocess.run([*bare_python, path], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert line.startswith(f"ae2 {script}:")
    assert "pip install" in line
