"""The two Check screens and the model's suggestions, in Chromium, on a model of the toy task."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from recording_files import write_video
from studio_rig import box_of, drag, press, rows, saved, showing
from toy_task import SPEC, fit_toy, toy_graph, toy_reference, toy_run

from ae2_ros.cli import main
from ae2_ros.encoder import Encoder
from ae2_ros.encoder.session import Session
from ae2_ros.recordings import Outcome, TaskOptions, load_task
from ae2_ros.task import Model, write_model
from ae2_ros.task.model import Exported

expect = pytest.importorskip("playwright.sync_api", reason="pip install playwright").expect

RUNS = {f"ego/{n}.mp4": [(0, 0), (seconds, 1)] for n, seconds in enumerate((6, 5.4, 6.6, 5.7, 6.3))}
OTHERS = {
    "exo/a.mp4": [(0, 0), (6, 1), (6.1, 1)],
    "test/ego/good.mp4": [(0, 0), (6, 1), (7.5, 1)],
    "test/ego/stuck.mp4": [(0, 0), (3, 0.5), (20, 0.52)],
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("trained")
    for name, waypoints in (RUNS | OTHERS).items():
        write_video(root / name, [rgb for rgb, _ in toy_run(*waypoints)])
    (root / "labels.csv").write_text("video,phase,start\na,reach,0\na,carry,2\na,retreat,4\n")
    encoder = Encoder(Session(toy_graph(), SPEC, "cpu"), SPEC)
    references = [
        replace(
            toy_reference(encoder, clip.recording.name, list(clip.recording.frames())),
            fingerprint=clip.recording.fingerprint(),
            labels=clip.labels,
        )
        for clip in load_task(root).select("train")
    ]
    write_model(fit_toy(Exported(toy_graph(), SPEC), references), root / "model")
    return root


@pytest.fixture
def task(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "task")


def starts(model):
    """(runs, steps): when each step starts in each robot run."""
    runs = [run for run in Model.load(model).references if run.view == "ego"]
    return np.array([[start for _, start in run.visits()] for run in runs])


def robot_labels(task):
    return {c.recording.name: c.labels.starts for c in load_task(task).clips if c.labels}


def open_boundary(page, before):
    page.locator(".joins .row").filter(
        has=page.locator(".names > :first-child", has_text=before)
    ).click()
    expect(page.locator(".join .tag").first).to_have_text(before)
    expect(page.get_by_role("button", name="It is right")).to_be_enabled()


def accept(page, checked):
    press(page, "a")
    expect(page.locator("#checked")).to_have_text(f"{checked} of 2 checked")
    expect(page.get_by_role("button", name="It is right")).to_be_enabled()


def test_one_drag_moves_every_run_and_the_files_give_the_same_model(trained, task, serve, visit):
    before = starts(task / "model")
    page = visit(serve(task), "boundaries")
    open_boundary(page, "reach")
    showing(page, 2, within="figure")
    seconds = box_of(page.locator(".ruler span").nth(2))["x"]
    seconds -= box_of(page.locator(".ruler span").nth(0))["x"]  # ticks are 0.5 s apart
    drag(page, page.locator(".handle"), 0.6 * seconds)
    expect(page.locator("output.time")).to_have_text("+0.60 s")
    for start in before[:, 1]:
        showing(page, round(start + 0.6, 3), within=".tile")
    accept(page, 1)

    after = starts(task / "model")
    assert after[:, 1] == pytest.approx(before[:, 1] + 0.6, abs=0.21)
    assert after[:, 2] == pytest.approx(before[:, 2], abs=0.21)
    written = [row.split(",") for row in rows(task / "labels.csv")[3:]]
    assert [(row[1], row[3]) for row in written] == [
        *(("reach", "yes"), ("carry", ""), ("retreat", "yes"))
    ]
    again = task.parent / "again"
    assert main(["demos", str(trained / "model"), str(task), "--out", str(again)]) == 0
    assert (starts(again) == after).all()

    expect(page.locator(".join .tag").first).to_have_text("carry")
    accept(page, 2)
    assert rows(task / "labels.csv")[-1] == ",".join(written[-1]).removesuffix("yes")


def test_a_run_is_corrected_alone_and_then_stays_where_it_was_put(task, serve, visit):
    page = visit(serve(task), "boundaries")
    open_boundary(page, "reach")
    accept(page, 1)
    lead, first = next(iter(robot_labels(task).items()))

    open_boundary(page, "reach")
    page.locator(".tile").last.click()
    expect(page.get_by_role("button", name="It is right")).to_be_enabled()
    press(page, "o", "ArrowLeft", "ArrowLeft")
    accept(page, 1)
    alone = robot_labels(task)
    (other,) = alone.keys() & RUNS.keys() - {lead}
    assert alone[lead] == first

    for before, checked in (("reach", 1), ("carry", 2)):
        open_boundary(page, before)
        press(page, *["ArrowRight"] * 3)
        accept(page, checked)
    moved = {name: np.subtract(robot_labels(task)[name], alone[name]) for name in (lead, other)}
    assert sorted(shift[1] for shift in moved.values()) == pytest.approx([0, 0.3])  # one is chosen
    assert [shift[2] for shift in moved.values()] == pytest.approx([0.3, 0.3])  # both were guesses

    press(page, "Control+z")
    expect(page.locator("main")).to_contain_text("The model is behind the labels")
    page.get_by_role("button", name="Fit again").click()
    expect(page.locator("#checked")).to_have_text("1 of 2 checked")


def test_a_clip_opens_with_the_models_boundaries_ready_to_accept(task, serve, visit):
    page = visit(serve(task), "label/test%2Fego%2Fgood.mp4")
    expect(page.locator(".segment.guessed")).to_have_text(["reach", "carry", "retreat"])
    assert len(rows(task / "labels.csv")) == 3
    press(page, "a")
    saved(page)
    expect(page.locator(".segment.guessed")).to_have_count(0)
    assert robot_labels(task)["test/ego/good.mp4"] == pytest.approx((0, 2, 4), abs=0.41)


def test_runs_are_judged_played_beside_the_demonstration_and_marked(task, serve, visit):
    (task / "test/ego/broken.mp4").write_bytes(b"")
    page = visit(serve(task), "runs")
    good, stuck, broken = (page.locator("tr", has_text=n) for n in ("good", "stuck", "broken"))
    expect(good.locator("td").nth(1)).to_have_text("done")
    expect(stuck).to_contain_text("not done")
    expect(stuck).to_contain_text("stalled")
    expect(broken).to_contain_text("the file is empty")

    good.locator(".curve").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    press(page, "ArrowLeft", "Home", *["Shift+ArrowRight"] * 3)
    showing(page, 3, within=".viewer")
    moments = ",".join(f"[data-at='{at / 10:g}']" for at in range(27, 34))
    page.locator(f"figure > .picture:is({moments})").wait_for()

    press(page, "y", "ArrowDown")
    showing(page, 0, within=".viewer")
    press(page, *["Shift+ArrowRight"] * 4, "h")
    page.locator("tr", has_text="4.mp4").get_by_label("Excluded").click()
    saved(page)
    loaded = load_task(task, TaskOptions(exclude=("broken.mp4",)))
    outcomes = [clip.outcome for clip in loaded.select("test")]
    assert outcomes == [Outcome("succeeded"), Outcome("failed", 4)]

    page.get_by_role("button", name="Fit again").click()
    expect(page.locator(".runs .notice")).to_have_count(0)
    assert [r.name for r in Model.load(task / "model").references if r.excluded] == ["ego/4.mp4"]


def test_a_damaged_model_is_named_and_labelling_goes_on(task, serve, visit):
    (task / "model/encoder.onnx").write_bytes(b"")
    page = visit(serve(task), "boundaries")
    expect(page.locator("main")).to_contain_text("encoder.onnx")
    press(page, "1")
    showing(page, 0)
