"""Which files hold an episode's rows, and when each row was recorded."""

import logging
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.lerobot.files import numbers_or, read_rows, reading
from ae2_ros.recordings.names import some

_UNSAID = -1  # the episode of the rows of a file that names none

logger = logging.getLogger(__name__)


class Rows(NamedTuple):
    """One episode's rows, in order of `frame_index`."""

    paths: tuple[Path, ...]
    frames: NDArray[np.float64]  # frame_index
    times: NDArray[np.float64]  # timestamp; NaN where there is none


class RowFinder:
    """Believes the data files where the metadata disagrees with them."""

    def __init__(self, root: Path, lengths: dict[int, int], shares_files: bool) -> None:
        self._root, self._lengths, self._shares_files = root, lengths, shares_files
        self._files: dict[Path, dict[int, Rows]] = {}

    def find(self, episode: int, stated: Path) -> Rows:
        """Look in the `stated` file, then in the others: converters leave stale file numbers."""
        length = self._lengths[episode]
        found = self._in_file(stated) if stated.exists() else {}
        rows = found.get(episode) or found.get(_UNSAID)
        if self._shares_files and (rows is None or len(rows.frames) != length):
            parts = [part for file in self._everywhere if (part := file.get(episode))]
            whole = [part for part in parts if len(part.frames) == length]
            rows = whole[0] if whole else _joined(parts) if parts else rows
        if rows is None:
            if not stated.exists():
                raise Ae2Error(f"{stated} is missing from the data set.")
            held = some(map(str, found))
            raise Ae2Error(f"{stated} has no rows of episode {episode}. It has those of: {held}.")
        if (np.diff(rows.frames) == 0).any():
            raise Ae2Error(f"{rows.paths[-1]} has a frame_index of episode {episode} twice.")
        return rows

    @cached_property
    def _everywhere(self) -> list[dict[int, Rows]]:
        files = []
        for path in sorted(self._root.glob("data/**/[!.]*.parquet")):
            try:
                files.append(self._in_file(path))
            except Ae2Error:  # it is named when one of its own episodes is asked for
                continue
        return files

    def _in_file(self, path: Path) -> dict[int, Rows]:
        """The rows by their episode."""
        if path not in self._files:
            self._files[path] = found = _by_episode(path)
            if unlisted := [str(e) for e in found if e != _UNSAID and e not in self._lengths]:
                logger.warning(
                    "%s has rows of episodes that meta/ does not list, which are not used: %s.",
                    *(path, some(unlisted)),
                )
        return self._files[path]


def _by_episode(path: Path) -> dict[int, Rows]:
    names = ("episode_index", "frame_index", "timestamp")
    table = read_rows(path, names)
    count = len(table)
    absent = (np.full(count, _UNSAID), np.arange(count, dtype=np.float64), np.full(count, np.nan))
    with reading(path):
        episodes, frames, times = (
            numbers_or(table, name, default) for name, default in zip(names, absent, strict=True)
        )
        order = np.lexsort((frames, episodes))
        groups = np.split(order, np.flatnonzero(np.diff(episodes[order])) + 1) if count else []
        return {int(episodes[rows[0]]): Rows((path,), frames[rows], times[rows]) for rows in groups}


def _joined(parts: list[Rows]) -> Rows:
    frames = np.concatenate([part.frames for part in parts])
    order = np.argsort(frames)
    times = np.concatenate([part.times for part in parts])
    return Rows(tuple(part.paths[0] for part in parts), frames[order], times[order])
