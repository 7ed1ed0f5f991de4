"""The task that is open: its clips, and the two files that the page changes."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from ae2_ros.cache import cache_folder, digest
from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Recording, TaskOptions
from ae2_ros.recordings.labels.editing import LabelSheet, OutcomeSheet, Start
from ae2_ros.recordings.labels.label_file import LABELS_FILE
from ae2_ros.recordings.labels.outcomes import OUTCOMES_FILE
from ae2_ros.recordings.labels.phases import END
from ae2_ros.recordings.loading import find_clips
from ae2_ros.recordings.names import child, name_key, visible
from ae2_ros.recordings.recording import FileState, Unreadable
from ae2_ros.studio.history import Conflict, History, content
from ae2_ros.studio.snapshot import Snapshot, read_snapshot


class Workspace:
    """It keeps no labels of its own: every answer and every edit starts from the files."""

    def __init__(self, root: Path, options: TaskOptions) -> None:
        if not root.is_dir():
            raise Ae2Error(f"{root} {'is not a folder' if root.exists() else 'does not exist'}.")
        if options.labels and options.labels.suffix == ".pickle":
            raise Ae2Error(f"--labels {options.labels}: the studio saves labels only as CSV.")
        self.root, self._options = root, options
        self._history = History()
        self._lock = threading.RLock()
        self._snapshot = "", Snapshot()
        self.rescan()

    @property
    def labels(self) -> Path:
        """Where labels are saved."""
        return self._options.labels or child(self.root, LABELS_FILE) or self.root / LABELS_FILE

    @property
    def outcomes(self) -> Path:
        """Where outcomes are saved."""
        return child(self.root, OUTCOMES_FILE) or self.root / OUTCOMES_FILE

    def rescan(self) -> None:
        """Look for the clips again."""
        try:
            clips, problem = find_clips(self.root, self._options), None
        except Ae2Error as error:
            clips, problem = [], str(error)
        recordings = {c.recording.name: (_edition(c.recording), c.recording) for c in clips}
        listing = [(recordings[c.recording.name][0], c.split, c.episode) for c in clips]
        with self._lock:
            self._clips, self._problem, self.recordings = clips, problem, recordings
            self._scan = digest(problem, listing)

    def recording(self, name: str) -> tuple[str, Recording]:
        """A clip's edition, which changes when its files do, and its recording."""
        if name not in self.recordings:
            raise Ae2Error(f"The task has no clip {name!r}.")
        return self.recordings[name]

    def read(self) -> tuple[str, Snapshot]:
        """The task as it is on disk, and a name for that state."""
        with self._lock:
            labels, outcomes = self.labels, self.outcomes
            revision = digest(self._scan, repr(content(labels)), repr(content(outcomes)))
            if revision != self._snapshot[0]:
                options = self._options if labels.exists() else replace(self._options, labels=None)
                now = Snapshot(problem=self._problem)
                if self._clips:
                    now = read_snapshot(self.root, options, self._clips, labels, outcomes)
                self._snapshot = revision, now
            return self._snapshot

    def set_labels(
        self, after: Mapping[str, Sequence[Start]], before: Mapping[str, Sequence[Start]]
    ) -> str | None:
        """Give some clips new rows, if those in `before` still have the rows that it says."""
        with self._editing(self.labels) as (path, was, now):
            sheet = LabelSheet(path, self._clips)
            for name, seen in before.items():
                if [s.key for s in seen] != [s.key for s in now.starts.get(name, ())]:
                    raise Conflict(
                        f"The labels of {name} were changed in {path.name} meanwhile, "
                        "by another tab or program."
                    )
            # A new file takes the place of a data set's own annotations, so it starts with them.
            own = {clip.recording.name for clip in self._clips if not clip.source and was is None}
            inherited = {name: starts for name, starts in now.starts.items() if name in own}
            for name, starts in (*inherited.items(), *after.items()):
                sheet.set(self.recording(name)[1].name, starts)
            return self._history.write(path, was, sheet.sheet.content())

    def rename(self, old: str, new: str) -> str | None:
        """Rename a phase in every clip."""
        if name_key(new) == END:
            raise Ae2Error(f"'{END}' marks where the task ends, so no phase can have that name.")
        with self._lock:
            before = {
                name: starts
                for name, starts in self.read()[1].starts.items()
                if any(start.key[0] == name_key(old) for start in starts)
            }
            after = {
                name: [s._replace(phase=new) if s.key[0] == name_key(old) else s for s in starts]
                for name, starts in before.items()
            }
            return self.set_labels(after, before)

    def set_outcome(
        self, name: str, result: str | None, at: float | None, before: Mapping[str, str | None]
    ) -> str | None:
        """Mark how a run ended, if the clips in `before` still have the outcome that it says."""
        with self._editing(self.outcomes) as (path, was, now):
            sheet = OutcomeSheet(path, self._clips)
            if any(now.outcomes.get(c, {}).get("result") != seen for c, seen in before.items()):
                raise Conflict(
                    f"The outcome of {name} was changed in {path.name} meanwhile, "
                    "by another tab or program."
                )
            sheet.set(self.recording(name)[1].name, result, at)
            return self._history.write(path, was, sheet.sheet.content())

    def undo(self, edit: str) -> str | None:
        """Take an edit back, unless its file has changed since."""
        with self._editing(self.labels):
            return self._history.undo(edit)

    @contextmanager
    def _editing(self, path: Path) -> Iterator[tuple[Path, bytes | None, Snapshot]]:
        """Keep out other requests, and other studios on this task."""
        shared = cache_folder() / f"studio-{digest(str(self.root.resolve()))}.lock"
        with self._lock, FileLock(shared):
            yield path, content(path), self.read()[1]


def _edition(recording: Recording) -> str:
    """Like a fingerprint, but with nothing read."""
    try:
        if isinstance(recording, Unreadable):
            recording.check()
        own: Any = recording  # a bag knows its `files` only once it has been read through
        paths = [own.path, *getattr(own, "parts", ())] if hasattr(own, "path") else own.files
        files = [file for path in paths for file in (visible(path) if path.is_dir() else [path])]
        return digest(recording.name, repr([*map(FileState.of, files)]))
    except Ae2Error as error:
        return digest(recording.name, str(error))
