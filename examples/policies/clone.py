"""Does a policy get better with `ae2 label`? python examples/policies/clone.py FOLDER"""

import csv
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
import tyro
from cloning import clone, rabc_weights, seconds_to_succeed
from experiment import ae2, prepare
from numpy.typing import NDArray
from recording import EPISODES, Episode, episode

PLAIN, OURS, TRUE = "Everything", "Weights from `ae2 label`", "Weights from true progress"


def weightings(
    episodes: list[Episode], progress: NDArray, findings: list[dict[str, str]]
) -> dict[str, NDArray]:
    """Each way's weight for every frame. `progress` and `findings` are what `ae2 label` wrote."""
    lengths = [len(run.states) for run in episodes]
    kept = [row["outcome"] == "succeeded" and not row["fault"] for row in findings]
    moves = [np.diff(run.states, axis=0, append=run.states[-1:]).any(1) for run in episodes]
    return {
        PLAIN: np.ones(sum(lengths)),
        "Only frames in which the robot moves": np.concatenate(moves),
        "The episodes that `ae2 label` keeps": np.repeat(kept, lengths),
        OURS: rabc_weights(np.split(progress, np.cumsum(lengths)[:-1])),
        TRUE: rabc_weights([run.progress for run in episodes]),
    }


def main(folder: Path, /, seeds: int = 3, rollouts: int = 100) -> None:
    """Train the same policy on a data set of mixed quality, weighted in several ways.

    Args:
        folder: Where the data set and the tracker are kept. What is there already is used.
        seeds: Policies for each way.
        rollouts: Runs for each policy.
    """
    torch.set_num_threads(1)
    dataset, model = prepare(folder)
    ae2("label", model, dataset)
    progress = pq.read_table(dataset / "ae2_progress.parquet")["progress_sparse"].to_numpy()
    findings = list(csv.DictReader((dataset / "ae2_episodes.csv").read_text().splitlines()))
    episodes = [episode(number) for number in range(EPISODES)]
    states, actions = [run.states for run in episodes], [run.actions for run in episodes]

    print("| Trained on | Success | Each seed | Median seconds |\n|---|---|---|---|")
    success = {}
    for name, weights in weightings(episodes, progress, findings).items():
        policies = (clone(states, actions, weights, seed) for seed in range(seeds))
        seconds = np.array([seconds_to_succeed(policy, rollouts) for policy in policies])
        rates = np.isfinite(seconds).mean(1)
        success[name], each = rates.mean(), ", ".join(f"{100 * rate:.0f}" for rate in rates)
        print(f"| {name} | {rates.mean():.0%} | {each} | {np.nanmedian(seconds):.1f} |", flush=True)
    closed = (success[OURS] - success[PLAIN]) / (success[TRUE] - success[PLAIN])
    print(f"\nThe weights of ae2 label close {closed:.0%} of the gap to true progress.")
    for truth, word in ((True, "succeeded"), (False, "failed")):
        said = [findings[n]["outcome"] for n, run in enumerate(episodes) if run.succeeded == truth]
        print(f"Of {len(said)} episodes that {word}, it says so of {said.count(word)}.")


if __name__ == "__main__":
    tyro.cli(main)
