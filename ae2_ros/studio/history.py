"""Replace a task's files, and put back what they held."""

import os
import shutil
import uuid
from pathlib import Path
from typing import NamedTuple

from ae2_ros.atomic import replacing
from ae2_ros.errors import Ae2Error

_KEPT = 500


class Conflict(Ae2Error):
    """The file is no longer what the page saw."""


class _Edit(NamedTuple):
    path: Path
    before: bytes | None  # None: there was no file
    after: bytes | None


class History:
    """The latest edits. Undoing one restores the file to the byte."""

    def __init__(self) -> None:
        self._edits: dict[str, _Edit] = {}

    def write(self, path: Path, before: bytes | None, after: bytes | None) -> str | None:
        """Change a file from `before` to `after`, and give the edit's name, if it is one."""
        if before == after:
            return None
        if before is not None and not os.access(path, os.W_OK):
            raise Ae2Error(f"{path} is read-only.")
        if after is None:
            _require(path, before)
            path.resolve().unlink()
        else:
            with replacing(path) as partial:
                partial.write_bytes(after)
                _require(path, before)
                if before is not None:
                    shutil.copymode(path, partial)
        name = uuid.uuid4().hex
        self._edits[name] = _Edit(path, before, after)
        if len(self._edits) > _KEPT:
            del self._edits[next(iter(self._edits))]
        return name

    def undo(self, name: str) -> str | None:
        """Take an edit back. Undoing the edit that this gives does it again."""
        if name not in self._edits:
            raise Ae2Error("That change is too long ago to be undone.")
        path, before, after = self._edits[name]
        return self.write(path, after, before)


def content(path: Path) -> bytes | None:
    """What a file holds, if there is one."""
    return path.read_bytes() if path.exists() else None


def _require(path: Path, expected: bytes | None) -> None:
    if content(path) != expected:
        raise Conflict(f"{path.name} has been changed elsewhere since, so it was left as it is.")
