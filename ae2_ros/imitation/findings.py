"""How each episode went, for a person to read and as ae2_episodes.csv."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ae2_ros.output_files import EPISODE_OUTCOMES, writing

FILE_NAME = "ae2_episodes.csv"
LOST_SHARE = 0.5  # an episode with more lost frames than this shows something else


@dataclass(frozen=True)
class Finding:
    """The tracker's verdict on one episode."""

    episode: int
    succeeded: bool
    fault: str  # empty if there was none
    at: float | None  # seconds into the episode at which the fault began
    reached: float  # the highest progress
    lost: float  # the share of its frames

    @property
    def is_good(self) -> bool:
        """Whether it shows the task done, with no mistake to learn."""
        return self.succeeded and not self.fault

    def __str__(self) -> str:
        if self.succeeded:
            return f"succeeded after a fault: {self._fault}" if self.fault else "succeeded"
        if self.lost > LOST_SHARE:
            return f"failed: does not look like this task ({self.lost:.0%} of its frames)"
        cause = self._fault if self.fault else f"never finished (reached {self.reached:.0%})"
        return f"failed: {cause}"

    @property
    def _fault(self) -> str:
        return f"{self.fault} at {self.at:.1f} s"


def by_episode(labels: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    """Split a progress file's table, whose episodes follow one another."""
    found = np.unique(labels["episode_index"].to_numpy(), return_index=True, return_counts=True)
    for episode, first, count in zip(*found, strict=True):
        yield int(episode), labels.slice(first, count)


def read_findings(labels: pa.Table) -> list[Finding]:
    """Sum up each episode of a progress file's table."""
    findings = []
    for episode, rows in by_episode(labels):
        faults = zip(rows["fault"].to_pylist(), rows["time"].to_pylist(), strict=True)
        fault, at = next((found for found in faults if found[0]), ("", None))
        reached, lost = rows["progress_sparse"].to_numpy().max(), rows["lost"].to_numpy().mean()
        findings.append(Finding(episode, rows["succeeded"][0].as_py(), fault, at, reached, lost))
    return findings


def write_findings(path: Path, findings: Sequence[Finding], names: Mapping[int, str]) -> None:
    """Write a row for each episode, under its name in `names`."""
    with (
        writing(path, EPISODE_OUTCOMES) as partial,
        partial.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
    ):
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["episode", "outcome", "fault", "at"])
        for found in findings:
            outcome = "succeeded" if found.succeeded else "failed"
            at = "" if found.at is None else f"{found.at:.2f}"
            table.writerow([names[found.episode], outcome, found.fault, at])
