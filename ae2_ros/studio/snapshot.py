"""What the task's files say at one moment, read with the library's own readers."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Clip, Task, TaskOptions
from ae2_ros.recordings.benchmark import LABEL_PICKLE
from ae2_ros.recordings.labels.editing import LabelSheet, Start
from ae2_ros.recordings.labels.outcomes import EXCLUDE, read_outcomes
from ae2_ros.recordings.loading import task_marks, task_of
from ae2_ros.recordings.names import child
from ae2_ros.recordings.selection import choose_clips
from ae2_ros.recordings.task_folder import clip_names

Result = TypeVar("Result")


@dataclass
class Snapshot:
    """As much as can be read. Half-finished labels are shown, though training would refuse them."""

    clips: Sequence[Clip] = ()  # those that the options choose, excluded ones too
    starts: dict[str, list[Start]] = field(default_factory=dict)  # of every labelled clip
    outcomes: dict[str, dict[str, Any]] = field(default_factory=dict)
    task: Task | None = None
    problem: str | None = None  # the first thing that `ae2 train` would refuse

    @property
    def phases(self) -> list[str]:
        """The task's steps or, while the labels disagree about them, the names in use."""
        if self.task and any(clip.labels for clip in self.task.clips):
            return list(self.task.phases)
        names = (start.phase for starts in self.starts.values() for start in starts)
        return list(dict.fromkeys(filter(None, names)))

    def attempt(self, read: Callable[[], Result]) -> Result | None:
        """Give what `read` does, or note why it cannot."""
        try:
            return read()
        except Ae2Error as error:
            self.problem = self.problem or str(error)
            return None


def read_snapshot(
    root: Path, options: TaskOptions, clips: list[Clip], labels: Path, outcomes: Path
) -> Snapshot:
    """Read the files `labels` and `outcomes`, which need not exist, for all of a task's `clips`."""
    now = Snapshot()
    now.clips = now.attempt(lambda: choose_clips(clips, options)) or ()
    now.task = now.attempt(lambda: task_of(root, options, clips))
    if now.task:
        now.attempt(now.task.require_training_clips)
    now.outcomes = now.attempt(lambda: _outcomes(outcomes, clips)) or {}
    now.starts = now.attempt(lambda: _starts(root, options, clips, labels)) or {}
    if now.task and not labels.exists() and child(root, LABEL_PICKLE):
        now.starts |= {c.recording.name: _listed(c, now.task) for c in now.task.clips if c.labels}
    return now


def _outcomes(path: Path, clips: list[Clip]) -> dict[str, dict[str, Any]]:
    outcomes, excluded = read_outcomes(path, clip_names(clips)) if path.exists() else ({}, set())
    said = {name: asdict(outcome) for name, outcome in outcomes.items()}
    return said | {name: {"result": EXCLUDE, "at": None} for name in excluded}


def _starts(
    root: Path, options: TaskOptions, clips: list[Clip], path: Path
) -> dict[str, list[Start]]:
    sheet = LabelSheet(path, clips)
    return {
        name: sheet.starts(name)
        or [Start(mark.phase, mark.start) for mark in sorted(marks, key=lambda mark: mark.start)]
        for name, marks in task_marks(root, options, clips).items()
    }


def _listed(clip: Clip, task: Task) -> list[Start]:
    labels = clip.labels
    if not labels:
        return []
    rows = zip(labels.steps, labels.starts, strict=True)
    end = [] if labels.end is None else [Start(None, labels.end)]
    return [Start(task.phases[step], start) for step, start in rows] + end
