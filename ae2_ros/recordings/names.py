"""Match the names that people type with the names of phases and clips."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from ae2_ros.errors import Ae2Error

_LITTER = (".", "__MACOSX", "@eaDir", "lost+found")
# Control codes, which a terminal would obey, and marks that come along with pasted text.
_UNSEEN = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\ufeff]")


def tidy(text: str) -> str:
    """Compose accents, which macOS stores apart, and drop spare spaces and unseen characters."""
    return " ".join(_UNSEEN.sub("", unicodedata.normalize("NFC", text)).split())


def name_key(text: str) -> str:
    """Give the form in which two spellings of one name are equal."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def some(names: Iterable[str], most: int = 8) -> str:
    """List the valid choices for a message, without filling the screen."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return (", ".join(listed[:most]) or "none") + more


def visible(folder: Path) -> list[Path]:
    """List a folder, without what operating systems and editors leave in it."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise Ae2Error(f"{folder} cannot be read: {error.strerror}.") from error
    return [path for path in entries if not path.name.startswith(_LITTER)]


def child(folder: Path, name: str) -> Path | None:
    """Find an entry of `folder` in any letter case."""
    found = [path for path in visible(folder) if name_key(path.name) == name]
    if len(found) > 1:
        raise Ae2Error(f"{folder} has both {found[0].name} and {found[1].name}; keep one.")
    return found[0] if found else None


class ClipNames:
    """Finds clips by their path in the task, any unique end of that path, or their episode."""

    def __init__(self, episodes: Mapping[str, str | None]) -> None:
        """`episodes` maps every clip's name to its episode, if it has one."""
        self.names = episodes.keys()
        self._episodes: dict[str, list[str]] = defaultdict(list)
        self._whole: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._ends: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, episode in episodes.items():
            if episode is not None:
                self._episodes[_episode_key(episode)].append(name)
            parts = _parts(name)
            self._whole[parts].append(name)
            for form in {parts, (*parts[:-1], PurePosixPath(*parts[-1:]).stem)}:
                for first in range(len(form)):
                    self._ends[form[first:]].append(name)

    def find_all(self, typed: str, origin: str) -> list[str]:
        """Give the clips of the episode that `typed` names, or else the one clip."""
        return self._episodes.get(_episode_key(typed)) or [self.find(typed, origin)]

    def ending_in(self, typed: str) -> list[str]:
        """Give the clips whose path ends in `typed`, with or without the suffix."""
        return self._ends.get(_parts(typed), [])

    def in_folder(self, typed: str) -> list[str]:
        """Give the clips below the folder `typed`, such as `exo` or `train/ego/monday`."""
        folder = f"/{'/'.join(_parts(typed))}/"
        return [name for name in self.names if folder in f"/{name_key(name)}"]

    def find(self, typed: str, origin: str) -> str:
        """Give the one clip that `typed` means; `origin` says where it was typed."""
        if typed in self.names:
            return typed
        parts = _parts(typed)
        longer = (self._whole.get(parts[first:]) for first in range(1, len(parts)))
        found = self._whole.get(parts) or self._ends.get(parts) or next(filter(None, longer), [])
        if len(found) > 1:
            raise Ae2Error(f"{origin}: {typed!r} could be any of {some(found)}; write which.")
        if not found:
            raise Ae2Error(f"{origin}: there is no clip {typed!r}. There are: {some(self.names)}.")
        return found[0]


def number_range(typed: str) -> range | None:
    """Read `45`, or `0:40` for 0 to 39, where either end may be left out. None if it is neither."""
    match = re.fullmatch(r"(\d+)|(\d*) ?: ?(\d*)", typed.strip(), re.ASCII)
    if match and match[1]:
        return range(int(match[1]), int(match[1]) + 1)
    return range(int(match[2] or 0), int(match[3] or sys.maxsize)) if match else None


def episode_number(episode: str) -> int | None:
    """Give 12 for `episode_000012` and for `12`."""
    key = _episode_key(episode)
    return int(key) if key.isdecimal() else None


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(name_key(name).replace("\\", "/")).parts


def _episode_key(episode: str) -> str:
    """Make `episode_000012` and `12` equal, and the `12.0` of a table that pandas wrote."""
    key = re.sub(r"^(\d+)\.0+$", r"\1", name_key(episode).removeprefix("episode_"))
    return key.lstrip("0").zfill(1) if key.isdigit() else key
