"""Can a policy learn from the tracker alone? python examples/policies/reinforce.py FOLDER"""

import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import gymnasium as gym
import numpy as np
import torch
import tyro
from cloning import FIRST_TEST_SEED
from experiment import SEEDS, prepare
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from table import Table

from ae2_ros import State
from ae2_ros.imitation import ProgressReward

Reward = Literal["sparse", "dense", "tracker", "unchecked"]
FPS, SECONDS = 5, 10.0
ENVIRONMENTS, DISCOUNT = 16, 0.9


class Sparse(gym.Wrapper):
    """Pays 1 at the first success, and nothing else."""

    def step(self, action: Any) -> tuple:
        state, _, terminated, truncated, info = self.env.step(action)
        return state, float(info["first_success"]), terminated, truncated, info


class Ending(NamedTuple):
    """How an episode ended: in truth, and by what it was paid."""

    succeeded: bool
    progress: float
    paid: float
    done: bool  # the tracker said so at some time
    falsely_done: bool  # and the block had not been on the tray by then


class Audit(gym.Wrapper):
    """Adds each episode's `Ending` to a list."""

    def __init__(self, env: gym.Env, endings: list[Ending]) -> None:
        super().__init__(env)
        self._endings = endings

    def reset(self, **arguments: Any) -> tuple:
        self._paid, self._has_succeeded, self._done, self._falsely_done = 0.0, False, False, False
        return self.env.reset(**arguments)

    def step(self, action: Any) -> tuple:
        _, reward, _, over, info = result = self.env.step(action)
        self._paid += reward
        self._has_succeeded |= info["is_success"]
        if "estimate" in info and info["estimate"].state is State.DONE:
            self._done = True
            self._falsely_done |= not self._has_succeeded
        if over:
            truth = info["is_success"], self.unwrapped.progress
            self._endings.append(Ending(*truth, self._paid, self._done, self._falsely_done))
        return result


def learn(make: Callable[[], gym.Env], steps: int, seed: int) -> PPO:
    """Train PPO, with settings that were chosen on the dense reward."""
    environments = DummyVecEnv([make] * ENVIRONMENTS)
    learner = PPO(
        "MlpPolicy",
        VecNormalize(environments, norm_obs=False, gamma=DISCOUNT),
        learning_rate=2e-3,
        n_steps=50,
        batch_size=200,
        n_epochs=8,
        gamma=DISCOUNT,
        gae_lambda=0.8,
        seed=seed * ENVIRONMENTS,  # each environment takes the next
        device="cpu",
    )
    return learner.learn(steps)


def roll_out(learner: PPO, env: gym.Env, rollouts: int) -> list[Ending]:
    """Run the policy as it was trained, drawing its actions, on layouts that it has not seen."""
    endings: list[Ending] = []
    env = Audit(env, endings)
    for number in range(rollouts):
        (state, _), over = env.reset(seed=FIRST_TEST_SEED + number), False
        while not over:
            state, _, _, over, _ = env.step(learner.predict(state)[0])
    return endings


def main(
    folder: Path,
    /,
    rewards: tuple[Reward, ...] = ("sparse", "dense", "tracker"),
    seeds: tuple[int, ...] = SEEDS,
    steps: int = 64_000,
    rollouts: int = 100,
) -> None:
    """Learn the table's task from each reward, and judge by true success.

    Args:
        folder: Where the data sets and the trackers are kept. What is there already is used.
        rewards: The rows to run. `unchecked` is `tracker`, paying for frames of any look.
        seeds: Each has its own tracker and policies.
        steps: Steps of the environment for each policy.
        rollouts: Runs for each policy.
    """
    torch.set_num_threads(1)

    def tracked(seed: int, **settings: float) -> gym.Env:
        model = prepare(folder, seed)[1]
        return ProgressReward(Table(FPS, SECONDS), model, device="cpu", **settings)

    makers: dict[Reward, Callable[[int], gym.Env]] = {
        "sparse": lambda _: Sparse(Table(FPS, SECONDS)),
        "dense": lambda _: Table(FPS, SECONDS),
        "tracker": tracked,
        "unchecked": partial(tracked, tolerance=math.inf),
    }
    folder.mkdir(parents=True, exist_ok=True)
    print("| Reward | Success | Each seed | True progress | Paid | `done` | Falsely `done` |")
    print("|---" * 7 + "|")
    for reward in rewards:
        tests = []
        for seed in seeds:
            make = partial(makers[reward], seed)
            learner = learn(make, steps, seed)
            tests.append(roll_out(learner, make(), rollouts))
            learner.save(folder / f"{reward}_{seed}.zip")
            print(f"{reward}, seed {seed}: {_means(tests[-1])}", file=sys.stderr)
        mean = _means([ending for test in tests for ending in test])
        each = ", ".join(f"{100 * _means(test).succeeded:.0f}" for test in tests)
        row = f"{mean.succeeded:.0%} | {each} | {mean.progress:.2f} | {mean.paid:.2f}"
        said = (f"{share:.0%}" for share in (mean.done, mean.falsely_done))
        said = ("-", "-") if reward in ("sparse", "dense") else said
        print(f"| {reward} | {row} | {' | '.join(said)} |", flush=True)


def _means(endings: list[Ending]) -> Ending:
    return Ending(*np.mean(endings, 0).round(3).tolist())


if __name__ == "__main__":
    tyro.cli(main)
