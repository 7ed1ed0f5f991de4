import math
import subprocess
import sys
from functools import partial
from typing import ClassVar

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from long_task import RATE, Move, long_model, perform
from toy_task import SECONDS, toy_frame

from ae2_ros import Ae2Error, State
from ae2_ros.imitation import ProgressReward
from ae2_ros.task import write_model

FPS = 10
RUN = round(SECONDS * FPS)  # steps
FORWARD, STAY, BACK, COVER = range(4)


class Slider(gym.Env):
    """The toy task's bar, which an action moves at the demonstration's pace."""

    metadata: ClassVar = {"render_modes": ["rgb_array"], "render_fps": FPS}

    def __init__(self, render_mode="rgb_array", steps=1000):
        self.render_mode, self._limit = render_mode, steps
        self.action_space = gym.spaces.Discrete(4)
        self.observation_space = gym.spaces.Box(0, 255, toy_frame(0).shape, np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._place = self._steps = 0
        return self._film(False), {}

    def step(self, action):
        self._place = np.clip(self._place + (1, 0, -1, 0)[action] / RUN, 0, 1)
        self._steps += 1
        return self._film(action == COVER), 7.0, False, self._steps >= self._limit, {}

    def render(self):
        return self._frame

    def _film(self, covered):
        frame = toy_frame(self._place)
        noise = self.np_random.integers(3, size=frame.shape, dtype=np.uint8)
        self._frame = np.full_like(frame, 10) + noise if covered else frame + noise
        return self._frame


def wrapped(model, env=None, **settings):
    return ProgressReward(env or Slider(), model, device="cpu", **settings)


def play(env, *stretches):
    """Give the rewards, and the estimates from the reset on, of (action, steps) stretches."""
    _, info = env.reset(seed=0)
    steps = [env.step(action) for action, count in stretches for _ in range(count)]
    return np.array([s[1] for s in steps]), [info["estimate"], *(s[4]["estimate"] for s in steps)]


def test_a_good_run_earns_its_progress_and_one_bonus(toy_model):
    env = wrapped(toy_model, bonus=5)
    for _ in range(2):
        rewards, estimates = play(env, (FORWARD, RUN), (STAY, 30))
        assert estimates[-1].state is State.DONE
        assert rewards.sum() == pytest.approx(5 + estimates[-1].progress - estimates[0].progress)
        assert rewards.sum() > 5.85 and (rewards > 4).sum() == 1
    assert env.step(STAY)[4]["env_reward"] == 7


def test_going_back_and_forth_or_standing_still_earns_nothing(toy_model):
    env = wrapped(toy_model)
    direct, _ = play(env, (FORWARD, 30))
    dithering, _ = play(env, (FORWARD, 30), *[(BACK, 15), (FORWARD, 15)] * 4)
    assert dithering.min() < 0 and dithering.sum() == pytest.approx(direct.sum(), abs=0.1)
    assert abs(play(env, (STAY, RUN))[0].sum()) < 0.05


def test_a_lost_view_earns_nothing_and_hides_no_fall(toy_model):
    rewards, estimates = play(wrapped(toy_model), (FORWARD, 30), (COVER, 20), (BACK, 20))
    lost = np.array([estimate.state is State.LOST for estimate in estimates[1:]])
    assert lost.any() and not rewards[lost].any()
    assert rewards.sum() == pytest.approx(estimates[-1].progress - estimates[0].progress)


def test_going_through_the_motions_with_an_empty_gripper_earns_nothing(tmp_path):
    def earned(empty, **settings):
        moves = ["open", "take", Move("put", empty=empty)]
        frames = [rgb for rgb, _ in perform(moves, seed=7)[0]]
        film = iter(frames)
        env = wrapped(tmp_path / "model", camera=lambda _: next(film), fps=RATE, **settings)
        return play(env, (STAY, len(frames) - 1))[0][-4 * RATE :].sum()

    write_model(long_model(), tmp_path / "model")
    assert earned(empty=False) > 0.05 and earned(empty=True) <= 0
    assert earned(empty=True, tolerance=math.inf) > 0.05


def test_a_jump_ahead_is_paid_no_faster_than_three_times_the_usual_pace(toy_model):
    env = wrapped(toy_model)
    play(env, (FORWARD, 2))
    env.unwrapped._place = 0.6
    steps = [env.step(FORWARD) for _ in range(10)]
    assert steps[-1][4]["estimate"].progress > 0.6
    assert max(step[1] for step in steps) == pytest.approx(3 / RUN, rel=0.2)


def test_frames_can_come_from_the_observation(toy_model):
    observing = wrapped(toy_model, Slider(None), camera=lambda seen: seen)
    assert play(observing, (FORWARD, 20))[1] == play(wrapped(toy_model), (FORWARD, 20))[1]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped version")
def test_gymnasiums_checker_passes(toy_model):
    spec = gym.envs.registration.EnvSpec("Slider-v0", Slider, kwargs={"render_mode": "rgb_array"})
    env = wrapped(toy_model, gym.make(spec))
    check_env(env, skip_render_check=True)
    assert isinstance(gym.make(env.spec), ProgressReward)


@pytest.mark.parametrize(
    "vector", [gym.vector.SyncVectorEnv, partial(gym.vector.AsyncVectorEnv, context="spawn")]
)
def test_each_of_a_vectors_environments_has_its_own_attempt(toy_model, vector):
    alone, _ = play(wrapped(toy_model), (FORWARD, 20))
    envs = vector([lambda: wrapped(toy_model, Slider(steps=20))] * 2)
    envs.reset(seed=0)
    steps = [envs.step([FORWARD, STAY]) for _ in range(41)]  # the 21st step resets
    envs.close()
    rewards = np.array([step[1] for step in steps])
    assert rewards[:20, 0] == pytest.approx(alone)
    assert rewards[21:].sum(0) == pytest.approx([alone.sum(), 0], abs=0.05)
    assert steps[20][4]["estimate"][0].progress < 0.1 < steps[19][4]["estimate"][0].progress


def test_missing_frames_and_bad_settings_are_explained(toy_model):
    with pytest.raises(Ae2Error, match="rgb_array"):
        wrapped(toy_model, Slider(None))
    unpaced = Slider()
    unpaced.metadata = {}
    for env, fps in ((unpaced, None), (Slider(), 0)):
        with pytest.raises(Ae2Error, match="steps a second"):
            wrapped(toy_model, env, fps=fps)
    with pytest.raises(Ae2Error, match="above 0"):
        wrapped(toy_model, tolerance=math.nan)


def test_only_the_wrapper_needs_gymnasium():
    script = (
        "import sys; sys.modules['gymnasium'] = None; import ae2_ros.commands.label; print('ok');"
        "from ae2_ros.imitation import ProgressReward"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "ok\n" and "pip install '.[imitation]'" in run.stderr
