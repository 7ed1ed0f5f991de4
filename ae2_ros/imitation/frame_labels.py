"""Label every frame of one recording, with hindsight."""

from collections import deque
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ae2_ros.cache import cached, digest
from ae2_ros.encoder import Embedded, Encoder
from ae2_ros.encoder.frames import nearest_frames
from ae2_ros.imitation.credit import credited
from ae2_ros.imitation.recovery import recovered
from ae2_ros.recordings import Recording
from ae2_ros.recordings.lerobot.episode import Episode
from ae2_ros.task import Model
from ae2_ros.task.following.smoothing import smooth
from ae2_ros.tracker import Tracker

RATE = 5.0  # frames a second that are embedded; the others get their labels from these
SCHEMA = pa.schema(
    [
        ("index", pa.int64()),
        ("episode_index", pa.int64()),
        ("frame_index", pa.int64()),
        ("progress_sparse", pa.float32()),
        ("phase", pa.string()),
        ("lost", pa.bool_()),
        ("time", pa.float64()),
        ("fault", pa.string()),
        ("succeeded", pa.bool_()),
    ]
)


def label_frames(recording: Recording, number: int, tracker: Tracker) -> pa.Table:
    """Give a row of `SCHEMA` for each frame. `index` is null outside a data set.

    `fault` is set on one frame at most: where the first fault that was never cleared began, or
    else the first that was.
    """
    embedded, stamps = _embed(recording, tracker.encoder)
    model, own = tracker.model, _place_among_examples(recording, tracker.model)
    smoothed = recovered(smooth(model, embedded, own), embedded, model, own)
    nearest = nearest_frames(embedded.stamps, stamps)
    faults = np.full(len(stamps), "", object)
    if smoothed.faults:
        fault, at, _ = min(smoothed.faults, key=lambda found: (found[2], found[1]))
        faults[np.abs(stamps - at).argmin()] = fault
    if isinstance(recording, Episode):
        indices = recording.dataset.rows(number).columns
    else:
        indices = [pa.nulls(len(stamps)), np.full(len(stamps), number), np.arange(len(stamps))]
    progress = credited(smoothed, embedded.stamps, model)
    labels = [
        np.interp(stamps, embedded.stamps, progress).astype(np.float32),
        np.array(model.graph.phases, object)[smoothed.step[nearest]],
        smoothed.lost[nearest],
        stamps,
        faults,
        np.full(len(stamps), smoothed.done),
    ]
    return pa.table([*indices, *labels], schema=SCHEMA)


def _place_among_examples(recording: Recording, model: Model) -> int:
    """Which of the model's good runs this is, or -1. A run must not be compared with itself."""
    known = [model.references[index].fingerprint for index in model.check.good_runs]
    return known.index(own) if (own := recording.fingerprint()) in known else -1


def _embed(recording: Recording, encoder: Encoder) -> tuple[Embedded, NDArray[np.float64]]:
    """Give the vectors of some frames and the stamps of all. A second call decodes nothing."""
    key = digest(recording.fingerprint(), RATE)
    stamps: list[float] = []
    embedded = encoder.embed_once(key, lambda: recording.frames(RATE, stamps))

    def keep_stamps(folder: Path) -> None:
        if not stamps:  # the vectors were in the cache
            deque(recording.frames(RATE, stamps), maxlen=0)
        np.save(folder / "stamps.npy", stamps)

    return embedded, np.load(cached("stamps", key, keep_stamps) / "stamps.npy")
