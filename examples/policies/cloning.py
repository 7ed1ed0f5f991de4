"""Weighted behaviour cloning of a small policy, and its score on the table."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from table import Table
from torch import Tensor, nn

CHUNK, EXECUTED = 10, 5  # actions that the policy predicts, and how many of them it takes
STEPS, BATCH = 4000, 256
WIDTH, FLOW_STEPS = 128, 8
KAPPA = 0.01  # LeRobot's default
FIRST_TEST_SEED = 100_000


def _ahead(length: int, offsets: NDArray | int) -> NDArray[np.int64]:
    """For each frame of an episode, the frames so far ahead, stopping at its last."""
    return np.minimum(np.add.outer(np.arange(length), offsets), length - 1)


def rabc_weights(progress: Sequence[NDArray]) -> NDArray[np.float64]:
    """Weigh each frame of each episode by the progress that its chunk gains (SARM, Eq. 8 and 9)."""
    gains = np.concatenate([values[_ahead(len(values), CHUNK)] - values for values in progress])
    mean, spread = max(gains.mean(), 0), gains.std() + 1e-6
    soft = np.clip((gains - mean + 2 * spread) / (4 * spread), 0, 1)
    return np.select([gains > KAPPA, gains >= 0], [1.0, soft], 0.0)


class Policy(nn.Module):
    """Draws a chunk of actions for a state by flow matching, as the policies that take RA-BC do."""

    def __init__(self, state_size: int, action_size: int) -> None:
        super().__init__()
        self._size = CHUNK * action_size
        self._layers = nn.Sequential(
            *(nn.Linear(state_size + self._size + 1, WIDTH), nn.ReLU()),
            *(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, self._size)),
        )

    def errors(self, states: Tensor, chunks: Tensor) -> Tensor:
        """How badly each (batch, CHUNK, action) chunk is restored from a noisy copy."""
        clean, time = chunks.flatten(1), torch.rand(len(chunks), 1)
        noisy = torch.lerp(torch.randn_like(clean), clean, time)
        return (self._layers(torch.cat([states, noisy, time], 1)) - clean).square().mean(1)

    def forward(self, states: Tensor) -> Tensor:
        chunks = torch.randn(len(states), self._size)
        for step in range(FLOW_STEPS):
            time = torch.full((len(states), 1), step / FLOW_STEPS)
            clean = self._layers(torch.cat([states, chunks, time], 1))
            chunks = torch.lerp(chunks, clean, 1 / (FLOW_STEPS - step))
        return chunks.unflatten(1, (CHUNK, -1))


def clone(
    states: Sequence[NDArray], actions: Sequence[NDArray], weights: NDArray, seed: int
) -> Policy:
    """Train on episodes of states and actions. Drawing frames by weight is weighting their loss."""
    torch.manual_seed(seed)
    chunks = [taken[_ahead(len(taken), np.arange(CHUNK))] for taken in actions]
    inputs, targets = (torch.as_tensor(np.concatenate(x)).float() for x in (states, chunks))
    policy = Policy(inputs.shape[-1], targets.shape[-1])
    optimiser = torch.optim.Adam(policy.parameters(), 3e-3, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    draws = torch.multinomial(torch.as_tensor(weights).float(), STEPS * BATCH, replacement=True)
    for batch in draws.split(BATCH):
        optimiser.zero_grad()
        policy.errors(inputs[batch], targets[batch]).mean().backward()
        optimiser.step()
        schedule.step()
    return policy


@torch.no_grad()
def seconds_to_succeed(policy: Policy, rollouts: int) -> NDArray[np.float64]:
    """Run the policy on layouts that no episode had. A run that never succeeds takes NaN."""
    tables = [Table() for _ in range(rollouts)]
    for number, table in enumerate(tables):
        table.reset(seed=FIRST_TEST_SEED + number)
    seconds, step, over = np.full(rollouts, np.nan), 0, False
    while not over and len(running := np.flatnonzero(np.isnan(seconds))):
        if step % EXECUTED == 0:
            chunks = policy(torch.as_tensor(np.stack([table.state for table in tables]))).numpy()
        for number in running:
            *_, over, info = tables[number].step(chunks[number, step % EXECUTED])
            if info["is_success"]:
                seconds[number] = (step + 1) / tables[number].fps
        step += 1
    return seconds
