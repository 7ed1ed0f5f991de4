"""Rewrite what labels.csv and outcomes.csv say of one clip."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ae2_ros.recordings.labels.phases import END
from ae2_ros.recordings.labels.sheet import Record, Sheet
from ae2_ros.recordings.labels.table import read_seconds
from ae2_ros.recordings.names import name_key
from ae2_ros.recordings.task import Clip
from ae2_ros.recordings.task_folder import clip_names

GUESSED = "guessed"  # a column of labels.csv that only the studio reads


class Start(NamedTuple):
    """A row of labels.csv."""

    phase: str | None  # None marks the end of the task
    start: float
    guessed: bool = False  # a model placed it, and no person has looked

    @property
    def key(self) -> tuple[str, float]:
        """Equal for two rows that say the same."""
        return name_key(self.phase or END), round(self.start, 3)


class ClipSheet:
    """A sheet whose rows each name a clip, or an episode and so all its cameras."""

    def __init__(self, sheet: Sheet, clips: Sequence[Clip]) -> None:
        self.sheet = sheet
        self._names = clip_names(list(clips))
        self._episodes = {clip.recording.name: clip.episode for clip in clips}
        self._rows: dict[str, list[Record]] = defaultdict(list)
        for row in sheet.rows:
            for name in self._clips_of(row):
                self._rows[name].append(row)

    def _clips_of(self, row: Record) -> list[str]:
        return self._names.find_all(row.values["video"], row.origin)

    def _take(self, name: str) -> tuple[str, list[Record]]:
        """Give what to call a clip, and a list of its rows to change in place.

        An episode's cameras change together, unless the file tells them apart already.
        """
        episode = self._episodes[name]
        cameras = self._names.find_all(episode, "") if episode else [name]
        rows = self._rows[name]
        if all(self._clips_of(row) == cameras for one in cameras for row in self._rows[one]):
            self._rows.update(dict.fromkeys(cameras, rows))
            return rows[0].values["video"] if rows else episode or name, rows
        for row in [row for row in rows if len(self._clips_of(row)) > 1]:
            for other in (camera for camera in cameras if camera != name):
                twin = self.sheet.copy(row)
                self.sheet.change(twin, {"video": other})
                self._rows[other] = [twin if own is row else own for own in self._rows[other]]
            self.sheet.change(row, {"video": name})
        return rows[0].values["video"] if rows else name, rows


class LabelSheet(ClipSheet):
    """labels.csv."""

    def __init__(self, path: Path, clips: Sequence[Clip]) -> None:
        super().__init__(Sheet(path, ("video", "phase", "start"), (GUESSED,)), clips)
        times = [row.values["start"] for row in self.sheet.rows if _start(row)]  # each is read
        self._point = "," if any("," in time for time in times) else "."

    def starts(self, name: str) -> list[Start]:
        """A clip's rows, in order of time."""
        return sorted(map(_start, self._rows[name]), key=lambda start: start.start)

    def set(self, name: str, starts: Sequence[Start]) -> None:
        """Give a clip these rows. One that is moved or renamed keeps its other cells."""
        video, rows = self._take(name)
        old = sorted(rows, key=lambda row: _start(row).start)
        kept = _pairs([_start(row) for row in old], starts)
        new: list[Record] = []
        for index, start in enumerate(starts):
            values = {"video": video, "phase": start.phase or END, "start": self._time(start.start)}
            values[GUESSED] = "yes" * start.guessed
            if index not in kept:
                new.append(self.sheet.add(values, next(reversed(new or old), None)))
                continue
            new.append(row := old[kept[index]])
            was = _start(row)
            same = (True, was.phase == start.phase, was.key[1] == start.key[1], was[2] == start[2])
            cells = zip(values.items(), same, strict=True)
            self.sheet.change(row, dict(cell for cell, is_same in cells if not is_same))
        for row in set(old) - set(new):
            self.sheet.remove(row)
        self.sheet.arrange(new)
        rows[:] = new

    def _time(self, seconds: float) -> str:
        return f"{seconds:.3f}".rstrip("0").rstrip(".").replace(".", self._point)


class OutcomeSheet(ClipSheet):
    """outcomes.csv."""

    def __init__(self, path: Path, clips: Sequence[Clip]) -> None:
        super().__init__(Sheet(path, ("video", "outcome"), ("at",)), clips)

    def set(self, name: str, result: str | None, at: float | None = None) -> None:
        """Give a clip this outcome, or none. Without `at`, a time that the file has stays."""
        video, rows = self._take(name)
        if result and not rows:
            rows.append(self.sheet.add({"video": video}))
        for row in rows.copy():
            if result:
                time = {} if at is None else {"at": str(round(at, 3))}
                self.sheet.change(row, {"outcome": result} | time)
            else:
                self.sheet.remove(row)
                rows.remove(row)


def _start(row: Record) -> Start:
    phase = row.values["phase"]
    seconds = read_seconds(row.values["start"], row.origin)
    guessed = name_key(row.values[GUESSED]) in ("yes", "true", "1")
    return Start(None if name_key(phase) == END else phase, seconds, guessed)


def _pairs(old: Sequence[Start], new: Sequence[Start]) -> dict[int, int]:
    """For each new row that was there before, its place among the old."""
    if [start.key[0] for start in old] == [start.key[0] for start in new]:
        return {index: index for index in range(len(new))}
    pairs: dict[int, int] = {}
    for part in (slice(2), slice(1, 2), slice(1)):  # unchanged, renamed, moved
        taken = set(pairs.values())
        free = {start.key[part]: index for index, start in enumerate(old) if index not in taken}
        for index, start in enumerate(new):
            if index not in pairs and start.key[part] in free:
                pairs[index] = free.pop(start.key[part])
    return pairs
