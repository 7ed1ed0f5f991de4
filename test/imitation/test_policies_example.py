"""The experiments in examples/policies rest on these: a fair task, and LeRobot's rule."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from ae2_ros.recordings import find_recordings


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples/policies")
    return importlib.import_module


@pytest.mark.filterwarnings("ignore:.*not having a spec")
def test_the_table_is_a_gymnasium_environment(example):
    check_env(example("table").Table())


def test_an_episode_fails_only_by_a_mistake_that_is_left_standing(example):
    recording = example("recording")
    runs = [recording.episode(0, number) for number in range(recording.EPISODES)]
    assert [not run.succeeded for run in runs] == [
        bool(run.mistakes & {"wrong tray", "gave up"}) for run in runs
    ]
    for run in runs[: recording.PRACTISED]:
        assert not run.mistakes and run.progress[0] < 0.25 and run.progress[-1] == 1
        assert np.diff(run.progress).min() > -0.01


def test_the_data_set_shows_the_runs_that_are_cloned(example, tmp_path, monkeypatch):
    recording = example("recording")
    monkeypatch.setattr(recording, "EPISODES", 2)
    recording.write_dataset(tmp_path, 0)
    for number, filmed in enumerate(find_recordings(tmp_path)):
        states = filmed.dataset.rows(number, ["observation.state"])["observation.state"]
        assert states.to_pylist() == recording.episode(0, number).states.tolist()
        assert len(list(filmed.frames())) == len(states)
    assert number == 1


def test_weights_follow_the_gain_over_a_chunk(example):
    pytest.importorskip("torch")
    rising, falling, idle = np.array([0, 0.2]), np.array([0.5, 0.4]), np.array([0.3, 0.3])
    weights = example("cloning").rabc_weights([rising, falling, idle])
    gains = np.array([0.2, 0, -0.1, 0, 0, 0])
    still = 0.5 - gains.mean() / (4 * gains.std())
    assert weights == pytest.approx([1, still, 0, still, still, still], abs=1e-4)
