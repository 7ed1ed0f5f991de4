"""Match the names that people type with the names of phases and clips."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from ae2_ros.errors import Ae2Error


def tidy(text: str) -> str:
    """Compose accents, which macOS stores apart, and drop spare white space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def name_key(text: str) -> str:
    """Give the form in which two spellings of one name are equal."""
    return tidy(text).casefold()


def some(names: Iterable[str], most: int = 8) -> str:
    """List the valid choices for a message, without filling the screen."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return (", ".join(listed[:most]) or "none") + more


class ClipNames:
    """Finds a clip by its path in the task, or by any end of that path which is unique."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._whole: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._ends: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in self._names:
            parts = _parts(name)
            self._whole[parts].append(name)
            for form in {parts, (*parts[:-1], PurePosixPath(parts[-1]).stem)}:
                for first in range(len(form)):
                    self._ends[form[first:]].append(name)

    def find(self, typed: str, origin: str) -> str:
        """Give the one clip that `typed` means; `origin` says where it was typed."""
        if typed in self._names:
            return typed
        parts = _parts(typed)
        longer = (self._whole.get(parts[first:]) for first in range(1, len(parts)))
        found = self._whole.get(parts) or self._ends.get(parts) or next(filter(None, longer), [])
        if len(found) > 1:
            raise Ae2Error(f"{origin}: {typed!r} could be any of {some(found)}; write which.")
        if not found:
            raise Ae2Error(f"{origin}: there is no clip {typed!r}. There are: {some(self._names)}.")
        return found[0]


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(name_key(name).replace("\\", "/")).parts
