"""`ae2 evaluate`: score a model on clips that it was not trained on."""

import json as json_module
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Literal, TextIO

import tyro

from ae2_ros.encoder import Embedded
from ae2_ros.encoder.session import Device
from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.evaluation import Evaluation
from ae2_ros.evaluation.report import render_report
from ae2_ros.learning.assemble import embed_close_ups
from ae2_ros.learning.frame_cache import cache_clips
from ae2_ros.output_files import REPORT, SCORES, Kind, writing
from ae2_ros.recordings import Clip, TaskOptions, load_task
from ae2_ros.tracker import Tracker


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
    """Score a model's phases, its `done` and its faults, and give a verdict.

    Args:
        model: A model folder, or `sample`.
        task: A task folder or a LeRobot data set whose test clips have labels or outcomes.
        json: Write every figure to this file.
        report: Write the verdict, tables and pictures to this HTML file.
        split: The clips to score on. Choose settings on val, never on test.
        disturbances: How many disturbed replays of each ego clip to score.
        paper: Whether to compute the paper's metrics, which embed the exo clips too.
        device: Where the encoder runs.
    """
    if disturbances < 0:
        raise Ae2Error(f"--disturbances must be 0 or more, not {disturbances}.")
    tracker, clips = Tracker.load(model, device), load_task(task, options)
    with ExitStack() as files:  # opened first, so that a wrong path does not cost the evaluation
        json_file = _open(json, SCORES, report, files) if json else None
        report_file = _open(report, REPORT, json, files) if report else None
        evaluation = Evaluation(
            tracker, clips, split, disturbances, paper, partial(_close_ups, tracker)
        )
        for table in evaluation.tracking_tables() + evaluation.paper_tables():
            table.show()
        print(evaluation.verdict.headline)
        for finding in evaluation.verdict.findings:
            print(f"- {finding.text}")
        if json_file:
            print(json_module.dumps(evaluation.figures(), indent=1), file=json_file)
        if report_file:
            report_file.write(render_report(f"{model} on {task}", evaluation))


def _close_ups(tracker: Tracker, clips: Sequence[Clip]) -> list[Embedded]:
    """Embed exo clips just as training does."""
    rate = tracker.model.training["config"]["frame_rate"]
    decoded = cache_clips(clips, tracker.model.spec.image_size, rate)
    return embed_close_ups(tracker.encoder, decoded, rate)


def _open(path: Path, kind: Kind, other: Path | None, files: ExitStack) -> TextIO:
    draft = files.enter_context(writing(path, kind, [other]))
    return files.enter_context(draft.open("w", encoding="utf-8", errors="replace"))
