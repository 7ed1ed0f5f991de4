import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from ae2_ros.recordings import load_task
from examples.workbench.run import Mishap, Run
from examples.workbench.tasks import TASKS


def perform(task, number=0, person=False, mishap=None):
    run = Run(np.random.default_rng(number), lambda _: None, number, person, mishap)
    TASKS[task](run)
    return run


def phases(run):
    return [phase for phase, _ in run.marks]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("mishap", Mishap)
def test_every_mishap_happens_in_every_task(task, mishap):
    good, bad = perform(task), perform(task, mishap=mishap)
    assert good.mishap_at is None
    assert 0 < bad.mishap_at < bad.seconds
    leaves_steps_out = mishap in (Mishap.SKIPS, Mishap.GIVES_UP)
    assert (set(phases(bad)) < set(phases(good))) == leaves_steps_out


def test_six_demonstrations_show_both_orders_with_and_without_the_optional_step():
    shown = [phases(perform("pack", number, person=True)) for number in range(6)]
    assert len({(run[2], "add leaflet" in run) for run in shown}) == 4


def test_runs_go_on_after_the_lamp():
    run = perform("spin")
    assert phases(run)[-2:] == ["wait for lamp", "end"]
    assert run.seconds > run.marks[-1][1] + 3


@pytest.mark.skipif(find_spec("mujoco") is None, reason="MuJoCo is not installed")
def test_a_synchronised_run_is_a_task_folder_with_one_episode(tmp_path):
    counts = ["--demonstrations", "0", "--train", "1", "--test", "0", "--faults", "0"]
    command = ["-m", "examples.workbench", "tidy", tmp_path, "--synchronised", *counts]
    subprocess.run([sys.executable, *command], cwd=Path(__file__).parents[2], check=True)
    ego, exo = load_task(tmp_path).clips
    assert ego.episode == exo.episode is not None
    assert ego.labels is exo.labels is None
    wrist, tripod = (next(clip.recording.frames()).rgb for clip in (ego, exo))
    assert np.abs(wrist.astype(int) - tripod).mean() > 10
