"""The model beside the task."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ae2_ros.cache import digest
from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.recording import FileState
from ae2_ros.task import Model
from ae2_ros.task.folder import MANIFEST


class Review:
    """Follows the model folder, whoever writes it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def files(self) -> str | None:
        """A name for the model as it is on disk, if there is one."""
        with suppress(Ae2Error):
            return digest(repr(FileState.of(self.folder / MANIFEST)))
        return None

    def describe(self) -> dict[str, Any] | None:
        """What the page shows of the model."""
        if self.files() is None:
            return None
        try:
            graph = Model.load(self.folder.absolute()).graph
        except (Ae2Error, OSError) as error:
            return {"problem": str(error)}
        return {"phases": graph.phases, "seconds": graph.seconds, "warnings": []}
