"""The sample's task: move a block from the red bin to the blue one."""

import warnings

import numpy as np
from simulator import Simulator, Vector

# isort: split
# Meta-World imports mujoco, so it comes after `simulator` has chosen the renderer.
from metaworld.envs import SawyerBinPickingEnvV3
from metaworld.policies import SawyerBinPickingV3Policy

PHASES = ("reach", "grasp", "carry", "place")
BLOCK = ("objA",)
GOAL = np.array([0.12, 0.7])
SPEEDS = (0.07, 0.15)  # shares of the arm's top speed
OPEN, CLOSED = -1.0, 0.6
GRIP_HEIGHT = np.array([0, 0, 0.03])  # the hand above a block that it holds
CLOSING_STEPS, OPENING_STEPS, LEAVING_STEPS, SLIPPING_STEPS = 40, 30, 60, 24  # 80 a second

# The policy warns that its output needs clipping, which `Attempt` does.
warnings.filterwarnings("ignore", module="metaworld.policies")


def make_simulator(size: int = 224) -> Simulator:
    return Simulator(SawyerBinPickingEnvV3(), size)


def true_phase(simulator: Simulator) -> str:
    """The phase according to the simulator's state."""
    hand, block = simulator.hand, simulator.object
    if np.linalg.norm(block[:2] - GOAL) < 0.03:
        return "place"
    if block[2] > 0.04 and np.linalg.norm(hand - block) < 0.06:
        return "carry"
    if np.linalg.norm(hand[:2] - block[:2]) < 0.045 and hand[2] - block[2] < 0.13:
        return "grasp"
    return "reach"


def succeeded(simulator: Simulator) -> bool:
    """Meta-World's criterion: the block is within 5 cm of the blue bin's origin."""
    return bool(np.linalg.norm(simulator.object - [*GOAL, 0]) <= 0.05)


class Attempt:
    """Meta-World's scripted policy, run blind, with a random speed for each phase.

    It is told once where the block lies. From then on it knows only where its own hand is, and
    takes for granted that a block it has closed on stays in the gripper.
    """

    def __init__(self, block: Vector, rng: np.random.Generator) -> None:
        self.phase = "reach"  # what it means to be doing
        self.finished = False
        self._block = block.copy()
        self._speeds = dict(zip(PHASES, rng.uniform(*SPEEDS, len(PHASES)), strict=True))
        self._policy = SawyerBinPickingV3Policy()
        self._steps_closed = self._steps_released = 0

    def action(self, hand: Vector) -> Vector:
        if self._steps_released or (self.phase == "place" and hand[2] < 0.072):
            self._steps_released += 1
            self.finished = self._steps_released >= OPENING_STEPS + LEAVING_STEPS
            rise = self._speeds["place"] * (self._steps_released > OPENING_STEPS)
            return np.array([0, 0, rise, OPEN])
        if self._steps_closed or hand[2] < self._block[2] + GRIP_HEIGHT[2] + 0.01:
            self._steps_closed += 1
            if self._steps_closed < CLOSING_STEPS:
                return np.array([0, 0, 0, CLOSED])
            self._block = hand - GRIP_HEIGHT
            self.phase = "place" if np.linalg.norm(hand[:2] - GOAL) < 0.03 else "carry"
        elif np.linalg.norm(hand[:2] - self._block[:2]) < 0.045:
            self.phase = "grasp"

        believed = np.zeros(39)
        believed[:3], believed[4:7] = hand, self._block
        velocity = self._policy.get_action(believed)[:3].clip(-1, 1) * self._speeds[self.phase]
        return np.array([*velocity, CLOSED if self._steps_closed else OPEN])


class Slip:
    """The disturbance: once, with the block in the air, the fingers open for 0.3 s."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._height = rng.uniform(0.08, 0.12)
        self.steps_since = 0

    def disturb(self, action: Vector, simulator: Simulator) -> Vector:
        if self.steps_since or simulator.object[2] > self._height:
            self.steps_since += 1
        slipping = 0 < self.steps_since <= SLIPPING_STEPS
        return np.array([*action[:3], OPEN]) if slipping else action


def advance(simulator: Simulator, attempt: Attempt, slip: Slip | None) -> None:
    """Run the attempt until the next camera frame."""
    for _ in range(simulator.steps_per_frame):
        action = attempt.action(simulator.hand)
        simulator.step(slip.disturb(action, simulator) if slip else action)
