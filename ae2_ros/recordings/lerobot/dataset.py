"""Where a LeRobot data set keeps each episode's rows and video."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.lerobot.files import numbers, numbers_or, read_rows, reading
from ae2_ros.recordings.lerobot.metadata import Metadata
from ae2_ros.recordings.lerobot.rows import RowFinder

INDICES = ("index", "episode_index", "frame_index")

logger = logging.getLogger(__name__)


class VideoPart(NamedTuple):
    """An episode's stretch of a video file, in seconds, and what the metadata says of the rest."""

    path: Path
    start: float = 0.0
    stop: float = math.inf
    next_start: float = math.inf  # of the episode that follows in the file
    starts: tuple[float, ...] = (0.0,)  # of all the file's episodes, rising
    last_stop: float = 0.0  # of its last one
    last_length: int = 0  # in rows


class Dataset(Metadata):
    """A data set on disk. Episodes are named by their `episode_index`."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._spans: dict[str, dict[tuple, list[tuple[float, int, float]]]] = {}

    def data_files(self, episode: int) -> tuple[Path, ...]:
        """The parquet files that hold the episode's rows."""
        return self._finder.find(episode, self.path_of(episode)).paths

    def rows(self, episode: int, columns: Sequence[str] = ()) -> pa.Table:
        """Read some columns of an episode, in order, after its `INDICES` as int64.

        An index that the data set does not store is counted as LeRobot counts it.
        """
        paths = self.data_files(episode)
        with reading(paths[0]):
            table = pa.concat_tables(
                read_rows(p, [*INDICES, *columns], episode if self.shares_files else None)
                for p in paths
            )
            if "frame_index" in table.column_names:
                table = table.take(np.argsort(numbers(table, "frame_index"), kind="stable"))
            frames = np.arange(len(table))
            counted = (self._first_index[episode] + frames, np.full_like(frames, episode), frames)
            indices = {
                name: numbers_or(table, name, own).astype(np.int64)
                for name, own in zip(INDICES, counted, strict=True)
            }
        if missing := [name for name in columns if name not in (*INDICES, *table.column_names)]:
            raise Ae2Error(f"{paths[0]} has no column {missing[0]!r}.")
        return pa.table(indices | {name: table[name] for name in columns if name not in INDICES})

    def row_times(self, episode: int) -> NDArray[np.float64]:
        """Each row's `timestamp`, or NaN. Videos can be read with no data files at all."""
        length = self.episodes[episode]["length"]
        if length < 1:
            raise Ae2Error(f"{self.root}: episode {episode} has no frames.")
        if not (self.root / "data").exists() and not self.path_of(episode).exists():
            return np.full(length, np.nan)
        times = self._finder.find(episode, self.path_of(episode)).times
        if len(times) != length:
            logger.warning(
                "%s: episode %d has %d rows, though meta/ says %d.",
                *(self.root, episode, len(times), length),
            )
        return times

    def video_part(self, episode: int, camera: str) -> VideoPart:
        """The video that holds the episode, and where in it."""
        if not self.shares_files:
            return VideoPart(self.path_of(episode, camera))
        place = self._place(episode, camera)
        if place is None:
            raise Ae2Error(
                f"{self.root}: episode {episode} has no video of {self.short_name(camera)}; "
                "meta/episodes names none, as when the recorder stopped before encoding it."
            )
        file, own = place
        if camera not in self._spans:
            by_file = defaultdict(list)
            for other_file, span in filter(None, (self._place(e, camera) for e in self.episodes)):
                by_file[other_file].append(span)
            self._spans[camera] = {key: sorted(spans) for key, spans in by_file.items()}
        spans = self._spans[camera][file]
        (start, _, stop), path = own, self.path_of(episode, camera)
        first = next(e for time, e, _ in spans if abs(time - start) < 0.5 / self.fps)
        if first != episode:
            raise Ae2Error(
                f"{path}: meta/episodes starts both episode {first} and {episode} at {start:.2f} s."
            )
        following = next((time for time, _, _ in spans if time >= start + 0.5 / self.fps), math.inf)
        starts, (_, last, last_stop) = tuple(span[0] for span in spans), spans[-1]
        ending = last_stop if last_stop < math.inf else 0.0, self.episodes[last]["length"]
        return VideoPart(path, start, stop, following, starts, *ending)

    def _place(self, episode: int, camera: str) -> tuple[tuple, tuple[float, int, float]] | None:
        """The file's numbers, and (start, episode, stop)."""
        chunk, file, start, stop = (
            self.number(episode, f"videos/{camera}", name)
            for name in ("chunk_index", "file_index", "from_timestamp", "to_timestamp")
        )
        if chunk is None or file is None or start is None:
            return None
        return (chunk, file), (start, episode, math.inf if stop is None else stop)

    @cached_property
    def _finder(self) -> RowFinder:
        lengths = {episode: row["length"] for episode, row in self.episodes.items()}
        return RowFinder(self.root, lengths, self.shares_files)

    @cached_property
    def _first_index(self) -> dict[int, int]:
        firsts = np.cumsum([0, *(row["length"] for row in self.episodes.values())])
        return dict(zip(self.episodes, firsts.tolist(), strict=False))


def episode_name(episode: int) -> str:
    """Name an episode as LeRobot's files do."""
    return f"episode_{episode:06d}"
