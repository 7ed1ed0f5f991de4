"""The committed sample, and the scripts under examples/ where Meta-World is installed."""

import importlib
import importlib.util
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from ae2_ros import Tracker
from ae2_ros.recordings import TaskOptions, load_task

EXAMPLES = Path(__file__).parents[2] / "examples"
SAMPLE_TASK = EXAMPLES / "sample_task"


def test_the_sample_is_small_and_labels_no_ego_training_clip():
    task = load_task(SAMPLE_TASK)
    assert task.phases == ("reach", "grasp", "carry", "place")
    assert [clip for clip in task.clips if clip.labels is None] == task.select("train", "ego")
    assert all(clip.boxes is not None and clip.episode is None for clip in task.clips)
    assert sum(path.stat().st_size for path in SAMPLE_TASK.rglob("*.*")) < 4e6


def test_one_run_of_the_sample_drops_the_block():
    task = load_task(SAMPLE_TASK, TaskOptions(labels=SAMPLE_TASK / "labels_all.csv"))
    unusual = {c.recording.name: c.labels.steps for c in task.clips if len(c.labels.steps) != 4}
    assert unusual == {"test/ego/run_05.mp4": (0, 1, 2, 0, 1, 2, 3)}


@pytest.mark.parametrize("name", ["test/ego/run_00.mp4", "test/exo/demo_00.mp4"])
def test_the_block_s_box_holds_the_green_pixels(name):
    clip = next(clip for clip in load_task(SAMPLE_TASK).clips if clip.recording.name == name)
    inside = total = 0
    for (rgb, _), corners in zip(clip.recording.frames(), clip.boxes.corners, strict=True):
        green = (rgb[..., 1] > 150) & (rgb[..., 0] < 70) & (rgb[..., 2] < 70)
        x1, y1, x2, y2 = np.rint(corners[2] * len(rgb)).astype(int)
        inside, total = inside + green[y1:y2, x1:x2].sum(), total + green.sum()
    assert inside > 0.95 * total > 0


@pytest.fixture
def example(monkeypatch):
    if importlib.util.find_spec("metaworld") is None:
        pytest.skip("Meta-World is not installed; see examples/README.md")
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


@pytest.fixture
def simulator(example):
    with closing(example("bin_picking").make_simulator()) as simulator:
        yield simulator


def test_the_script_s_first_run_is_the_sample_s_and_both_cameras_share_it(
    example, simulator, tmp_path
):
    render = example("render_sample")
    folder = render.TaskFolder(tmp_path, simulator, render.BLOCK)
    names = next(render.plan(train=1, synchronised=True))
    folder.film(render.perform(simulator, np.random.default_rng(0)), names)
    folder.finish()
    ego, exo = load_task(tmp_path).clips
    assert ego.episode == exo.episode is not None
    sample = load_task(SAMPLE_TASK, TaskOptions(labels=SAMPLE_TASK / "labels_all.csv"))
    assert exo.labels.starts == pytest.approx(sample.clips[0].labels.starts, abs=0.11)


def test_a_drop_is_made_good_only_by_the_script_that_watches_for_faults(example, simulator):
    script, tracker = example("retry_dropped_block"), Tracker.load("sample")

    def outcome(alarm, drop):
        result = script.run(simulator, alarm, seed=1, drop=drop)
        return result.success, result.retries

    assert outcome(script.new_fault(tracker, simulator), drop=True) == (True, 1)
    assert outcome(script.new_fault(tracker, simulator), drop=False) == (True, 0)
    assert outcome(lambda _: False, drop=True) == (False, 0)
