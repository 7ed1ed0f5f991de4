import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from toy_task import build_toy_model, toy_graph, toy_run, with_encoder

from ae2_ros.errors import Ae2Error
from ae2_ros.task import Model, check_replaceable, write_model
from ae2_ros.task.folder.folder import FILES
from ae2_ros.tracker import Tracker


@pytest.fixture
def folder(toy_model, tmp_path):
    return shutil.copytree(toy_model, tmp_path / "model")


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.parent.rglob("*")
        if path.is_file() and path.suffix != ".lock"
    }


def edit_manifest(folder, **changes):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_model_comes_back_whole(folder):
    built, read = build_toy_model(), Model.load(folder)
    assert (read.onnx, read.spec, read.graph) == (built.onnx, built.spec, built.graph)
    assert read.appearance.limits == built.appearance.limits
    np.testing.assert_array_equal(read.appearance.bases, built.appearance.bases)
    np.testing.assert_allclose(read.references[0].embeddings, built.references[0].embeddings, 1e-3)
    np.testing.assert_array_equal(read.thumbnail("exo/a.mp4", 2), built.thumbnail("exo/a.mp4", 2))


def test_a_saved_model_tracks_as_it_did_by_its_own_numbers(tmp_path):
    built = build_toy_model()
    built = replace(built, trust=replace(built.trust, temperature=2.5, looks=5.0))
    write_model(built, tmp_path / "model")
    read = Model.load(tmp_path / "model")
    assert (read.trust, read.habits, read.limits) == (built.trust, built.habits, built.limits)
    assert read.check == built.check
    before, after = ([e for _, e in Tracker(m, "cpu").track(toy_run())] for m in (built, read))
    assert [(e.state, e.progress) for e in before] == [(e.state, e.progress) for e in after]


def test_a_folder_of_format_version_1_opens_whole():
    tracker = Tracker.load(Path(__file__).parents[1] / "data" / "model_v1", "cpu")
    _, halfway = list(tracker.track(toy_run()))[30]
    assert (halfway.phase, halfway.demonstration) == ("carry", "exo/a.mp4")
    assert halfway.progress == pytest.approx(0.5, abs=0.04)
    assert tracker.model.thumbnail("exo/a.mp4", 3.0).shape == (48, 64, 3)


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(Ae2Error, match=name):
        Model.load(folder)


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_short_is_named(folder, name, kept):
    data = (folder / name).read_bytes()
    (folder / name).write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(Ae2Error, match=name):
        Model.load(folder)


@pytest.mark.parametrize("name", ["encoder.onnx", "references.npz"])
def test_a_file_of_another_model_is_refused(folder, tmp_path, name):
    write_model(with_encoder(build_toy_model(("x", "y")), toy_graph(gain=2)), tmp_path / "other")
    shutil.copy(tmp_path / "other" / name, folder)
    with pytest.raises(Ae2Error, match=f"{name} is not the one"):
        Model.load(folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 3}, "newer.*upgrade"),
        ({"format_version": 0}, "no release"),
        ({"graph": {}}, "model.json"),
        ({"graph": {"phases": ["a"], "shares": [0.5, 0.5], "seconds": [1, 1]}}, "model.json"),
    ],
)
def test_a_manifest_that_cannot_be_used_is_refused(folder, changes, message):
    edit_manifest(folder, **changes)
    with pytest.raises(Ae2Error, match=message):
        Model.load(folder)


def test_a_folder_that_is_not_a_model_is_never_replaced(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "model.json").write_text('{"someone": "else"}')
    before = contents(tmp_path / "out")
    with pytest.raises(Ae2Error, match="will not be replaced"):
        write_model(build_toy_model(), tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_a_target_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Ae2Error, match="cannot be written"):
        check_replaceable(tmp_path / "file" / "model")


def test_replacing_a_model_keeps_the_users_own_files(folder):
    (folder / "notes").mkdir()
    (folder / "notes" / "model.json").write_text("mine")
    write_model(build_toy_model(("x", "y")), folder)
    assert Model.load(folder).graph.phases == ("x", "y")
    assert (folder / "notes" / "model.json").read_text() == "mine"
    assert [path for path in folder.parent.iterdir() if path.is_dir()] == [folder]


def test_a_failed_write_leaves_the_old_model(folder):
    before = contents(folder)
    with pytest.raises(TypeError):
        write_model(replace(build_toy_model(), training={"not JSON": object()}), folder)
    assert contents(folder) == before
