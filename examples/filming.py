"""Film simulated runs, and write them as a task folder."""

import csv
import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from simulator import FINGERS, FRAME_RATE, Simulator

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Boxes, write_boxes

SHORTEST_PHASE = 5  # frames; a shorter one is the state flickering across a threshold


class TaskFolder:
    """Collects clips with their labels and boxes; `finish` writes the label and box files."""

    def __init__(self, root: Path, simulator: Simulator, object_bodies: tuple[str, ...]) -> None:
        if root.is_file() or any(root.glob("*")):
            raise Ae2Error(f"{root} is not empty; name a new folder.")
        self._root = root
        self._simulator = simulator
        self._slots = {0: FINGERS, 2: object_bodies}
        self._rows: list[tuple[str, str, float]] = []
        self._boxes: dict[str, Boxes] = {}
        self._episodes: dict[str, int] = {}  # of the clips that share a run

    def film(self, run: Iterable[str], names: Mapping[str, str]) -> None:
        """Film a run, which yields each frame's phase, as one clip for each view in `names`."""
        if len(names) > 1:
            self._episodes |= dict.fromkeys(names.values(), len(set(self._episodes.values())))
        phases = []
        pictures: dict[str, list] = {view: [] for view in names}
        corners: dict[str, list] = {view: [] for view in names}
        for phase in run:
            phases.append(phase)
            for view in names:
                pictures[view].append(self._simulator.picture(view))
                corners[view].append(np.zeros((4, 4)))
                for slot, bodies in self._slots.items():
                    corners[view][-1][slot] = self._simulator.box(view, bodies)
        for view, name in names.items():
            _write_video(self._root / name, pictures[view])
            self._rows += [(name, phase, start) for phase, start in _starts(phases)]
            boxes = np.round(corners[view], 3)
            in_frame = (boxes[..., 2:] > boxes[..., :2]).all(axis=-1)
            stamps = np.arange(len(phases)) / FRAME_RATE
            self._boxes[name] = Boxes(stamps, boxes * in_frame[..., None], in_frame.astype(float))
            print(f"{name}: {len(phases) / FRAME_RATE:.1f} s", flush=True)

    def finish(self) -> None:
        """labels.csv leaves out the ego training clips, as a user would; labels_all.csv has all."""
        unlabelled_ego = [row for row in self._rows if not row[0].startswith("train/ego/")]
        self._write_table("labels.csv", ("video", "phase", "start"), unlabelled_ego)
        self._write_table("labels_all.csv", ("video", "phase", "start"), self._rows)
        if self._episodes:
            self._write_table("episodes.csv", ("video", "episode"), self._episodes.items())
        write_boxes(self._root / "boxes.npz", self._boxes)

    def _write_table(self, name: str, header: tuple[str, ...], rows: Iterable[tuple]) -> None:
        with (self._root / name).open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([header, *rows])


def _starts(phases: list[str]) -> Iterator[tuple[str, float]]:
    frame, latest = 0, None
    for phase, group in itertools.groupby(phases):
        length = len(list(group))
        if phase != latest and (length >= SHORTEST_PHASE or latest is None):
            yield phase, frame / FRAME_RATE
            latest = phase
        frame += length


def _write_video(path: Path, pictures: list[NDArray[np.uint8]]) -> None:
    """Compress hard: the sample's clips live in the repository."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FRAME_RATE, {"crf": "27", "preset": "slow"})
        stream.height, stream.width = pictures[0].shape[:2]
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode(None))
