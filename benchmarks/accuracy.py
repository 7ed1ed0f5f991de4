"""Train with default settings on each task, and score live tracking on its test ego clips.

    python benchmarks/accuracy.py TASK... [--one-ego-label] [--demonstrations FOLDER] [--faster]

Models and figures are kept under --keep, so a run that was stopped goes on where it was. Delete
the .json files there to score the same models again.
"""

import sys
from pathlib import Path

import numpy as np
import tyro

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from trials.markdown import header, row
from trials.trial import KEEP, Trial
from trials.variant import Variant

from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.live import TRACKER, baselines, embed, score_played
from ae2_ros.evaluation.tables import COMPARED_ROWS, TRACKER_ROWS, number

DISTURBANCES = 2


def main(
    tasks: tuple[Path, ...],
    /,
    seeds: tuple[int, ...] = (0, 1, 2),
    variant: tyro.conf.OmitArgPrefixes[Variant] = Variant(),  # noqa: B008
    model: Path | None = None,
    details: bool = False,
    keep: Path = KEEP,
) -> None:
    """Print phase F1 as a Markdown table: the mean over the seeds, and its standard deviation.

    Args:
        tasks: Task folders with labelled test/ego clips.
        seeds: One model is trained for each.
        model: Score this model folder, and train none.
        details: Also print the baselines' F1, and the tracker's other metrics.
        keep: Where the models and their figures go.
    """
    results = {}
    header("Task", "Phase F1", "Disturbed", "Each seed's F1, with ! where training warned")
    for task in tasks:
        trials = [Trial(task, variant, seed, keep, model) for seed in ([0] if model else seeds)]
        results[trials[0].name] = runs = [live_scores(trial, details) for trial in trials]
        straight, disturbed = (_across(runs, kind, TRACKER, "f1") for kind in runs[0])
        each = (
            f"{f1:.1f}{'!' * bool(t.warnings())}" for f1, t in zip(straight, trials, strict=True)
        )
        means = (f"{f1.mean():.1f} ± {f1.std():.1f}" for f1 in (straight, disturbed))
        row(trials[0].name, *means, ", ".join(each))
    if details:
        _print_details(results)


def live_scores(trial: Trial, with_baselines: bool = False) -> dict:
    """Each method's metrics, on straight runs and on disturbed ones."""

    def work() -> dict:
        training = (embed(trial.tracker, clip) for clip in trial.task.select("train", "ego"))
        rivals = baselines(trial.tracker.model, training) if with_baselines else {}
        return score_played(trial.play(trial.labelled_runs, rivals, DISTURBANCES))

    return trial.result("live with baselines" if with_baselines else "live", work)


def _print_details(results: dict[str, list[dict]]) -> None:
    rows = [(name, kind, runs) for name, runs in results.items() for kind in runs[0]]
    methods = [m for m in rows[0][2][0]["straight"] if all(m in r[0][k] for _, k, r in rows)]
    header("Phase F1", "Runs", *methods)
    for name, kind, runs in rows:
        row(name, kind, *(number(_across(runs, kind, m, "f1").mean(), 1) for m in methods))
    metrics = list((COMPARED_ROWS | TRACKER_ROWS).items())[1:]
    header("Tracker", "Runs", *(label for _, (label, _) in metrics))
    for name, kind, runs in rows:
        row(
            name,
            kind,
            *(number(_across(runs, kind, TRACKER, f).mean(), d) for f, (_, d) in metrics),
        )


def _across(runs: list[dict], kind: str, method: str, field: str) -> np.ndarray:
    return np.array([run[kind][method][field] for run in runs], float)


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except Ae2Error as error:
        sys.exit(str(error))
