"""A LeRobot data set's subtask annotations, in each of the three forms that LeRobot writes."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pyarrow.parquet as pq

from ae2_ros.recordings.lerobot.dataset import Dataset
from ae2_ros.recordings.lerobot.files import reading

Start = tuple[str | None, float]  # a subtask, or None for the end, and the row at which it starts
Annotated = Iterator[tuple[int, list[Start]]]


def subtask_starts(dataset: Dataset, episodes: Sequence[int]) -> dict[int, list[Start]]:
    """Give those of `episodes` that are annotated, from the first form that the data set has."""
    for form in (_sarm_columns, _subtask_indices, _language_rows):
        with reading(dataset.root):
            found = {
                episode: _lasting(starts)
                for episode, starts in form(dataset, episodes)
                if any(name for name, _ in starts)
            }
        if found:
            return found
    return {}


def _lasting(starts: list[Start]) -> list[Start]:
    """Drop subtasks that take no time: LeRobot's annotator works in whole seconds."""
    return [(name, start) for start, name in {start: name for name, start in starts}.items()]


def _sarm_columns(dataset: Dataset, episodes: Sequence[int]) -> Annotated:
    """Lists of names and frames in each episode's metadata, from SARM's annotation script."""
    for prefix in ("sparse_subtask", "subtask", "dense_subtask"):
        rows = {e: row for e, row in dataset.episodes.items() if row.get(f"{prefix}_names")}
        # Beside dense annotations, the script writes one sparse stage that spans the episode.
        if any(len(row[f"{prefix}_names"]) > 1 for row in rows.values()):
            for episode in filter(rows.__contains__, episodes):
                row = rows[episode]
                frames = [*row[f"{prefix}_start_frames"], row[f"{prefix}_end_frames"][-1] + 1]
                names = [*row[f"{prefix}_names"], None]
                pairs = zip(names, frames, strict=True)
                yield episode, [(n, f) for n, f in pairs if f < row["length"]]
            return


def _subtask_indices(dataset: Dataset, episodes: Sequence[int]) -> Annotated:
    """A `subtask_index` on every frame, into the rows of meta/subtasks.parquet."""
    path = dataset.root / "meta" / "subtasks.parquet"
    if "subtask_index" not in dataset.features or not path.exists():
        return
    with reading(path):
        table = pq.read_table(path, partitioning=None)
        pandas = json.loads((table.schema.metadata or {}).get(b"pandas", "{}"))
        column = "subtask" if "subtask" in table.column_names else pandas["index_columns"][0]
        names = dict(enumerate(table[column].to_pylist()))
    for episode in episodes:
        cells = dataset.rows(episode, ["subtask_index"])["subtask_index"].to_pylist()
        named = [names.get(cell[0] if isinstance(cell, list) else cell) for cell in cells]
        known = [(name, frame) for frame, name in enumerate(named) if name is not None]
        starts: list[Start] = [(name, next(run)[1]) for name, run in groupby(known, lambda k: k[0])]
        if known and named[-1] is None:
            starts.append((None, known[-1][1] + 1))
        yield episode, starts


def _language_rows(dataset: Dataset, episodes: Sequence[int]) -> Annotated:
    """Rows of style `subtask` in `language_persistent`, which every frame repeats."""
    column = "language_persistent"
    if column not in dataset.features:
        return
    for episode in episodes:
        spoken = dataset.rows(episode, [column])[column][0].as_py() or []
        subtasks = [row for row in spoken if row["style"] == "subtask"]
        times = dataset.row_times(episode)
        rows = np.arange(len(times))
        times = times if (np.diff(times) > 0).all() else rows / dataset.fps
        yield episode, [(s["content"], np.interp(s["timestamp"], times, rows)) for s in subtasks]
