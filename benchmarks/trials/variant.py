"""A task's training clips, changed in one or more ways, as a task folder of their own."""

import csv
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ae2_ros.drawing import VideoWriter
from ae2_ros.recordings import Clip, Frame, Task, TaskOptions, load_task
from ae2_ros.recordings.labels.phases import END

Rows = list[tuple[str, float]]  # a clip's labels: phase and start

FASTER = 3
CUT_SHARE = 0.3  # of the robot's runs
CUT_BETWEEN = (0.4, 0.7)  # of a run
CUT_FOLDER = "ego/cut"


@dataclass(frozen=True)
class Variant:
    """How the training clips are changed."""

    one_ego_label: bool = False
    """Label one of the robot's runs from labels_all.csv. Seed n takes run n."""
    demonstrations: Path | None = None
    """A folder of labelled demonstrations, in place of the task's own."""
    faster: bool = False
    """Play every other phase of the demonstrations at three times the speed: the second, fourth
    and so on for an even seed, and the others for an odd one."""
    blank: bool = False
    """Make every frame of the demonstrations grey, which leaves only the times of their labels."""
    cut_short: bool = False
    """End 3 in 10 of the robot's runs early, at 40% to 70% of their length."""

    @property
    def words(self) -> list[str]:
        """What is changed, for a table's row."""
        said = {
            "one robot run labelled": self.one_ego_label,
            f"shown by {(self.demonstrations or Path()).name}": self.demonstrations,
            "every other phase faster": self.faster,
            "grey demonstrations": self.blank,
            "runs cut short": self.cut_short,
        }
        return [words for words, applies in said.items() if applies]

    def write(self, task: Task, seed: int, root: Path) -> None:
        """Make the folder `root`. Clips that stay as they are become links."""
        folder = _Folder(root)
        self._add_runs(task, seed, folder)
        self._add_demonstrations(task, seed, folder)
        folder.finish()

    def _add_runs(self, task: Task, seed: int, folder: "_Folder") -> None:
        rng = np.random.default_rng(seed)
        runs = task.select("train", "ego")
        count = round(CUT_SHARE * len(runs)) if self.cut_short else 0
        if self.one_ego_label:
            full = load_task(task.root, TaskOptions(labels=task.root / "labels_all.csv"))
            chosen = full.select("train", "ego")[seed % len(runs)]
            folder.link("ego", task.root / chosen.recording.name, chosen, _rows(chosen))
            del runs[seed % len(runs)]
        cut = rng.choice(len(runs), count, replace=False)
        for index, run in enumerate(runs):
            if index in cut:
                frames = list(run.recording.frames())
                folder.film(CUT_FOLDER, run, frames[: int(rng.uniform(*CUT_BETWEEN) * len(frames))])
            else:
                folder.link("ego", task.root / run.recording.name, run, _rows(run))

    def _add_demonstrations(self, task: Task, seed: int, folder: "_Folder") -> None:
        clips, source = task.select("train", "exo"), task.root
        if self.demonstrations:
            own = {clip.recording.name for clip in clips}
            task = load_task(task.root, TaskOptions(exo=(str(self.demonstrations),)))
            clips = [c for c in task.select("train", "exo") if c.recording.name not in own]
            source = self.demonstrations.parent
        for clip in clips:
            rows = _rows(clip)
            if not (self.faster or self.blank):
                folder.link("exo", source / clip.recording.name, clip, rows)
                continue
            frames = list(clip.recording.frames())
            if self.faster and rows:
                frames, rows = _hurried(frames, rows, first=1 - seed % 2)
            if self.blank:
                frames = [Frame(np.full_like(rgb, 128), stamp) for rgb, stamp in frames]
            folder.film("exo", clip, frames, rows)


class _Folder:
    def __init__(self, root: Path) -> None:
        shutil.rmtree(root, ignore_errors=True)
        self._root = root
        self._labels: list[tuple] = []
        self._episodes: list[tuple] = []

    def link(self, under: str, source: Path, clip: Clip, rows: Rows) -> None:
        name = self._place(under, Path(clip.recording.name), rows)
        (self._root / name).symlink_to(source.resolve())
        if clip.episode:
            self._episodes.append((name, clip.episode))

    def film(self, under: str, clip: Clip, frames: list[Frame], rows: Rows | None = None) -> None:
        name = self._place(under, Path(clip.recording.name).with_suffix(".mp4"), rows or [])
        with VideoWriter(self._root / name) as video:
            for frame in frames:
                video.write(*frame)

    def finish(self) -> None:
        for name, header, rows in (
            ("labels.csv", ("video", "phase", "start"), self._labels),
            ("episodes.csv", ("video", "episode"), self._episodes),
        ):
            if rows:
                with (self._root / name).open("w", newline="", encoding="utf-8") as file:
                    csv.writer(file).writerows([header, *rows])

    def _place(self, under: str, old: Path, rows: Rows) -> str:
        name = f"{under}/{'_'.join(old.parts)}"
        (self._root / under).mkdir(parents=True, exist_ok=True)
        self._labels += [(name, *row) for row in rows]
        return name


def _rows(clip: Clip) -> Rows:
    return [(mark.phase or END, mark.start) for mark in clip.labels.marks()] if clip.labels else []


def _hurried(frames: list[Frame], rows: Rows, first: int) -> tuple[list[Frame], Rows]:
    """Keep one frame in FASTER of every other row from `first`, at the clip's own frame rate."""
    stamps = np.array([frame.stamp for frame in frames])
    period = float(np.median(np.diff(stamps)))
    starts = np.searchsorted(stamps + period / 2, [start for _, start in rows])
    before, *parts = np.split(np.arange(len(frames)), starts)
    parts[first::2] = [part[::FASTER] for part in parts[first::2]]
    counts = np.cumsum([len(part) for part in (before, *parts)])
    kept = [
        Frame(frames[i].rgb, n * period) for n, i in enumerate(np.concatenate([before, *parts]))
    ]
    return kept, [(phase, n * period) for (phase, _), n in zip(rows, counts, strict=False)]
