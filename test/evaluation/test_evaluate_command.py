import base64
import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from toy_task import PHASES, build_toy_model, toy_run

from ae2_ros import cli
from ae2_ros.drawing import VideoWriter
from ae2_ros.encoder.stream import EncoderStream
from ae2_ros.evaluation.report.stills import Still, photograph
from ae2_ros.evaluation.tables import ScoreTable
from ae2_ros.recordings import open_recording
from ae2_ros.sample import shipped
from ae2_ros.task import Model, write_model

MARKED_UP = ("<b>reach", "$\\frac{$ [red]", "倒水 &amp;")
CLIPS = {  # the seconds at which each clip's second and third phases start, and it ends
    "train/exo/a.mp4": (1, 2, 3),
    "train/exo/b.mp4": (2, 3, 4),
    "test/ego/<i>c.mp4": (3, 4, 5),
    "test/ego/d.mp4": (1, 2, 5),
    "test/exo/e.mp4": (1, 4, 5),
}


def write_task(root, phases=PHASES, clips=CLIPS):
    rows = ["video,phase,start"]
    for name, times in clips.items():
        with VideoWriter(root / name) as writer:
            for rgb, stamp in toy_run(*zip((0, *times), (0, 1 / 3, 2 / 3, 1), strict=True)):
                writer.write(rgb, stamp)
        rows += [f"{name},{phase},{t}" for phase, t in zip(phases, (0, *times), strict=False)]
    if phases:
        (root / "labels.csv").write_text("\n".join(rows), "utf-8")
    return root


def evaluate(*arguments):
    return cli.main(["evaluate", *map(str, arguments), "--disturbances", "1"])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def pictures(self, kind):
        return [tag for _, tag in self.tags if kind in (tag.get("alt"), tag.get("aria-label"))]


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AE2_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    write_model(build_toy_model(MARKED_UP), folder / "model")
    task = write_task(folder / "task", MARKED_UP)
    outputs = "--json", folder / "scores.json", "--report", folder / "report.html"
    assert evaluate(folder / "model", task, *outputs) == 0
    return folder


def test_a_model_that_sees_the_task_beats_the_clock(results):
    figures = json.loads((results / "scores.json").read_text(), parse_constant=pytest.fail)
    live, paper = figures["live"]["straight"], figures["paper"]
    assert live["tracker"]["f1"] > 85 > live["clock"]["f1"]
    assert paper["model"]["f1"]["exo2ego"] > 0.9 > paper["clock"]["f1"]["exo2ego"]
    assert paper["clock"]["kendall_tau"] == pytest.approx(1)
    assert paper["model"]["f1"]["ego2exo"] is None  # no ego training clip is labelled
    assert [score["clips"] for score in figures["few_shot"]] == [1, 1, 1, 2]


def test_the_report_holds_every_picture_and_loads_nothing(results):
    page = Page(results / "report.html")
    counts = {"Progress curves": 2, "Cost matrix": 2, "t-SNE trajectories": 1, "Frame": 20}
    assert {kind: len(page.pictures(kind)) for kind in counts} == counts
    for tag, attributes in page.tags:
        assert tag not in ("script", "link", "a", "iframe")
        if source := attributes.get("src") or attributes.get("href"):
            scheme, data = source.split(",")
            assert scheme.startswith("data:image/")
            assert cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), 1).std() > 10


def test_the_report_opens_with_a_verdict_and_has_no_row_of_dashes(results):
    page = Page(results / "report.html")
    sections = ["The tracker follows these runs", "Boundaries", "Confusion matrix"]
    assert sorted(sections, key=page.text.index) == sections
    assert "Recovery, s--" not in page.text
    assert "Classification F1, ego2exo" not in page.text


def test_each_frame_is_embedded_once_whatever_is_asked_for(results, tmp_path, monkeypatch):
    monkeypatch.setenv("AE2_CACHE", str(tmp_path))
    counts, push = [], EncoderStream.push

    def counted(stream, images, stamps):
        counts.append(len(images))
        return push(stream, images, stamps)

    monkeypatch.setattr(EncoderStream, "push", counted)
    assert evaluate(results / "model", results / "task", "--report", tmp_path / "report.html") == 0
    assert sum(counts) == sum(10 * times[-1] + 1 for times in CLIPS.values())


def write_run(path, *waypoints):
    with VideoWriter(path) as writer:
        for frame in toy_run(*waypoints):
            writer.write(*frame)


def test_runs_with_outcomes_and_no_labels_are_scored(toy_model, tmp_path, capsys):
    write_run(tmp_path / "test/ego/good.mp4", (0, 0), (6, 1), (8, 1))
    write_run(tmp_path / "test/ego/stops.mp4", (0, 0), (3, 0.5), (5, 0.5))
    write_run(tmp_path / "test/ego/unseen.mp4", (0, 0), (6, 1), (7.5, 1))
    rows = "video,outcome,at", "good,succeeded,", "stops,failed,3", "unseen,failed,2"
    (tmp_path / "outcomes.csv").write_text("\n".join(rows))
    outputs = "--json", tmp_path / "scores.json", "--report", tmp_path / "report.html"
    assert evaluate(toy_model, tmp_path, *outputs) == 0
    outcomes = json.loads((tmp_path / "scores.json").read_text())["outcomes"]
    assert outcomes["good_done"] == {"count": 1, "of": 1}
    assert outcomes["failed_done"] == {"count": 1, "of": 2}
    assert "Do not let a robot act" in capsys.readouterr().out
    page = Page(tmp_path / "report.html")
    assert "This run failed, but was done" in page.text
    assert "unseen.mp4, 2.0" in page.text


def test_a_run_is_played_past_its_end_row(toy_model, tmp_path):
    write_run(tmp_path / "test/ego/a.mp4", (0, 0), (6, 1), (8, 1))
    marks = zip((*PHASES, "end"), (0, 2, 4, 5), strict=True)
    rows = "".join(f"a.mp4,{phase},{start}\n" for phase, start in marks)
    (tmp_path / "labels.csv").write_text("video,phase,start\n" + rows)
    assert evaluate(toy_model, tmp_path, "--no-paper", "--json", tmp_path / "scores.json") == 0
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["runs"][0]["done_at"] > 5
    assert scores["live"]["straight"]["tracker"]["done"] == 100


def test_a_still_is_the_frame_of_its_moment(tmp_path):
    write_run(tmp_path / "a.mp4")
    recording = open_recording(tmp_path / "a.mp4")
    stills = [Still(recording, stamp) for stamp in (6, 0, 3, 3)]
    for still, jpeg in zip(stills, map(photograph(stills).get, stills), strict=True):
        columns = cv2.imdecode(np.frombuffer(jpeg, np.uint8), 0).mean(0)
        bar = 0.1 + 0.8 * still.stamp / 6
        assert columns.argmax() / len(columns) == pytest.approx(bar, abs=0.025)


def test_the_tables_fit_a_terminal_of_80_columns(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    methods = ["", "tracker", "clock", "timing probe", "nearest neighbour", "online DTW"]
    ScoreTable("Live", methods, [["Flickers a minute", *["0.123"] * 5]]).show()
    header, _, row = capsys.readouterr().out.splitlines()[1:4]
    assert header.split() == " ".join(methods).split()
    assert row.count("0.123") == 5


def test_an_encoder_of_close_ups_is_scored_on_close_ups_of_the_exo_clips(results, tmp_path):
    model = Model.load(results / "model")
    exported = model.exported._replace(spec=replace(model.spec, close_up=0.24))
    training = {"config": {"frame_rate": 10.0}}
    write_model(replace(model, exported=exported, training=training), tmp_path / "model")
    outputs = "--json", tmp_path / "scores.json", "--report", tmp_path / "report.html"
    assert evaluate(tmp_path / "model", results / "task", *outputs) == 0
    whole, cropped = (json.loads((f / "scores.json").read_text()) for f in (results, tmp_path))
    assert cropped["live"] == whole["live"]
    # A crop that follows the toy's bar no longer shows where the bar is.
    assert cropped["paper"]["model"]["f1"]["exo2ego"] < 0.7


def test_names_stay_text_in_the_report(results):
    page = Page(results / "report.html")
    assert all(name in page.text for name in (*MARKED_UP, "test/ego/<i>c.mp4"))
    assert not {"b", "i"} & {tag for tag, _ in page.tags}


def test_without_labels_or_exo_test_clips_the_demonstrations_are_pictured(tmp_path):
    write_model(build_toy_model(("task",)), tmp_path / "model")
    clips = {name: CLIPS[name] for name in ("train/exo/a.mp4", "test/ego/d.mp4")}
    task = write_task(tmp_path / "task", (), clips)
    assert evaluate(tmp_path / "model", task, "--report", tmp_path / "report.html") == 0
    page = Page(tmp_path / "report.html")
    assert len(page.pictures("Cost matrix")) == 1
    assert "train/exo/a.mp4" in page.text


def test_another_task_s_phases_are_refused_and_old_results_kept(results, toy_model, capsys):
    before = (results / "scores.json").read_bytes()
    assert evaluate(toy_model, results / "task", "--json", results / "scores.json") == 1
    assert "They have: reach, carry, retreat" in capsys.readouterr().err
    assert (results / "scores.json").read_bytes() == before


def test_a_lone_test_run_with_a_retry_is_read_in_the_model_s_steps(toy_model, tmp_path):
    write_run(tmp_path / "test/ego/a.mp4", (0, 0), (3, 0.5), (3.1, 0.1), (8.5, 1))
    marks = zip(("reach", "carry") * 2 + ("retreat",), (0, 2, 3.1, 4.5, 6.5), strict=True)
    rows = "".join(f"a.mp4,{phase},{start}\n" for phase, start in marks)
    (tmp_path / "labels.csv").write_text("video,phase,start\n" + rows)
    assert evaluate(toy_model, tmp_path, "--no-paper", "--json", tmp_path / "scores.json") == 0
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["live"]["straight"]["tracker"]["f1"] > 90
    assert scores["outcomes"]["good_with_fault"]["of"] == 0  # a fault before a retry is right


def test_a_clip_that_the_model_was_trained_on_is_not_scored(tmp_path, capsys):
    (tmp_path / "test/ego").mkdir(parents=True)
    shutil.copy(shipped("examples/sample_task/train/ego/run_03.mp4"), tmp_path / "test/ego/a.mp4")
    (tmp_path / "labels.csv").write_text("video,phase,start\na.mp4,reach,0\n")
    assert cli.main(["evaluate", "sample", str(tmp_path)]) == 1
    assert "learned from it, as train/ego/run_03.mp4" in capsys.readouterr().err


def test_a_wrong_output_path_is_told_before_the_work(results, capsys):
    assert evaluate(results / "model", results / "task", "--report", results) == 1
    printed = capsys.readouterr()
    assert "is a folder" in printed.err
    assert not printed.out


def test_a_split_without_clips_is_named(results, capsys):
    assert evaluate(results / "model", results / "task", "--split", "val") == 1
    assert "no labelled clips in val/ego" in capsys.readouterr().err
