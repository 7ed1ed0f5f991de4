"""Scores laid out once, for the terminal and for the report."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Column, Table

from ae2_ros.evaluation.live_metrics import LiveScores
from ae2_ros.evaluation.mistakes import BoundaryError
from ae2_ros.evaluation.outcomes import IN_TIME_SECONDS, OutcomeScores
from ae2_ros.evaluation.representation import FewShotScore, RepresentationScores

MISSING = "-"
COMPARED_ROWS = {
    "f1": ("Phase F1", 1),
    "progress_error": ("Progress error", 3),
    "delay_seconds": ("Delay, s", 2),
    "flickers_per_minute": ("Flickers a minute", 1),
    "recovery_seconds": ("Recovery, s", 2),
}
TRACKER_ROWS = {
    "lost": ("Frames lost, %", 1),
    "done": ("Runs done, %", 0),
    "false_done": ("False done, %", 0),
    "calibration_error": ("Calibration error, %", 1),
}
OUTCOME_ROWS = {
    "good_done": "Good runs that end done",
    "good_with_fault": "Good runs with a false alarm",
    "failed_done": "Failed runs that are ever done",
    "failed_with_fault": "Failed runs with a fault",
    "fault_in_time": f"Failed runs with a fault within {IN_TIME_SECONDS:g} s",
}


@dataclass(frozen=True)
class ScoreTable:
    """Rows of text under a header; the first column names the row."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def show(self) -> None:
        """Print the table. Names from users' files are not read as markup."""
        first, *others = self.header
        columns = [Column(first, overflow="fold")]
        columns += [Column(name, justify="right", overflow="fold") for name in others]
        table = Table(
            *columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), pad_edge=False, show_edge=False
        )
        for row in self.rows:
            table.add_row(*row)
        console = Console(markup=False, emoji=False, highlight=False)
        console.print(self.title, style="bold")
        console.print(table, *filter(None, [self.note]), "", sep="\n")


def number(value: float, decimals: int) -> str:
    """A score as a table's cell."""
    return MISSING if math.isnan(value) else f"{value:.{decimals}f}"


def live_table(
    title: str, scores: Mapping[str, LiveScores], metrics: Mapping[str, tuple[str, int]]
) -> ScoreTable:
    """Some of the live metrics, with a column for each of `scores`."""
    rows = [
        [label, *(number(getattr(own, field), decimals) for own in scores.values())]
        for field, (label, decimals) in metrics.items()
    ]
    return ScoreTable(title, ["", *scores], _filled(rows))


def outcome_table(scores: OutcomeScores) -> ScoreTable:
    """`done` and faults, for the kinds of run that there are."""
    tallies = {label: getattr(scores, field) for field, label in OUTCOME_ROWS.items()}
    rows = [[label, str(tally)] for label, tally in tallies.items() if tally.of]
    rows.append(["Median delay of a fault, s", number(scores.fault_delay_seconds, 1)])
    return ScoreTable("Outcomes", ["", "tracker"], _filled(rows))


def boundary_table(errors: Sequence[BoundaryError]) -> ScoreTable:
    """How early or late the tracker crosses each boundary."""
    rows = [
        [
            f"{error.before} > {error.after}",
            f"{error.crossings - error.missed} of {error.crossings}",
            *map(lateness, (error.median_seconds, error.worst_seconds)),
        ]
        for error in errors
    ]
    return ScoreTable("Boundaries", ["", "found", "median", "worst"], rows)


def lateness(seconds: float) -> str:
    """A boundary's error in words."""
    if math.isnan(seconds):
        return "missed"
    rounded = round(seconds, 1)
    return f"{abs(rounded)} s {'late' if rounded > 0 else 'early'}" if rounded else "on time"


def paper_table(scores: Mapping[str, RepresentationScores]) -> ScoreTable:
    """The paper's four evaluations, with a column for each named set of embeddings."""
    columns = [_paper_cells(column) for column in scores.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    filled = _filled(rows)
    note = "Some scores are left out: they need labelled training and test clips of both views."
    return ScoreTable("The paper's metrics", ["", *scores], filled, note * (filled != rows))


def few_shot_table(scores: Mapping[str, Sequence[FewShotScore]]) -> ScoreTable:
    """Mean and standard deviation of F1, with a column for each named set of embeddings."""
    rows = []
    for row in zip(*scores.values(), strict=True):
        size = f"{row[0].share:.0%} ({row[0].clips})" if row[0].share else str(row[0].clips)
        rows.append([size, *(f"{100 * s.f1:.1f} +/- {100 * s.deviation:.1f}" for s in row)])
    return ScoreTable("Few-shot classification F1", ["Labelled clips", *scores], rows)


def _filled(rows: list[list[str]]) -> list[list[str]]:
    return [row for row in rows if set(row[1:]) != {MISSING}]


def _paper_cells(scores: RepresentationScores) -> dict[str, str]:
    percentages = {"Classification F1": scores.f1} | {
        f"Retrieval mAP@{k}": settings for k, settings in scores.map.items()
    }
    cells = {
        f"{metric}, {setting}": number(100 * score, 1)
        for metric, settings in percentages.items()
        for setting, score in settings.items()
    }
    return cells | {
        "Progression R^2": number(scores.progression_r2, 3),
        "Progression R^2, with frame number": number(scores.progression_r2_with_time_column, 3),
        "Kendall's tau": number(scores.kendall_tau, 3),
    }
