"""Pictures of a run, drawn by MuJoCo."""

import os

os.environ.setdefault("MUJOCO_GL", "osmesa")  # MuJoCo reads it on import

import mujoco
import numpy as np
from numpy.typing import NDArray

from .run import Run
from .things import UP, Shape, Triple, Vector, box, sphere

WIDTH, HEIGHT = 256, 192
BENCH = """<mujoco>
  <visual>
    <quality offsamples="0" numslices="12" numstacks="6"/>
    <headlight ambient=".45 .45 .45" diffuse=".25 .25 .25"/>
    <map znear=".005"/>
  </visual>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".8 .8 .75" rgb2=".3 .3 .35"
             width="32" height="32"/>
    <texture name="wood" type="2d" builtin="checker" rgb1=".62 .5 .36" rgb2=".58 .46 .33"
             mark="random" random=".03" markrgb=".4 .3 .2" width="128" height="128"/>
    <material name="wood" texture="wood" texrepeat="3 3"/>
  </asset>
  <worldbody>
    <light directional="true" dir="0 0 -1" castshadow="false"/>
    <geom type="plane" size=".7 .55 1" material="wood"/>
    <body mocap="true"><camera name="camera"/></body>
  </worldbody>
</mujoco>"""


class Camera:
    """Looks at a run from the wrist or from the run's tripod."""

    def __init__(self) -> None:
        self._model = mujoco.MjModel.from_xml_string(BENCH)
        self._data = mujoco.MjData(self._model)
        self._renderer = mujoco.Renderer(self._model, HEIGHT, WIDTH)

    def close(self) -> None:
        self._renderer.close()

    def picture(self, run: Run, outside: bool) -> NDArray[np.uint8]:
        self._model.light_dir[0] = run.light_direction
        self._model.light_diffuse[0] = run.light_colour
        if outside:
            self._aim(run.tripod, np.array([0, 0.08, 0.06]) - run.tremor, degrees=45)
        else:
            eye, target = np.add(run.hand, [[0, -0.09, 0.11], [0, 0.02, 0]])
            self._aim(eye, target - run.tremor, degrees=75)
        for thing in run.things:
            for shape in thing.shapes:
                self._draw(shape, thing.at)
        if run.person:
            self._draw_person(run)
        else:
            self._draw_gripper(run, with_arm=outside)
        return self._renderer.render()

    def _aim(self, eye: Vector, target: Vector, degrees: float) -> None:
        back = (eye - target) / np.linalg.norm(eye - target)
        right = np.cross(UP, back) / np.linalg.norm(np.cross(UP, back))
        axes = np.column_stack([right, np.cross(back, right), back])
        self._data.mocap_pos[0], self._model.cam_fovy[0] = eye, degrees
        mujoco.mju_mat2Quat(self._data.mocap_quat[0], axes.ravel())
        mujoco.mj_forward(self._model, self._data)
        self._renderer.update_scene(self._data, "camera")

    def _draw_gripper(self, run: Run, with_arm: bool) -> None:
        self._draw(box((0.05, 0.012, 0.01), (0.2, 0.2, 0.22), (0, 0.005, 0.085)), run.hand)
        for x in (-run.gap, run.gap):
            self._draw(box((0.004, 0.009, 0.045), (0.75, 0.77, 0.8), (x, 0, 0.035)), run.hand)
        if with_arm:
            wrist, base = run.hand + 0.12 * UP, np.array([0, -0.5, 0.1])
            elbow = (wrist + base) / 2 + 0.22 * UP
            self._draw_limb(wrist, elbow, 0.024, (0.9, 0.9, 0.9))
            self._draw_limb(elbow, base, 0.032, (0.9, 0.9, 0.9))

    def _draw_person(self, run: Run) -> None:
        palm, shoulder = np.add(run.hand, [0, -0.04, 0.06]), np.array([0.15, -0.55, 0.42])
        elbow = np.add((palm + shoulder) / 2, [0.09, 0, -0.05])
        self._draw(sphere(0.033, run.skin), palm)
        self._draw_limb(palm, np.add(run.hand, [-run.gap, -0.005, 0]), 0.009, run.skin)
        for y in (-0.015, 0, 0.015):
            self._draw_limb(palm, np.add(run.hand, [run.gap, y, 0]), 0.007, run.skin)
        self._draw_limb(palm, elbow, 0.026, run.skin)
        self._draw_limb(elbow, shoulder, 0.036, run.shirt)

    def _draw(self, shape: Shape, at: Vector) -> mujoco.MjvGeom:
        scene = self._renderer.scene
        geom = scene.geoms[scene.ngeom]
        scene.ngeom += 1
        kind = getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.upper()}")
        size, colour = np.array(shape.size, float), np.array([*shape.colour, 1], np.float32)
        mujoco.mjv_initGeom(geom, int(kind), size, at + shape.offset, np.eye(3).ravel(), colour)
        return geom

    def _draw_limb(self, start: Vector, end: Vector, radius: float, colour: Triple) -> None:
        geom = self._draw(sphere(radius, colour), start)
        mujoco.mjv_connector(geom, int(mujoco.mjtGeom.mjGEOM_CAPSULE), radius, start, end)
