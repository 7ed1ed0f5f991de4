"""The tracker's progress as the reward of a Gymnasium environment."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ae2_ros.encoder.frames import fit_frame
from ae2_ros.errors import Ae2Error
from ae2_ros.imitation.earnings import Earnings
from ae2_ros.imitation.familiarity import TOLERANCE
from ae2_ros.task import Estimate, State
from ae2_ros.task.following.follower import Follower
from ae2_ros.tracker import Tracker

try:
    import gymnasium as gym
except ModuleNotFoundError as error:
    error.msg += ". In the ae2_ros checkout, run: pip install '.[imitation]'"
    raise


class ProgressReward(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Replace an environment's reward by the gain in progress that its camera shows.

    A good episode's rewards sum to its last progress less its first, plus `bonus`. Going back and
    forth earns nothing, and neither does a view that is `lost` or unlike the good runs. When the
    episode ends is left to the environment. `info["estimate"]` is the tracker's `Estimate`, and
    `info["env_reward"]` the reward that was replaced.

    Args:
        env: The environment.
        model: A model folder, or `sample`.
        camera: Takes an observation and gives the robot's own (height, width, 3) uint8 RGB frame.
            Without it the frame is `env.render()`, which needs `render_mode="rgb_array"`.
        fps: The environment's steps a second, if not its `metadata["render_fps"]`.
        bonus: Paid once an episode, when it is `done` and all its progress has been earned.
        tolerance: How much further from the good runs than the first frame a frame may lie and
            still earn, where they lie at 1 from each other. With `math.inf`, any frame does.
        device: Where the encoder runs: `auto`, `cuda` or `cpu`.
        threads: The encoder's threads. One suits many environments side by side.
    """

    _has_paid_bonus: bool

    def __init__(
        self,
        env: gym.Env,
        model: Path | str,
        camera: Callable[[Any], Any] | None = None,
        fps: float | None = None,
        bonus: float = 1.0,
        tolerance: float = TOLERANCE,
        device: str = "auto",
        threads: int | None = 1,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self,
            model=model,
            camera=camera,
            fps=fps,
            bonus=bonus,
            tolerance=tolerance,
            device=device,
            threads=threads,
        )
        gym.Wrapper.__init__(self, env)
        if camera is None and env.render_mode != "rgb_array":
            raise Ae2Error(
                'ProgressReward needs frames: make the environment with render_mode="rgb_array", '
                'or say where in an observation they are, as in camera=lambda seen: seen["wrist"].'
            )
        fps = env.metadata.get("render_fps") if fps is None else fps
        if fps is None or not 0 < fps < math.inf:
            raise Ae2Error(f"fps must be the environment's steps a second, not {fps}.")
        if not tolerance > 0:
            raise Ae2Error(f"tolerance must be above 0, not {tolerance}.")
        self._tracker = Tracker.load(model, device, threads)
        self._camera, self._fps, self._bonus, self._tolerance = camera, fps, bonus, tolerance
        self._start()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode, and a new attempt of the tracker."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._start()
        estimate, _ = self._look(observation)
        return observation, info | {"estimate": estimate}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Step the environment, and pay for what the next frame shows."""
        observation, replaced, terminated, truncated, info = self.env.step(action)
        estimate, reward = self._look(observation)
        has_earned_all = self._earnings.progress == estimate.progress
        if estimate.state is State.DONE and has_earned_all and not self._has_paid_bonus:
            reward, self._has_paid_bonus = reward + self._bonus, True
        info = info | {"estimate": estimate, "env_reward": replaced}
        return observation, reward, terminated, truncated, info

    def _start(self) -> None:
        model = self._tracker.model
        self._stream, self._follower = self._tracker.encoder.stream(), Follower(model)
        self._earnings = Earnings(model, self._tolerance, 1 / self._fps)
        self._frames, self._has_paid_bonus = 0, False

    def _look(self, observation: Any) -> tuple[Estimate, float]:
        """Give the estimate for the present frame, and the progress earned since the last."""
        frame: Any = self._camera(observation) if self._camera else self.env.render()
        image = fit_frame(frame, self._tracker.model.spec.image_size)
        seen = self._stream.push(image[None], np.array([self._frames / self._fps]))
        self._frames += 1
        (estimate,) = self._follower.follow(seen)
        if estimate.state is State.LOST:
            return estimate, 0.0
        return estimate, self._earnings.update(estimate, seen)
