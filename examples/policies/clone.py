"""Does a policy get better with `ae2 label`? python examples/policies/clone.py FOLDER"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
import tyro
from cloning import clone, rabc_weights, seconds_to_succeed
from experiment import SEEDS, ae2, prepare
from numpy.typing import NDArray
from recording import EPISODES, FPS, Episode, episode

from ae2_ros.imitation.findings import by_episode

PLAIN, OURS, TRUE = "Everything", "Weights from `ae2 label`", "Weights from true progress"


def weightings(
    episodes: list[Episode], progress: list[NDArray], findings: list[dict[str, str]]
) -> dict[str, NDArray]:
    """Each way's weight for every frame. `progress` and `findings` are what `ae2 label` wrote."""
    lengths = [len(run.states) for run in episodes]
    kept = [row["outcome"] == "succeeded" and not row["fault"] for row in findings]
    return {
        PLAIN: np.ones(sum(lengths)),
        "Only frames in which the robot moves": np.concatenate([run.moves for run in episodes]),
        "The episodes that `ae2 label` keeps": np.repeat(kept, lengths),
        OURS: rabc_weights(progress),
        TRUE: rabc_weights([run.progress for run in episodes]),
    }


def gains(run: Episode, progress: NDArray) -> dict[str, NDArray]:
    """The progress that each frame gains, in the idle start, the work and the idle tail."""
    first, last = np.flatnonzero(run.moves)[[0, -1]]
    parts = np.split(np.diff(progress), [first, last + 1])
    return dict(zip(("idle start", "work", "idle tail"), parts, strict=True))


def main(folder: Path, /, seeds: tuple[int, ...] = SEEDS, rollouts: int = 100) -> None:
    """Train the same policy on a data set of mixed quality, weighted in several ways.

    Args:
        folder: Where the data sets and the trackers are kept. What is there already is used.
        seeds: Each has its own data set, tracker and policies.
        rollouts: Runs for each policy.
    """
    torch.set_num_threads(1)
    seconds: dict[str, list[NDArray]] = defaultdict(list)
    earned: dict[str, list[float]] = defaultdict(list)
    verdicts: Counter[tuple[bool, str]] = Counter()
    for seed in seeds:
        dataset, model = prepare(folder, seed)
        ae2("label", model, dataset)
        labels = by_episode(pq.read_table(dataset / "ae2_progress.parquet"))
        progress = [rows["progress_sparse"].to_numpy() for _, rows in labels]
        findings = list(csv.DictReader((dataset / "ae2_episodes.csv").read_text().splitlines()))
        episodes = [episode(seed, number) for number in range(EPISODES)]
        verdicts.update((run.succeeded, findings[n]["outcome"]) for n, run in enumerate(episodes))
        for run, values in zip(episodes, progress, strict=True):
            for part, gained in gains(run, values).items():
                earned[part] += gained.tolist()
        states, actions = [run.states for run in episodes], [run.actions for run in episodes]
        for name, weights in weightings(episodes, progress, findings).items():
            policy = clone(states, actions, weights, seed)
            seconds[name].append(seconds_to_succeed(policy, rollouts))
            print(
                f"seed {seed}, {name}: {np.isfinite(seconds[name][-1]).mean():.0%}", file=sys.stderr
            )

    print("| Trained on | Success | Each seed | Median seconds |\n|---|---|---|---|")
    rates = {name: np.isfinite(times).mean(1) for name, times in seconds.items()}
    for name, times in seconds.items():
        each = ", ".join(f"{100 * rate:.0f}" for rate in rates[name])
        print(f"| {name} | {rates[name].mean():.0%} | {each} | {np.nanmedian(times):.1f} |")
    closed = (rates[OURS] - rates[PLAIN]).mean() / (rates[TRUE] - rates[PLAIN]).mean()
    print(f"\nThe weights of ae2 label close {closed:.0%} of the gap to true progress.")
    for (succeeded, said), count in sorted(verdicts.items()):
        print(f"{count} episodes that {'succeeded' if succeeded else 'failed'} are called {said}.")
    for part, values in earned.items():
        print(f"A second of {part} earns {FPS * np.mean(values):.4f} of the task.")


if __name__ == "__main__":
    tyro.cli(main)
