"""The Train screen, in Chromium, with the real `ae2 train`."""

from importlib.util import find_spec

import psutil
import pytest
from recording_files import write_video
from studio_rig import press, until
from toy_task import toy_run

from ae2_ros import progress_bar
from ae2_ros.recordings import TaskOptions
from ae2_ros.studio.training import Status
from ae2_ros.task import Model

expect = pytest.importorskip("playwright.sync_api", reason="pip install playwright").expect

SMALL = ("backbone=test_resnet", "pretrained=false", "image_size=64", "steps=3")
PATIENCE = 600_000  # milliseconds


@pytest.fixture
def task(tmp_path):
    for name, seconds in (("exo/a", 3), ("ego/1", 4), ("ego/2", 5), ("ego/3", 4.5), ("ego/4", 2)):
        frames = [rgb for rgb, _ in toy_run((0, 0), (seconds, 1))]
        write_video(tmp_path / f"{name}.mp4", frames)
    (tmp_path / "labels.csv").write_text("video,phase,start\na,left,0\na,right,1.5\n")
    return tmp_path


def trainers():
    return [child for child in psutil.Process().children() if "train" in child.cmdline()]


@pytest.mark.skipif(not find_spec("torch"), reason="pip install '.[train]'")
def test_training_can_be_cancelled_and_outlives_its_tab(task, serve, visit):
    served = serve(task, options=TaskOptions(exclude=("4.mp4",)), set=SMALL)
    page = visit(served, "train")
    page.get_by_role("button", name="Train").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".status")).to_contain_text("Cancelled")
    assert not trainers()

    press(page, "t")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.close()
    status = visit(served, "train").locator(".status")
    expect(status).to_contain_text("Trained in", timeout=PATIENCE)
    model = Model.load(task / "model")
    assert model.graph.phases == ("left", "right")
    assert "ego/4.mp4" not in [reference.name for reference in model.references]


def test_a_refusal_is_shown_in_its_own_words(task, serve, visit):
    page = visit(serve(task, preset="huge"), "train")
    page.get_by_role("button", name="Train").click()
    expect(page.locator(".notice.bad")).to_contain_text("no preset 'huge'")


def test_the_turns_of_a_loop_are_not_counted_as_phases(task, serve, visit):
    (task / "labels.csv").write_text("video,phase,start\na,pick,0\na,put,1\na,pick,2\na,put,2.5\n")
    expect(visit(serve(task), "train").locator(".facts")).to_contain_text("2 phases")


def test_training_ends_with_the_studio(task, serve):
    served = serve(task, set=SMALL)
    served.post("train")
    assert served.ask("/api/train", {})[0] == 400
    until(trainers)
    served.stop()
    assert not trainers()


def test_progress_and_warnings_are_read_from_what_the_library_logs(monkeypatch, caplog):
    monkeypatch.setattr(progress_bar, "LOG_SECONDS", 0)
    with caplog.at_level("INFO", "ae2_ros"):
        list(progress_bar.with_progress(range(3), "Decoding", 5, note=lambda: "loss 0.1"))
    status = Status()
    for line in ("WARNING: Too few runs.", *caplog.messages):
        status.hear(line)
    assert (status.stage, status.done, status.total) == ("Decoding", 3, 5)
    assert (status.warnings, status.lines) == (["Too few runs."], ["WARNING: Too few runs."])
