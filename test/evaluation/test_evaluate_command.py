import base64
import json
import shutil
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from toy_task import PHASES, build_toy_model, toy_run

from ae2_ros import cli
from ae2_ros.drawing import VideoWriter
from ae2_ros.sample import shipped
from ae2_ros.task import write_model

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
        return [tag["src"] for _, tag in self.tags if tag.get("alt") == kind]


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
        if "src" in attributes:
            scheme, data = attributes["src"].split(",")
            assert scheme.startswith("data:image/")
            assert cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), 1).std() > 10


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
    clip = tmp_path / "test" / "ego" / "a.mp4"
    with VideoWriter(clip) as writer:
        for frame in toy_run((0, 0), (3, 0.5), (3.1, 0.1), (8.5, 1)):
            writer.write(*frame)
    marks = zip(("reach", "carry") * 2 + ("retreat",), (0, 2, 3.1, 4.5, 6.5), strict=True)
    rows = "".join(f"a.mp4,{phase},{start}\n" for phase, start in marks)
    (tmp_path / "labels.csv").write_text("video,phase,start\n" + rows)
    assert evaluate(toy_model, tmp_path, "--no-paper", "--json", tmp_path / "scores.json") == 0
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["live"]["straight"]["tracker"]["f1"] > 90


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
