"""Train with default settings on each task, and score live tracking on its test ego clips.

    python benchmarks/accuracy.py TASK... [--seeds 0 1 2] [--one-ego-label]

Models and figures are kept under --keep, so a run that was stopped goes on where it was.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ae2_ros.evaluation.evaluation import Evaluation
from ae2_ros.evaluation.tables import LIVE_ROWS, number
from ae2_ros.recordings import Task, TaskOptions, load_task
from ae2_ros.tracker import Tracker


def main(
    tasks: tuple[Path, ...],
    /,
    seeds: tuple[int, ...] = (0, 1, 2),
    one_ego_label: bool = False,
    keep: Path = Path("build/accuracy"),
) -> None:
    """Print Markdown tables: means over the seeds, with the tracker's standard deviation.

    Args:
        tasks: Task folders with labelled test/ego clips.
        seeds: One model is trained for each.
        one_ego_label: Also use one ego training clip's rows of labels_all.csv; seed n takes clip n.
        keep: Where the models and their figures go.
    """
    results = {
        task.name: [_scores(task, seed, one_ego_label, keep) for seed in seeds] for task in tasks
    }
    methods = list(next(iter(results.values()))[0]["straight"])
    for field in ("f1", "progress_error"):
        label, decimals = LIVE_ROWS[field]
        _header(label, "Runs", *methods)
        for name, runs in results.items():
            for kind in runs[0]:
                figures = [_across(runs, kind, method, field) for method in methods]
                cells = [number(own.mean(), decimals) for own in figures]
                _row(name, kind, f"{cells[0]} ± {figures[0].std():.{decimals}f}", *cells[1:])
    others = list(LIVE_ROWS.items())[2:]
    _header("Tracker", "Runs", *(label for _, (label, _) in others))
    for name, runs in results.items():
        for kind in runs[0]:
            cells = [number(_across(runs, kind, "tracker", f).mean(), d) for f, (_, d) in others]
            _row(name, kind, *cells)


def _scores(folder: Path, seed: int, one_ego_label: bool, keep: Path) -> dict:
    model = keep / f"{folder.name}{'-one-ego' * one_ego_label}-{seed}"
    figures = model / "figures.json"
    if not figures.exists():
        from ae2_ros.learning.config import TrainConfig
        from ae2_ros.learning.pipeline import train_model

        task = load_task(folder)
        train_model(
            _label_ego(task, seed) if one_ego_label else task, TrainConfig(seed=seed), model
        )
        disturbances = 0 if one_ego_label else 2
        evaluation = Evaluation(Tracker.load(model), task, "test", disturbances, paper=False)
        figures.write_text(json.dumps(evaluation.figures()["live"]))
    return json.loads(figures.read_text())


def _label_ego(task: Task, index: int) -> Task:
    ego = load_task(task.root, TaskOptions(task.root / "labels_all.csv")).select("train", "ego")
    chosen = ego[index % len(ego)]
    clips = (chosen if c.recording.name == chosen.recording.name else c for c in task.clips)
    return replace(task, clips=tuple(clips))


def _across(runs: list[dict], kind: str, method: str, field: str) -> np.ndarray:
    return np.array([run[kind][method][field] for run in runs], float)


def _header(*cells: str) -> None:
    print()
    _row(*cells)
    _row(*["---"] * len(cells))


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    tyro.cli(main)
