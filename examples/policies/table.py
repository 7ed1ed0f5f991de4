"""A small Gymnasium task: put the block on the blue tray, not on the red one.

Its rules are kinematic, so a step takes microseconds. Lengths are in metres.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from camera import Box, picture
from numpy.typing import NDArray

Vector = NDArray[np.float64]

TOP_SPEED = 0.15  # along each axis, a second
FINGER_SPEED = 2.0  # of their travel, a second
REST = 0.02  # the height of a block's centre on the table, and the lowest that the hand goes
LOWEST, HIGHEST = (-0.28, -0.18, REST), (0.28, 0.18, 0.18)
REACH = 0.03  # fingers that close within this distance of the block take it
GRIPS, LETS_GO = 0.4, 0.7  # the fingers' opening, from 0 to 1, at which each happens
TRAY = 0.045  # half of a tray's side
BOUNCE = 0.3  # a block that falls lands off by about this part of its fall
WRIST_CAMERA, WRIST_TARGET = (0, -0.075, 0.11), (0, 0.015, 0)  # from the fingertips


class Table(gym.Env):
    """Actions are the speeds of x, y, z and the fingers' opening, each from -1 to 1.

    The reward is the gain in `progress`, with 1 more at the first success. An episode always lasts
    `seconds`, so that its length tells a learner nothing.
    """

    def __init__(self, fps: int = 10, seconds: float = 15.0) -> None:
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": fps}
        self.render_mode = "rgb_array"
        self.action_space = gym.spaces.Box(-1, 1, (4,))
        self.observation_space = gym.spaces.Box(-10, 10, (11,))
        self.fps, self._length = fps, round(seconds * fps)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[NDArray, dict]:
        super().reset(seed=seed)
        uniform = self.np_random.uniform
        self.hand = uniform((-0.06, -0.14, 0.12), (0.06, -0.08, 0.16))
        self.block = uniform((-0.04, 0.02, REST), (0.04, 0.1, REST))
        self.blue = uniform((0.17, -0.02, REST), (0.22, 0.08, REST))
        self.red = uniform((-0.22, -0.02, REST), (-0.17, 0.08, REST))
        self.opening, self.held = 1.0, False
        self._steps, self._has_succeeded = 0, False
        return self.state, {"is_success": False}

    def step(self, action: NDArray) -> tuple[NDArray, float, bool, bool, dict]:
        before = self.progress
        action = np.clip(action, -1, 1)
        self.hand = np.clip(self.hand + action[:3] * TOP_SPEED / self.fps, LOWEST, HIGHEST)
        self._move_fingers(float(action[3]) * FINGER_SPEED / self.fps)
        self._steps += 1
        first_success = self.succeeded and not self._has_succeeded
        self._has_succeeded |= first_success
        reward = self.progress - before + first_success
        info = {"is_success": self.succeeded, "first_success": first_success}
        return self.state, reward, False, self._steps >= self._length, info

    def render(self) -> NDArray[np.uint8]:
        """The wrist camera's picture."""
        eye = self.hand + WRIST_CAMERA
        return picture(self._boxes(eye), eye, self.hand + WRIST_TARGET, 80, self._steps)

    def render_from(self, tripod: Vector) -> NDArray[np.uint8]:
        """An outside camera's picture."""
        return picture(self._boxes(tripod), tripod, np.array([0, 0, 0.05]), 55, self._steps)

    @property
    def state(self) -> NDArray[np.float32]:
        """What a policy sees: the hand, the ways to the block and the blue tray, and the grip."""
        places = 10 * np.concatenate([self.hand, self.block - self.hand, self.blue - self.hand])
        return np.array([*places, self.opening, self.held], np.float32)

    @property
    def succeeded(self) -> bool:
        return not self.held and bool(np.abs(self.block - self.blue).max() < TRAY)

    @property
    def progress(self) -> float:
        """True progress, from 0 to 1: near the block, carry it to the tray, let go and rise."""
        if self.succeeded:
            return 0.9 + 0.1 * min(float(self.hand[2] - REST) / 0.1, 1)
        if self.held:
            return 0.85 - 0.35 * float(np.linalg.norm(self.block - self.blue)) / 0.25
        return max(0.35 - 0.35 * float(np.linalg.norm(self.hand - self.block)) / 0.3, 0)

    def _boxes(self, eye: Vector) -> list[Box]:
        """Everything on the table, with what is nearest to `eye` last."""
        x, _, z = np.eye(3)
        trays = [(self.blue, (40, 75, 230)), (self.red, (215, 40, 40))]
        fingers = [self.hand + side * (0.01 + 0.035 * self.opening) * x for side in (-1, 1)]
        low = [Box(at + 0.035 * z, (0.004, 0.01, 0.045), (190, 195, 205)) for at in fingers]
        low.append(Box(self.block, (REST, REST, REST), (40, 180, 50)))
        return [
            *(Box(at - REST * z, (0.06, 0.06, 0.003), colour) for at, colour in trays),
            *sorted(low, key=lambda box: -np.linalg.norm((box.centre - eye)[:2])),
            Box(self.hand + 0.092 * z, (0.05, 0.012, 0.012), (55, 55, 60)),
            Box(self.hand + 0.18 * z, (0.015, 0.012, 0.076), (220, 220, 220)),
        ]

    def _move_fingers(self, change: float) -> None:
        was_open = self.opening > GRIPS
        self.opening = min(max(self.opening + change, 0.0), 1.0)
        if was_open and self.opening <= GRIPS:
            self.held |= bool(np.linalg.norm(self.hand - self.block) < REACH)
        if self.held:
            self.block, self.opening = self.hand.copy(), max(self.opening, GRIPS)
        if self.held and self.opening >= LETS_GO:
            bounce = self.np_random.normal(0, BOUNCE * (self.block[2] - REST), 2)
            self.block = np.clip([*(self.block[:2] + bounce), REST], LOWEST, HIGHEST)
            self.held = False
