"""Film runs, and write them as a task folder."""

import csv
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import av
import numpy as np

from .camera import HEIGHT, WIDTH, Camera
from .run import Mishap, Run

LABELS = ("video", "phase", "start")
HEADERS = {
    "labels.csv": LABELS,
    "labels_all.csv": LABELS,
    "outcomes.csv": ("video", "outcome", "fault", "at"),
    "episodes.csv": ("video", "episode"),
}


class TaskFolder:
    """Collects clips; `finish` writes the tables. Only labels_all.csv labels the training runs."""

    def __init__(self, root: Path, task: Callable[[Run], None], camera: Camera, seed: int) -> None:
        self._root, self._task, self._camera = root, task, camera
        self._rng = np.random.default_rng(seed)
        self._rows: dict[str, list[tuple]] = {table: [] for table in HEADERS}
        self._count = 0

    def film(self, *folders: str, person: bool = False, mishap: Mishap | None = None) -> None:
        """Film one run into each of `folders`: from the tripod for `exo`, else from the wrist."""
        names = [f"{folder}/clip_{self._count:02}.mp4" for folder in folders]
        run = self._record(names, person, mishap)
        for name in names:
            if mishap:
                outcome = "succeeded" if mishap is Mishap.RETRIES else "failed"
                self._rows["outcomes.csv"].append((name, outcome, mishap.value, run.mishap_at))
            else:
                labels = [(name, *mark) for mark in run.marks]
                self._rows["labels_all.csv"] += labels
                if person or name.startswith("test/"):
                    self._rows["labels.csv"] += labels
            if len(names) > 1:
                self._rows["episodes.csv"].append((name, f"run {self._count}"))
            print(f"{name}: {run.seconds:.0f} s", flush=True)
        self._count += 1

    def finish(self) -> None:
        for table, rows in self._rows.items():
            if rows:
                with (self._root / table).open("w", newline="") as file:
                    csv.writer(file, lineterminator="\n").writerows([HEADERS[table], *rows])

    def _record(self, names: list[str], person: bool, mishap: Mishap | None) -> Run:
        streams: dict[str, av.VideoStream] = {}

        def film(run: Run) -> None:
            for name, stream in streams.items():
                picture = self._camera.picture(run, outside="/exo/" in name)
                stream.container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))

        run = Run(self._rng, film, self._count, person, mishap)
        with ExitStack() as files:
            for name in names:
                (self._root / name).parent.mkdir(parents=True, exist_ok=True)
                streams[name] = files.enter_context(av.open(self._root / name, "w")).add_stream(
                    "libx264",
                    run.rate,
                    {"crf": "29", "preset": "veryfast"},
                    width=WIDTH,
                    height=HEIGHT,
                )
            self._task(run)
            for stream in streams.values():
                stream.container.mux(stream.encode())
        return run
