"""Where the cache lies, and how it is kept within its size."""

import math
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ae2_ros.errors import Ae2Error

DEFAULT_GB = 20.0
_TRIM_EVERY = 0.02  # of the limit, in new entries: listing the cache after each would be slow
_OWN_NAME = re.compile(r"[0-9a-f]{32}(\.partial|\.pt)?")
_DATE_SLACK = 2.0  # seconds: some file systems round their dates
_RUNS = "runs"
CHECKSUMS = "checksums.json"  # in every whole entry


def cache_folder() -> Path:
    """$AE2_CACHE, or ae2_ros in the user's cache. It may be deleted between runs."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("AE2_CACHE") or user_cache / "ae2_ros")


def entry_lock(entry: Path) -> FileLock:
    """Held while an entry is checked, filled or removed."""
    return FileLock(entry.with_suffix(".lock"))


class Space:
    """One process's use of a cache folder.

    Training maps its entries again at every step. So each process holds a lock file whose date is
    that of its start, and nothing is removed that was used since the oldest of those.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._limit = folder, _limit()
        self._added = math.inf
        (folder / _RUNS).mkdir(parents=True, exist_ok=True)
        self._running = FileLock(folder / _RUNS / f"{uuid.uuid4().hex}.run", thread_local=False)
        with self._trimming():  # or another process could find the file not yet locked
            self._running.acquire()

    def make_room(self) -> None:
        """Remove the entries that were used longest ago, while the cache is over its limit."""
        if self._added < _TRIM_EVERY * self._limit:
            return
        self._added = 0
        with self._trimming():
            in_use_since = min(self._starts(), default=-math.inf) - _DATE_SLACK
            entries = sorted(self._entries())
            excess = sum(size for _, size, _ in entries) - (1 - _TRIM_EVERY) * self._limit
            for used, size, path in entries:
                if excess <= 0 or used >= in_use_since:
                    break
                with suppress(Timeout, FileNotFoundError), entry_lock(path).acquire(timeout=0):
                    if path.stat().st_mtime == used:
                        shutil.rmtree(path) if path.is_dir() else path.unlink()
                        path.with_suffix(".lock").unlink(missing_ok=True)
                        excess -= size

    def note(self, entry: Path) -> None:
        """Count a new entry."""
        self._added += _size(entry)

    def _trimming(self) -> FileLock:
        return FileLock(self._folder / _RUNS / "trimming.lock")

    def _starts(self) -> Iterator[float]:
        for path in (self._folder / _RUNS).glob("*.run"):
            with suppress(FileNotFoundError):
                start = path.stat().st_mtime
                try:
                    with FileLock(path, timeout=0):
                        path.unlink()  # its process has ended
                except Timeout:
                    yield start

    def _entries(self) -> Iterator[tuple[float, int, Path]]:
        for path in self._folder.glob("*/*"):
            if _OWN_NAME.fullmatch(path.name) and _is_own(path):
                with suppress(FileNotFoundError):
                    yield path.stat().st_mtime, _size(path), path


def _is_own(path: Path) -> bool:
    """$AE2_CACHE may hold other programs' things, under names like ours."""
    return path.parent.name in ("frames", "features", "checkpoints") or (path / CHECKSUMS).exists()


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def _limit() -> float:
    typed = os.environ.get("AE2_CACHE_GB") or DEFAULT_GB
    with suppress(ValueError):
        if float(typed) >= 0:
            return float(typed) * 1e9
    raise Ae2Error(f"AE2_CACHE_GB must be a number of gigabytes, such as 20, not {typed!r}.")
