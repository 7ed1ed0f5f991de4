"""A Meta-World scene with a camera on the wrist and another on a tripod."""

import itertools
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

os.environ.setdefault("MUJOCO_GL", "osmesa")  # read when mujoco is imported

import mujoco

FRAME_RATE = 10
CAMERAS = {"ego": "gripperPOV", "exo": "topview"}  # Meta-World's names; both are moved here
FINGERS = ("leftpad", "rightpad")
CUBE_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))

Vector = NDArray[np.float64]


class Simulator:
    """Steps one Meta-World environment and films it. Positions are in metres."""

    def __init__(self, environment: Any, size: int = 224) -> None:
        self.environment = environment
        self.model, self.data = environment.model, environment.data
        self.steps_per_frame = round(1 / (FRAME_RATE * environment.dt))
        # Draw a new layout at each reset, and let slow runs finish.
        environment._set_task_called = environment.seeded_rand_vec = True
        environment._freeze_rand_vec = False
        environment.max_path_length = np.inf

        # In the hand's frame x points down between the fingers, and z to the goal bin.
        self._place("ego", eye=(-0.065, 0, -0.08), target=(0.06, 0, 0), up=(-1, 0, 0), fovy=75)
        self._renderer = mujoco.Renderer(self.model, size, size)
        self._renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self._renderer.scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        self._shown = mujoco.MjvOption()
        self._shown.sitegroup[:] = 0

    def reset(self, rng: np.random.Generator) -> None:
        """Draw where the hand, the object and the tripod stand."""
        bearing, pitch = np.radians(rng.uniform((20, 20), (160, 45)))
        direction = np.array([np.cos(bearing), np.sin(bearing), np.tan(pitch)]) * np.cos(pitch)
        target = rng.normal((0, 0.68, 0.12), 0.015)
        eye = target + rng.uniform(0.5, 0.7) * direction
        self._place("exo", eye, target, up=(0, 0, 1), fovy=50)
        self.environment.seed(int(rng.integers(2**31)))
        self.environment.hand_init_pos = rng.uniform((-0.05, 0.5, 0.2), (0.08, 0.57, 0.28))
        self.observation, _ = self.environment.reset()
        for _ in range(40):  # an object drawn too near a wall is pushed out of it
            self.step(np.array([0, 0, 0, -1]))

    def step(self, action: Vector) -> None:
        """Apply (x, y, z velocity, grip), each from -1 to 1, for one control step."""
        self.observation, *_ = self.environment.step(action)

    @property
    def hand(self) -> Vector:
        return self.observation[:3]

    @property
    def object(self) -> Vector:
        return self.observation[4:7]

    def picture(self, view: str) -> NDArray[np.uint8]:
        self._renderer.update_scene(self.data, CAMERAS[view], self._shown)
        return self._renderer.render()

    def box(self, view: str, bodies: tuple[str, ...]) -> Vector:
        """Project the bodies' bounds to x1, y1, x2, y2, as fractions of the frame."""
        geoms = np.isin(self.model.geom_bodyid, [self.model.body(name).id for name in bodies])
        centres, halves = np.split(self.model.geom_aabb[geoms, None], 2, axis=-1)
        rotations = self.data.geom_xmat[geoms].reshape(-1, 3, 3)
        corners = (centres + halves * CUBE_CORNERS) @ rotations.transpose(0, 2, 1)
        corners += self.data.geom_xpos[geoms, None]

        camera = self.data.camera(CAMERAS[view])
        right, up, back = ((corners.reshape(-1, 3) - camera.xpos) @ camera.xmat.reshape(3, 3)).T
        span = 2 * np.tan(np.radians(self.model.camera(CAMERAS[view]).fovy) / 2)
        points = 0.5 + np.stack([right, -up]) / (span * np.maximum(-back, 1e-3))
        return np.concatenate([points.min(axis=1), points.max(axis=1)]).clip(0, 1)

    def close(self) -> None:
        self._renderer.close()

    def _place(self, view: str, eye: Any, target: Any, up: Any, fovy: float) -> None:
        """Fix a camera in its parent body's frame. MuJoCo's cameras look along -z."""
        back = np.subtract(eye, target)
        right = np.cross(up, back)
        axes = np.stack([right, np.cross(back, right), back], axis=1)
        camera = self.model.camera(CAMERAS[view])
        camera.mode, camera.pos, camera.fovy = mujoco.mjtCamLight.mjCAMLIGHT_FIXED, eye, fovy
        mujoco.mju_mat2Quat(camera.quat, (axes / np.linalg.norm(axes, axis=0)).ravel())
