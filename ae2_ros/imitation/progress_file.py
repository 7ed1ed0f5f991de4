"""Write progress for every frame of many episodes, as LeRobot's RA-BC training reads it.

Each episode is stored when it is done, in a hidden folder beside the output. That lets a killed
run resume, and lets processes share the work without talking: the last to finish joins the parts.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ae2_ros.atomic import replacing
from ae2_ros.cache import digest
from ae2_ros.errors import Ae2Error
from ae2_ros.output_files import PROGRESS, writing
from ae2_ros.recordings import Recording
from ae2_ros.recordings.lerobot.dataset import episode_name
from ae2_ros.recordings.lerobot.episode import Episode
from ae2_ros.recordings.names import visible
from ae2_ros.recordings.recording import hash_files

FILE_NAME = "ae2_progress.parquet"
_KEY = b"ae2_inputs"


class ProgressFile:
    """The labels of some episodes by one model, finished or not."""

    def __init__(self, path: Path, model: Path, episodes: Mapping[int, Recording]) -> None:
        self.path = path
        self._episodes = sorted(episodes)
        self._key = _inputs_key(model, episodes).encode()
        self._parts = path.with_name(f".{path.name}.parts")

    def has(self, episode: int) -> bool:
        """Tell whether an earlier run, or another process, has labelled the episode."""
        # In this order, since parts are removed only after the whole file is in place.
        return self._part(episode).exists() or self._stored_key() == self._key

    def add(self, episode: int, labels: pa.Table) -> None:
        """Store one episode's rows."""
        with replacing(self._part(episode)) as partial:
            pq.write_table(labels, partial)

    def finish(self) -> pa.Table | None:
        """Join the parts and give the whole table, or None while others still have work."""
        try:
            table = pa.concat_tables(_read(self._part(episode)) for episode in self._episodes)
        except FileNotFoundError:
            return _read(self.path) if self._stored_key() == self._key else None
        if table["index"].null_count:
            table = table.set_column(0, "index", pa.array(np.arange(len(table))))
        if len(table["index"].unique()) < len(table):
            raise Ae2Error("Two frames of the data set have the same 'index'.")
        table = table.replace_schema_metadata({_KEY: self._key})
        with writing(self.path, PROGRESS) as partial:
            pq.write_table(table, partial)
        shutil.rmtree(self._parts, ignore_errors=True)
        return table

    def _part(self, episode: int) -> Path:
        return self._parts / self._key.decode() / f"{episode_name(episode)}.parquet"

    def _stored_key(self) -> bytes | None:
        try:
            return (pq.read_schema(self.path).metadata or {}).get(_KEY)
        except (OSError, pa.ArrowInvalid):
            return None


def _read(path: Path) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            return file.read()
    except pa.ArrowInvalid as error:
        raise Ae2Error(f"{path} is damaged; delete it and run again.") from error


def _inputs_key(model: Path, episodes: Mapping[int, Recording]) -> str:
    """Hash what the labels depend on: the model, this package's code, the frames and the rows."""
    files = [
        *filter(Path.is_file, visible(model)),
        *sorted(Path(__file__).parents[1].rglob("*.py")),
    ]
    for number, recording in episodes.items():
        if isinstance(recording, Episode):
            files += recording.dataset.data_files(number)
    frames = {number: recording.fingerprint() for number, recording in episodes.items()}
    return digest(hash_files(dict.fromkeys(files)), frames)
