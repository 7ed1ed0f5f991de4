"""Copy a data set, with its phases as the subtask annotations of LeRobot 0.6 and later.

Every frame holds all of its episode's subtasks in the column `language_persistent`, each with the
timestamp of its first frame.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ae2_ros.atomic import naming_full_disk
from ae2_ros.errors import Ae2Error
from ae2_ros.imitation.findings import by_episode
from ae2_ros.recordings.lerobot.dataset import Dataset
from ae2_ros.recordings.lerobot.files import numbers, reading

PERSISTENT, EVENTS = "language_persistent", "language_events"
_OLDER_FORM = "subtask_index"  # which would contradict the new annotations
Rows = list[dict[str, Any]]


def check_copy(dataset: Dataset, copy: Path) -> None:
    """Refuse a copy that would replace something, or that LeRobot could not read."""
    if not dataset.shares_files:
        raise Ae2Error(
            f"--annotate needs LeRobot's format v3.0, and {dataset.root} is in an older one; "
            "convert it with LeRobot's convert_dataset_v21_to_v30.py."
        )
    if copy.is_file() or any(copy.glob("*")):
        raise Ae2Error(f"--annotate {copy}: it is not empty; name a new folder.")
    if copy.resolve().is_relative_to(dataset.root.resolve()):
        raise Ae2Error(f"--annotate {copy}: it lies inside the data set; name a folder outside.")


def write_copy(dataset: Dataset, copy: Path, labels: pa.Table) -> None:
    """Write the copy, whole or not at all. Annotations other than the episodes' subtasks stay."""
    subtasks = {episode: _subtasks(dataset, episode, rows) for episode, rows in by_episode(labels)}
    copy = copy.resolve()
    copy.parent.mkdir(parents=True, exist_ok=True)
    with naming_full_disk(copy), TemporaryDirectory(prefix=".ae2_", dir=copy.parent) as hidden:
        partial = Path(hidden, "copy")
        shutil.copytree(
            dataset.root,
            partial,
            copy_function=shutil.copyfile,
            ignore=shutil.ignore_patterns(".*"),
        )
        for path in sorted(dataset.root.glob("data/*/[!.]*.parquet")):
            _annotate(path, partial / path.relative_to(dataset.root), subtasks)
        info = json.loads((partial / "meta/info.json").read_bytes())
        info["features"].pop(_OLDER_FORM, None)
        for name in (PERSISTENT, EVENTS):
            info["features"][name] = {"dtype": "language", "shape": [1], "names": None}
        (partial / "meta/info.json").write_text(json.dumps(info, indent=4))
        partial.rename(copy)


def _subtasks(dataset: Dataset, episode: int, labels: pa.Table) -> Rows:
    phases = labels["phase"].to_pylist()
    times = numbers(dataset.rows(episode, ["timestamp"]), "timestamp").tolist()
    return [
        {"role": "assistant", "content": phase, "style": "subtask", "timestamp": time}
        | {"camera": None, "tool_calls": None}
        for phase, before, time in zip(phases, [None, *phases], times, strict=False)
        if phase != before
    ]


def _annotate(source: Path, target: Path, subtasks: Mapping[int, Rows]) -> None:
    """Rewrite one data file, with a row group for each episode as LeRobot's recorder gives."""
    with reading(source):
        table = pq.read_table(source, partitioning=None).replace_schema_metadata()
        episodes = numbers(table, "episode_index")
    firsts = np.flatnonzero(np.diff(episodes, prepend=np.nan))
    lengths = np.diff(firsts, append=len(table))
    spoken = []
    for first in firsts:
        rows = (table[PERSISTENT][first].as_py() or []) if PERSISTENT in table.column_names else []
        if new := subtasks.get(int(episodes[first])):
            rows = [*(row for row in rows if row["style"] != "subtask"), *new]
        spoken.append(sorted(rows, key=lambda row: row["timestamp"]))
    table = table.drop_columns([n for n in (PERSISTENT, _OLDER_FORM) if n in table.column_names])
    table = table.append_column(
        PERSISTENT, pa.array(spoken).take(np.repeat(np.arange(len(firsts)), lengths))
    )
    if EVENTS not in table.column_names:
        table = table.append_column(EVENTS, pa.array([[]] * len(table)))
    with pq.ParquetWriter(target, table.schema) as writer:
        for first, length in zip(firsts, lengths, strict=True):
            writer.write_table(table.slice(first, length))
