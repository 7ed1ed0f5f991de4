"""The benchmarks' figures are only as right as the clips that they make."""

from pathlib import Path

import numpy as np
import pytest
from toy_task import PHASES, toy_run

from ae2_ros.drawing import VideoWriter
from ae2_ros.recordings import load_task
from benchmarks.trials.another_day import CHANGES, changed
from benchmarks.trials.cuts import cut_runs
from benchmarks.trials.trial import Trial
from benchmarks.trials.variant import Variant


def film(root, names):
    rows = ["video,phase,start"]
    for number, name in enumerate(names):
        with VideoWriter(root / name) as video:
            for frame in toy_run((0, number / 1000), (6, 1)):
                video.write(*frame)
        rows += [f"{name},{phase},{2 * step}" for step, phase in enumerate(PHASES)]
    (root / "labels_all.csv").write_text("\n".join(rows))
    (root / "labels.csv").write_text("\n".join(row for row in rows if "train/ego" not in row))
    return root


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    names = [*(f"train/ego/{n}.mp4" for n in range(10)), "train/exo/a.mp4", "test/ego/b.mp4"]
    return load_task(film(tmp_path_factory.mktemp("task"), names))


def progress(clip):
    """Where the toy's bar is in each frame."""
    bars = np.array([rgb.mean((0, 2)).argmax() for rgb, _ in clip.recording.frames()])
    return (bars / 63 - 0.1) / 0.8


def written(variant, task, folder, seed=0):
    variant.write(task, seed, folder / "variant")
    return load_task(folder / "variant")


@pytest.mark.parametrize(("seed", "starts"), [(0, (0, 2, 2.7)), (1, (0, 0.7, 2.7))])
def test_the_labels_of_a_faster_demonstration_move_with_its_frames(task, tmp_path, seed, starts):
    [shown] = written(Variant(faster=True), task, tmp_path, seed).select(view="exo")
    assert shown.labels.starts == pytest.approx(starts)
    at_starts = progress(shown)[[round(10 * start) for start in starts]]
    assert at_starts == pytest.approx([0, 1 / 3, 2 / 3], abs=0.03)


def test_other_demonstrations_replace_the_task_s_and_can_be_grey(task, tmp_path):
    people = film(tmp_path / "people", ["x.mp4", "y.mp4"])
    for blank in (False, True):
        variant = Variant(demonstrations=people, blank=blank)
        shown = written(variant, task, tmp_path).select(view="exo")
        assert [clip.labels.starts for clip in shown] == [(0, 2, 4)] * 2
        assert (np.ptp(next(shown[0].recording.frames()).rgb) == 0) == blank


def test_three_runs_in_ten_are_cut_short_and_the_labelled_one_is_whole(task, tmp_path):
    made = written(Variant(one_ego_label=True, cut_short=True), task, tmp_path, seed=4)
    runs = made.select(view="ego")
    [labelled] = [run for run in runs if run.labels]
    assert Path(labelled.recording.name).stem.endswith("4")
    assert sorted(progress(run)[-1] > 0.75 for run in runs) == [False] * 3 + [True] * 7
    assert not made.select("test")


def test_a_cut_run_goes_wrong_at_the_time_that_its_outcome_says(task):
    [run] = task.select("test")
    cut = cut_runs(run, np.arange(61) / 10)
    ends = {name: (clip.outcome.at, progress(clip)[-1]) for name, clip in cut.items()}
    assert ends == {
        "a second of rest": pytest.approx((None, 1), abs=0.05),
        "joined at 70%": pytest.approx((None, 1), abs=0.05),
        "stops half way": pytest.approx((3, 0.5), abs=0.05),
        "goes home": pytest.approx((1.8, 0), abs=0.05),
        "puts the object back": pytest.approx((3, 0), abs=0.05),
        "skips the middle": pytest.approx((2, 1), abs=0.05),
        "plays backwards": pytest.approx((0, 0), abs=0.05),
    }
    assert len({clip.recording.fingerprint() for clip in cut.values()}) == len(cut)


def test_every_change_of_the_day_changes_the_picture_and_the_cache_s_key(task):
    [run] = task.select("test")
    recordings = [run.recording, *(changed(run, name).recording for name in CHANGES)]
    assert len({next(r.frames()).rgb.tobytes() for r in recordings}) == len(recordings)
    assert len({r.fingerprint() for r in recordings}) == len(recordings)


def test_a_result_is_worked_out_once(task, toy_model, tmp_path):
    for work in (lambda: {"f1": 90}, pytest.fail):
        assert Trial(task.root, Variant(), 0, tmp_path, toy_model).result("a", work) == {"f1": 90}
