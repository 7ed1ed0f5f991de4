"""`ae2 evaluate`: score a model on clips that it was not trained on."""

import json as json_module
from pathlib import Path
from typing import Literal

import tyro

from ae2_ros.atomic import replacing
from ae2_ros.evaluation.evaluation import Evaluation
from ae2_ros.recordings import TaskOptions, load_task
from ae2_ros.tracking import Tracker
from ae2_ros.tracking.session import Device


def main(
    model: str,
    task: Path,
    /,
    json: Path | None = None,
    report: Path | None = None,
    split: Literal["test", "val"] = "test",
    disturbances: int = 2,
    paper: bool = True,
    device: Device = "auto",
    options: tyro.conf.OmitArgPrefixes[TaskOptions] = TaskOptions(),  # noqa: B008
) -> None:
    """Print the live-tracking metrics beside their baselines, and the paper's metrics.

    Args:
        model: A model folder, or `sample`.
        task: A task folder or a LeRobot data set with labelled clips in its test split.
        json: Write every figure to this file.
        report: Write the tables and pictures to this HTML file.
        split: The clips to score on. Choose settings on val, never on test.
        disturbances: How many disturbed replays of each ego clip to score.
        paper: Whether to compute the paper's metrics, which embed the exo clips too.
        device: Where the encoder runs.
    """
    evaluation = Evaluation(
        Tracker.load(model, device), load_task(task, options), split, disturbances, paper
    )
    for table in evaluation.tables():
        table.show()
    if json:
        with replacing(json) as partial:
            partial.write_text(json_module.dumps(evaluation.figures(), indent=1) + "\n", "utf-8")
    if report:
        with replacing(report) as partial:
            partial.write_text(evaluation.report(f"{model} on {task}"), "utf-8")
