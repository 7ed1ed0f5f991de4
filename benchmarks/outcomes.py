"""Score `done` and faults: on recorded runs, on runs cut so that they fail, and on another day.

    python benchmarks/outcomes.py TASK... [--parts recorded cut another-day spoiled]

It shares its models and its --keep folder with accuracy.py. docs/evaluation.md has the method.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import tyro

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from accuracy import live_scores
from trials.another_day import CHANGES, changed
from trials.cuts import cut_runs
from trials.markdown import header, row
from trials.trial import KEEP, Trial
from trials.variant import CUT_FOLDER, Variant

from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.live import TRACKER, embed, score_played
from ae2_ros.evaluation.outcomes import Ending, Tally, score_outcomes
from ae2_ros.evaluation.scorable import scorable
from ae2_ros.evaluation.tables import OUTCOME_ROWS, number
from ae2_ros.recordings import Clip

Part = Literal["recorded", "cut", "another-day", "spoiled"]
AS_RECORDED = "as recorded"


def main(
    tasks: tuple[Path, ...],
    /,
    parts: tuple[Part, ...] = ("recorded", "cut", "another-day"),
    seed: int = 0,
    variant: tyro.conf.OmitArgPrefixes[Variant] = Variant(),  # noqa: B008
    model: Path | None = None,
    runs: int = 6,
    keep: Path = KEEP,
) -> None:
    """Print a Markdown table for each part.

    Args:
        tasks: Task folders with labelled test/ego clips.
        parts: `recorded` takes the test runs as they are. `cut` is for pick-and-place tasks.
            `spoiled` trains a second model, with some of the robot's runs cut short.
        seed: Of the model.
        model: Score this model folder, and train none.
        runs: The most good test runs of a task to cut, or to show on another day.
        keep: Where the models and their figures go.
    """
    trials = [Trial(task, variant, seed, keep, model) for task in tasks]
    if "recorded" in parts:
        print_outcomes("Recorded runs", {trial.name: recorded(trial) for trial in trials})
    if "cut" in parts:
        by_task, by_cut = defaultdict(list), defaultdict(list)
        for trial in trials:
            for name, endings in cut(trial, runs).items():
                by_task[trial.name] += endings
                by_cut[name] += endings
        print_outcomes("Cut runs, by task", by_task)
        print_outcomes("Cut runs, by cut", by_cut)
    if "another-day" in parts:
        print_another_day(trials, runs)
    if "spoiled" in parts:
        header("Task", "Phase F1", "With runs cut short", "Cut runs named in a warning")
        for task, clean in zip(tasks, trials, strict=True):
            print_spoiled(clean, Trial(task, replace(variant, cut_short=True), seed, keep))


def recorded(trial: Trial) -> list[Ending]:
    def work() -> list[Ending]:
        clips = scorable(trial.task, "test", trial.task.phases)
        return [played.ending for played in trial.play(clips)]

    return [Ending(**ending) for ending in trial.result("recorded", work)]


def clean_runs(trial: Trial, most: int) -> list[Clip]:
    """Labelled test runs in which nothing goes wrong."""
    clean = {ending.name for ending in recorded(trial) if ending.is_clean}
    return [clip for clip in trial.labelled_runs if clip.recording.name in clean][:most]


def cut(trial: Trial, most: int) -> dict[str, list[Ending]]:
    def work() -> dict[str, list[Ending]]:
        endings = defaultdict(list)
        for run in clean_runs(trial, most):
            for name, clip in cut_runs(run, embed(trial.tracker, run).stamps).items():
                endings[name] += [played.ending for played in trial.play([clip])]
        return endings

    kept = trial.result(f"cut {most}", work)
    return {name: [Ending(**ending) for ending in endings] for name, endings in kept.items()}


def print_outcomes(title: str, groups: dict[str, list[Ending]]) -> None:
    header(title, *OUTCOME_ROWS.values(), "Median delay, s")
    everything = {"All": [ending for endings in groups.values() for ending in endings]}
    for name, endings in (groups | everything if len(groups) > 1 else groups).items():
        scores = score_outcomes(endings)
        tallies = (getattr(scores, field) for field in OUTCOME_ROWS)
        row(name, *(t if t.of else "-" for t in tallies), number(scores.fault_delay_seconds, 1))


def another_day(trial: Trial, change: str, most: int) -> dict:
    def work() -> dict:
        runs = clean_runs(trial, most)
        played = trial.play(runs if change == AS_RECORDED else [changed(r, change) for r in runs])
        scores = score_played(played)["straight"][TRACKER]
        outcomes = score_outcomes([run.ending for run in played])
        return {
            "Phase F1": f"{scores.f1:.1f}",
            "Frames lost, %": f"{scores.lost:.0f}",
            "Runs with a fault": str(outcomes.good_with_fault),
            "Runs that end done": str(outcomes.good_done),
        }

    return trial.result(f"{change} {most}", work)


def print_another_day(trials: Sequence[Trial], most: int) -> None:
    header("Another day", "", AS_RECORDED, *CHANGES)
    for trial in trials:
        columns = [another_day(trial, change, most) for change in (AS_RECORDED, *CHANGES)]
        for figure in columns[0]:
            row(trial.name, figure, *(column[figure] for column in columns))


def print_spoiled(clean: Trial, spoiled: Trial) -> None:
    scores = [f"{live_scores(trial)['straight'][TRACKER]['f1']:.1f}" for trial in (clean, spoiled)]
    warned = "\n".join(spoiled.warnings())
    named = [path.name in warned for path in (spoiled.folder / "task" / CUT_FOLDER).iterdir()]
    row(clean.name, *scores, Tally.true(named))


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except Ae2Error as error:
        sys.exit(str(error))
