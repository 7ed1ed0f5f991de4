import csv
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from toy_task import PHASES, build_toy_model, toy_run

from ae2_ros.cli import main
from ae2_ros.drawing import VideoWriter
from ae2_ros.recordings import load_task, open_recording
from ae2_ros.task import Model, State, write_model
from ae2_ros.tracker import Tracker

REPOSITORY = Path(__file__).parents[2]


def film(path, *waypoints):
    with VideoWriter(path) as writer:
        for frame in toy_run(*waypoints):
            writer.write(*frame)
    return path


def ae2(*words):
    return main([str(word) for word in words])


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_track_writes_a_row_and_a_picture_for_each_frame(toy_model, tmp_path):
    table, video = tmp_path / "run.csv", tmp_path / "beside.mp4"
    assert ae2("track", toy_model, film(tmp_path / "a.mp4"), "--csv", table, "--video", video) == 0
    found = rows(table)
    assert list(found[0]) == ["time", "phase", "progress", "confidence", "state", "fault"]
    assert (found[30]["time"], found[30]["phase"], found[-1]["state"]) == ("3.000", "carry", "done")
    assert len(found) == len(list(open_recording(video).frames())) == 61


def test_a_phase_name_stays_text_in_the_table(tmp_path):
    write_model(build_toy_model(("=1+1", 'a, "b"')), tmp_path / "model")
    ae2("track", tmp_path / "model", film(tmp_path / "a.mp4"), "--csv", tmp_path / "a.csv")
    assert {row["phase"] for row in rows(tmp_path / "a.csv")} == {"'=1+1", 'a, "b"'}


def test_bad_input_gives_one_line_and_loses_nothing(toy_model, tmp_path, capsys):
    clip, empty, table = film(tmp_path / "a.mp4"), tmp_path / "empty.mp4", tmp_path / "a.csv"
    empty.touch()
    earlier = "time,phase,progress,confidence,state\n"
    table.write_text(earlier)
    before = clip.read_bytes()
    for words, named in [
        ((toy_model, empty, "--csv", table), "empty.mp4"),
        ((tmp_path / "none", clip, "--csv", table), "none"),
        ((toy_model, clip, "--video", clip), "a.mp4"),
    ]:
        assert ae2("track", *words, "--device", "cpu") == 1
        [line] = capsys.readouterr().err.splitlines()
        assert named in line
    assert (table.read_text(), clip.read_bytes()) == (earlier, before)


def test_demos_places_a_new_clip_by_alignment_and_adds_it_once(toy_model, tmp_path):
    model = shutil.copytree(toy_model, tmp_path / "model")
    clip = film(tmp_path / "slow start.mp4", (0, 0), (6, 1 / 3), (9, 1))
    assert ae2("demos", model, clip) == ae2("demos", model, clip) == 0
    old, new = Model.load(model).demonstrations
    assert (old.name, new.name) == ("exo/a.mp4", "slow start.mp4")
    np.testing.assert_allclose(
        new.progress, np.interp(new.stamps, [0, 6, 9], [0, 1 / 3, 1]), 0, 0.06
    )


def test_demos_takes_labels_and_leaves_out_what_is_not_the_task(toy_model, tmp_path):
    clip, labels = film(tmp_path / "b.mp4"), tmp_path / "labels.csv"
    marks = zip((*PHASES, "end"), (1, 2, 3, 5), strict=True)
    labels.write_text("video,phase,start\n" + "".join(f"b.mp4,{p},{s}\n" for p, s in marks))
    assert ae2("demos", toy_model, clip, "--labels", labels, "--out", tmp_path / "grown") == 0
    new = Model.load(tmp_path / "grown").demonstrations[1]
    assert new.stamps[new.steps >= 0][[0, -1]] == pytest.approx([1, 4.9])
    assert new.visits() == [(0, 1), (1, 2), (2, 3)]
    assert len(Model.load(toy_model).demonstrations) == 1

    assert ae2("demos", tmp_path / "grown", clip, "--view", "ego") == 0
    *_, again = Model.load(tmp_path / "grown").references
    assert (again.view, again.visits()) == ("exo", new.visits())


def write_labels(path, starts):
    rows = (f"{v},{p},{s + i}\n" for v, s in starts.items() for i, p in enumerate(PHASES))
    path.write_text("video,phase,start\n" + "".join(rows))
    return path


def test_demos_reads_a_folder_s_own_labels_and_prefers_given_ones(toy_model, tmp_path):
    more = tmp_path / "more"
    film(more / "b.mp4")
    film(more / "c.mp4", (0, 0), (7, 1))
    write_labels(more / "labels.csv", {"b": 1, "c": 1})
    given = write_labels(tmp_path / "given.csv", {"c": 2})
    assert ae2("demos", toy_model, more, "--labels", given, "--out", tmp_path / "grown") == 0
    added = Model.load(tmp_path / "grown").demonstrations[1:]
    assert [shown.visits()[0][1] for shown in added] == pytest.approx([1, 2])


def test_demos_keeps_the_labels_of_clips_with_one_file_name_apart(toy_model, tmp_path, capsys):
    clips = film(tmp_path / "monday/b.mp4"), film(tmp_path / "friday/b.mp4", (0, 0), (7, 1))

    def add(starts):
        labels = write_labels(tmp_path / "labels.csv", starts)
        return ae2("demos", toy_model, *clips, "--labels", labels, "--out", tmp_path / "grown")

    assert add({"friday/b.mp4": 2}) == 0
    added = Model.load(tmp_path / "grown").demonstrations[1:]
    assert [shown.visits()[0][1] for shown in added] == pytest.approx([0, 2])
    assert add({"b.mp4": 2}) == 1
    assert "line 2: 'b.mp4' could be any of" in capsys.readouterr().err


def test_demos_knows_the_clips_that_a_model_was_trained_on(tmp_path):
    clips = REPOSITORY / "examples" / "sample_task" / "train"
    assert ae2("demos", "sample", clips, "--out", tmp_path / "same") == 0
    before, after = (Model.load(model).references for model in ("sample", tmp_path / "same"))
    assert [(r.name, r.view) for r in after] == [(r.name, r.view) for r in before]


def test_demos_refuses_to_guess_the_phases_of_a_foreign_clip(tmp_path, capsys):
    assert ae2("demos", "sample", film(tmp_path / "bar.mp4"), "--out", tmp_path / "out") == 1
    assert "bar.mp4 looks like none" in capsys.readouterr().err


def test_the_sample_model_follows_the_run_that_drops_the_block():
    task = load_task(REPOSITORY / "examples" / "sample_task")
    [clip] = [c for c in task.clips if c.recording.name == "test/ego/run_05.mp4"]
    frames, estimates = zip(*Tracker.load("sample").track(clip.recording.frames()), strict=True)
    steps = np.array([estimate.step for estimate in estimates])
    assert (steps == clip.labels.step_at([frame.stamp for frame in frames])).mean() > 0.7
    assert (np.maximum.accumulate(steps) - steps).max() >= 1
    assert estimates[-1].state is State.DONE


def test_the_runtime_imports_neither_torch_nor_ros():
    script = (
        "import sys, ae2_ros.commands.track, ae2_ros.commands.demos, ae2_ros.commands.evaluate;"
        "print({'torch', 'rclpy'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=REPOSITORY, capture_output=True)
    assert run.stdout.strip() == b"set()"
