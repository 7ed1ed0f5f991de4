"""Record the table: a LeRobot data set of mixed quality, and demonstrations from outside."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from camera import SIZE
from numpy.typing import NDArray
from table import Table
from teleoperation import Operator

from ae2_ros.drawing.video_writer import VideoWriter

EPISODES, PRACTISED = 80, 16  # the first episodes are the practised operator's
DEMONSTRATIONS = 6
RUNS_TO_A_SEED = 100
FPS = 10
WRIST = "observation.images.wrist"
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"


@dataclass(frozen=True)
class Episode:
    """What the simulator knows of a run, with a row for each frame."""

    states: NDArray[np.float32]
    actions: NDArray[np.float32]
    progress: NDArray[np.float64]
    phases: tuple[str, ...]
    mistakes: set[str]
    succeeded: bool

    @property
    def moves(self) -> NDArray[np.bool_]:
        """Whether anything changes between each frame and the next."""
        return np.diff(self.states, axis=0, append=self.states[-1:]).any(1)


def perform(
    seed: int, practised: bool, video: Path | None = None, view: Callable = Table.render
) -> Episode:
    """Have an operator do the task once. The same seed gives the same run, filmed or not."""
    table = Table(FPS)
    table.reset(seed=seed)
    operator, rows = Operator(table, np.random.default_rng([seed, 1]), practised), []
    with VideoWriter(video) if video else nullcontext() as writer:
        for frame, action in enumerate(operator.actions()):
            if writer:
                writer.write(view(table), frame / FPS)
            rows.append((table.state, action.astype(np.float32), table.progress, operator.phase))
            table.step(action)
    *arrays, phases = zip(*rows, strict=True)
    return Episode(*map(np.array, arrays), phases, operator.mistakes, table.succeeded)


def episode(seed: int, number: int, video: Path | None = None) -> Episode:
    """One episode of the data set that has this `seed`."""
    return perform(RUNS_TO_A_SEED * seed + number, number < PRACTISED, video)


def write_demonstrations(folder: Path, seed: int) -> None:
    """Film other runs than the data set's, each from another tripod, and label the first."""
    rng, lines = np.random.default_rng(seed), ["video,phase,start"]
    for number in range(DEMONSTRATIONS):
        tripod, name = rng.uniform((-0.2, 0.45, 0.3), (0.2, 0.6, 0.45)), f"demo_{number}.mp4"
        view = partial(Table.render_from, tripod=tripod)
        phases = perform(
            RUNS_TO_A_SEED * seed + EPISODES + number, True, folder / name, view
        ).phases
        if number == 0:
            lines += [f"{name},{phase},{phases.index(phase) / FPS}" for phase, _ in groupby(phases)]
    (folder / "labels.csv").write_text("\n".join([*lines, ""]))


def write_dataset(root: Path, seed: int) -> None:
    """Write the episodes in LeRobot's format v3.0, with a video for each."""
    tables, rows, first = [], [], 0
    for number in range(EPISODES):
        place = {"chunk_index": 0, "file_index": number}
        run = episode(seed, number, root / VIDEO_PATH.format(video_key=WRIST, **place))
        length = len(run.states)
        frames = np.arange(length)
        columns = {
            "observation.state": list(run.states),
            "action": list(run.actions),
            "timestamp": (frames / FPS).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full(length, number),
            "index": first + frames,
            "task_index": np.zeros(length, np.int64),
        }
        tables.append(pa.table(columns))
        video = place | {"from_timestamp": 0.0, "to_timestamp": length / FPS}
        rows.append(
            {"episode_index": number, "length": length, "data/chunk_index": 0, "data/file_index": 0}
            | {"dataset_from_index": first, "dataset_to_index": first + length}
            | {f"videos/{WRIST}/{name}": value for name, value in video.items()}
        )
        first += length
    features = {
        name: {"dtype": values[0].dtype.name, "shape": [values[0].size], "names": None}
        for name, values in columns.items()
    }
    features[WRIST] = {"dtype": "video", "shape": [SIZE, SIZE, 3], "names": ["h", "w", "channels"]}
    for path, table in {
        DATA_PATH.format(chunk_index=0, file_index=0): pa.concat_tables(tables),
        "meta/episodes/chunk-000/file-000.parquet": pa.Table.from_pylist(rows),
        "meta/tasks.parquet": _tasks("Put the block on the blue tray."),
    }.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, root / path)
    info = {"codebase_version": "v3.0", "fps": FPS, "features": features, "total_tasks": 1}
    info |= {"total_episodes": EPISODES, "total_frames": first}
    info |= {"data_path": DATA_PATH, "video_path": VIDEO_PATH}
    (root / "meta/info.json").write_text(json.dumps(info, indent=2))


def _tasks(task: str) -> pa.Table:
    """LeRobot reads this table with pandas, and expects the words as its index."""
    column = {"name": "task", "pandas_type": "unicode", "numpy_type": "object", "metadata": None}
    pandas = json.dumps({"index_columns": ["task"], "columns": [column]})
    return pa.table({"task_index": [0], "task": [task]}, metadata={"pandas": pandas})
