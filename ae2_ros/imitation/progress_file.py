"""Write progress for every frame of a LeRobot data set, as its RA-BC training reads it.

Each episode is stored when it is done, in a hidden folder beside the output. That lets a killed
run resume, and lets processes share the work without talking: the last to finish joins the parts.
"""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ae2_ros import task
from ae2_ros.atomic import replacing
from ae2_ros.errors import Ae2Error
from ae2_ros.output_files import PROGRESS, check_output, writing
from ae2_ros.recordings import choose
from ae2_ros.recordings.lerobot.dataset import Dataset, episode_name
from ae2_ros.recordings.lerobot.episode import open_episode
from ae2_ros.recordings.recording import hash_files
from ae2_ros.task.model_folder import FILES
from ae2_ros.tracker import Tracker

FILE_NAME = "ae2_progress.parquet"
SCHEMA = pa.schema(
    [
        ("index", pa.int64()),
        ("episode_index", pa.int64()),
        ("frame_index", pa.int64()),
        ("progress_sparse", pa.float32()),
        ("phase", pa.string()),
        ("lost", pa.bool_()),
    ]
)
_KEY = b"ae2_inputs"


class ProgressFile:
    """The labels of one camera of one data set by one model, finished or not."""

    def __init__(self, path: Path, model: Path, dataset: Dataset, camera: str) -> None:
        self.path = path
        self._dataset, self._camera = dataset, camera
        self._key = _inputs_key(model, dataset, camera)
        self._parts = path.with_name(f".{path.name}.parts")
        check_output(path, PROGRESS)

    def has(self, episode: int) -> bool:
        """Tell whether an earlier run, or another process, has labelled the episode."""
        # In this order, since parts are removed only after the whole file is in place.
        return self._part(episode).exists() or self._stored_key() == self._key

    def add(self, episode: int, tracker: Tracker) -> None:
        """Label one episode, with hindsight, and store it."""
        rows = self._dataset.rows(episode)
        frames = open_episode(self._dataset, self._camera, episode).frames()
        smoothed = tracker.smooth(tracker.encoder.embed(frames))
        phases = np.array(tracker.model.graph.phases, object)[smoothed.step]
        columns = [*rows.columns, smoothed.progress.astype(np.float32), phases, smoothed.lost]
        with replacing(self._part(episode)) as partial:
            pq.write_table(pa.table(columns, schema=SCHEMA), partial)

    def finish(self) -> pa.Table | None:
        """Join the parts and give the whole table, or None while others still have work."""
        parts = [self._part(episode) for episode in self._dataset.episodes]
        try:
            table = pa.concat_tables(map(_read, parts)).sort_by("index")
        except FileNotFoundError:
            return _read(self.path) if self._stored_key() == self._key else None
        if (np.diff(table["index"].to_numpy()) == 0).any():
            raise Ae2Error(f"{self._dataset.root}: two frames have the same 'index'.")
        with writing(self.path, PROGRESS) as partial:
            pq.write_table(table.replace_schema_metadata({_KEY: self._key}), partial)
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
    except pa.ArrowInvalid as error:  # a power cut can empty a file that was just renamed
        raise Ae2Error(f"{path} is damaged; delete it and run again.") from error


def _inputs_key(model: Path, dataset: Dataset, camera: str) -> bytes:
    """Hash what the labels depend on. Sizes and dates stand in for a data set's many gigabytes."""
    code = sorted(Path(task.__file__).parent.glob("*.py"))
    choose([open_episode(dataset, camera, episode) for episode in dataset.episodes])
    digest = hashlib.sha256(hash_files([*(model / name for name in FILES), *code]).encode())
    for episode in dataset.episodes:
        recording = open_episode(dataset, camera, episode)
        for path in (*dataset.data_files(episode), *recording.files):
            status = path.stat()
            facts = (camera, episode, recording.stamps.tobytes())
            digest.update(repr((facts, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:32].encode()
