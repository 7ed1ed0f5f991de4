"""The model beside the task: whether it is up to date, what it says, and fitting it again."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from ae2_ros.cache import digest
from ae2_ros.drawing.boundary_sheet import draw_boundaries
from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Labels
from ae2_ros.recordings.names import name_key
from ae2_ros.recordings.recording import FileState
from ae2_ros.recordings.task import UNLABELLED
from ae2_ros.studio.following import Following
from ae2_ros.studio.joins import Known, describe_joins, marks_of
from ae2_ros.studio.reel import encode_frame
from ae2_ros.studio.snapshot import Snapshot
from ae2_ros.studio.workspace import Workspace
from ae2_ros.task import Model, update_model
from ae2_ros.task.folder import MANIFEST


class Review:
    """Follows the model folder, whoever writes it."""

    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self.folder, self._workspace = folder, workspace
        self._lock = threading.Lock()
        self._open: tuple[str, Following] | None = None
        self._fingerprints: dict[str, str] = {}  # by edition

    def files(self) -> str | None:
        """A name for the model as it is on disk, if there is one."""
        with suppress(Ae2Error):
            return digest(repr(FileState.of(self.folder / MANIFEST)))
        return None

    def describe(self) -> dict[str, Any] | None:
        """All that the page shows of the model, except for the runs that it follows."""
        files, (of_task, now) = self.files(), self._workspace.read()
        if files is None:
            return None
        try:
            model = self._following().model
        except (Ae2Error, OSError) as error:
            return {"problem": str(error)}
        known = self._known(model, now)
        seen = {reference.fingerprint for reference in model.references}
        used = now.task.select("train") if now.task else []
        outdated = not now.task or any(map(_differs, known))
        return {
            "files": files,
            "revision": digest(files, of_task),
            "phases": model.graph.phases,
            "seconds": model.check.performed,
            "warnings": model.check.warnings,
            "outdated": outdated,
            "unseen": sum(self._fingerprint(clip.recording.name) not in seen for clip in used),
            **describe_joins(model, [] if outdated else known, now.starts),
        }

    def fit(self) -> None:
        """Give the model the task's labels and outcomes, as `ae2 demos` would."""
        from ae2_ros.task.fit import relabel  # scikit-learn takes a second to import

        now = self._workspace.read()[1]
        if not (task := now.task):
            raise Ae2Error(now.problem)
        update_model(self.folder, lambda model: relabel(model, task), draw_boundaries)

    def suggestion(self, name: str) -> list[dict[str, Any]]:
        """The model's boundaries in a clip: as it was fitted to them, or else as it finds them."""
        following = self._following()
        edition, recording = self._workspace.recording(name)
        labelled = {*map(name_key, self._workspace.read()[1].phases)}
        phases = following.model.graph.phases
        if phases == UNLABELLED or (labelled and not labelled >= {*map(name_key, phases)}):
            return []  # it would bring back a phase that was renamed or deleted since
        for reference in following.model.references:
            if reference.fingerprint == self._fingerprint(name) and reference.visits():
                return marks_of(reference.steps, reference.stamps, following.model.graph)
        run = following.summary(edition, recording)
        return [] if run["lost"] else [mark | {"guessed": True} for mark in run["marks"]]

    def runs(self) -> dict[str, Any]:
        """What the model says of each robot run, as far as it has come."""
        clips = self._workspace.read()[1].clips
        names = [clip.recording.name for clip in clips if clip.view == "ego"]
        runs = self._following().so_far({name: self._workspace.recording(name) for name in names})
        return {"runs": runs, "pending": len(runs) < len(set(names))}

    def match(self, name: str) -> dict[str, Any]:
        """A demonstration, and its time at each moment of a run."""
        following = self._following()
        known = self._known(following.model, self._workspace.read()[1])
        names = {one.reference.name: one.name for one in known}
        match = following.match(*self._workspace.recording(name))
        return match | {"demonstration": names[match["demonstration"]]}

    def thumbnail(self, name: str, at: float) -> bytes:
        """A frame of a demonstration that the model has, and the task has not."""
        if not (self.files() and name.startswith(Known.ONLY_IN_MODEL)):
            raise Ae2Error(f"The task has no clip {name!r}.")
        model = self._following().model
        return encode_frame(model.thumbnail(name.removeprefix(Known.ONLY_IN_MODEL), at))

    def close(self) -> None:
        """Stop following runs."""
        if self._open:
            self._open[1].close()

    def _following(self) -> Following:
        with self._lock:
            files = self.files() or ""
            if not self._open or self._open[0] != files:
                following = Following(Model.load(self.folder.absolute()))
                self.close()
                self._open = files, following
            return self._open[1]

    def _fingerprint(self, name: str) -> str | None:
        edition, recording = self._workspace.recording(name)
        if edition not in self._fingerprints:
            with suppress(Ae2Error):
                self._fingerprints[edition] = recording.fingerprint()
        return self._fingerprints.get(edition)

    def _known(self, model: Model, now: Snapshot) -> list[Known]:
        """Pair the model's clips with the task's, as `relabel` does."""
        used = [c for c in (now.task.clips if now.task else now.clips) if c.split == "train"]
        clips = {self._fingerprint(clip.recording.name): clip for clip in used}
        excluded = {clip.recording.name: clip for clip in (now.task.excluded if now.task else ())}
        return [
            Known(one, clips[one.fingerprint], False)
            if one.fingerprint in clips
            else Known(one, excluded.get(one.name), one.name in excluded)
            for one in model.references
        ]


def _differs(one: Known) -> bool:
    def rows(labels: Labels | None) -> object:
        return labels and (labels.names, labels.starts, labels.end)

    reference, clip = one.reference, one.clip
    if not clip or one.excluded or reference.excluded:
        return clip is not None and one.excluded != reference.excluded
    return (rows(clip.labels), clip.outcome) != (rows(reference.labels), reference.outcome)
