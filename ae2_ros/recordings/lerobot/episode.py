"""One camera of one LeRobot episode."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.lerobot.dataset import Dataset, episode_name
from ae2_ros.recordings.lerobot.files import reading
from ae2_ros.recordings.lerobot.matching import Times, match_rows, own_frames
from ae2_ros.recordings.names import some
from ae2_ros.recordings.recording import Recording, Stored, check_length, hash_files, kept_at
from ae2_ros.recordings.sources.pictures import picture_rgb
from ae2_ros.recordings.sources.video import decode_at
from ae2_ros.recordings.sources.video_file import list_packets


@dataclass(frozen=True)
class Episode(Recording):
    """It has one frame for each of its rows. Nothing is read until it is needed."""

    name: str
    index: int
    dataset: Dataset
    camera: str

    @property
    def episode(self) -> str:
        return episode_name(self.index)

    @property
    @abstractmethod
    def stamps(self) -> Times:
        """Each row's stamp, as `frames` gives it."""

    @property
    @abstractmethod
    def files(self) -> tuple[Path, ...]:
        """Those that hold its pictures."""

    def check(self) -> None:
        check_length(self.stamps[-1], f"{self.dataset.root}: episode {self.index}")

    def fingerprint(self) -> str:
        return hash_files(self.files, *self._choice(), self.stamps.tobytes())

    @abstractmethod
    def _choice(self) -> tuple[object, ...]:
        """What picks its pictures from `files`."""


class VideoEpisode(Episode):
    """A stretch of a video that other episodes may share."""

    @property
    def stamps(self) -> Times:
        return self._matched[1]

    @property
    def video_times(self) -> Times:
        """The time of each row's frame in the video file."""
        return self._matched[0]

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.dataset.video_part(self.index, self.camera).path,)

    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        kept = kept_at(self.stamps, rate)
        pictures = decode_at(self.files[0], self.video_times[kept])
        for is_kept, stamp in zip(kept, self.stamps.tolist(), strict=True):
            yield Stored(next(pictures) if is_kept else lambda: None, stamp)

    def _choice(self) -> tuple[object, ...]:
        return (self.video_times.tobytes(),)

    @cached_property
    def _matched(self) -> tuple[Times, Times]:
        part, fps = self.dataset.video_part(self.index, self.camera), self.dataset.fps
        if not part.path.is_file():
            raise Ae2Error(f"Episode {self.index} has no video: {part.path} is missing.")
        rows = self.dataset.row_times(self.index)
        subject = f"{part.path}: episode {self.index}"
        frames, start = own_frames(list_packets(part.path), part, len(rows), fps, subject)
        return match_rows(frames, start, rows, fps, subject)


class ImageEpisode(Episode):
    """Pictures that are stored in the data set's parquet files."""

    @cached_property
    def stamps(self) -> Times:
        count = len(self.dataset.row_times(self.index)) if self.files else 0
        return np.arange(count) / self.dataset.fps

    @property
    def files(self) -> tuple[Path, ...]:
        return self.dataset.data_files(self.index)

    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        cells = self.dataset.rows(self.index, [self.camera])[self.camera]
        for row, stamp in enumerate(self.stamps.tolist()):
            yield Stored(partial(self._picture, cells[row].as_py(), row), stamp)

    def _choice(self) -> tuple[object, ...]:
        return self.camera, self.index

    def _picture(self, cell: dict | bytes | None, row: int) -> NDArray[np.uint8]:
        if isinstance(cell, dict):  # the `datasets` library's Image: bytes, or else a path
            path = self.dataset.root / (cell.get("path") or "")
            with reading(path):
                cell = cell.get("bytes") or (path.read_bytes() if cell.get("path") else None)
        source = f"{self.files[0]}, frame {row} of {self.name}"
        if not isinstance(cell, bytes):
            raise Ae2Error(f"{source}: the row holds no picture.")
        return picture_rgb(cell, source)


def open_episode(dataset: Dataset, camera: str, episode: int) -> Episode:
    """Give an episode as seen by `camera`, a feature that `Dataset.camera` gave."""
    if episode not in dataset.episodes:
        choices = some(map(str, dataset.episodes))
        raise Ae2Error(f"No episode {episode} in {dataset.root}. It has: {choices}.")
    kind = VideoEpisode if dataset.features[camera]["dtype"] == "video" else ImageEpisode
    return kind(f"{dataset.short_name(camera)}/{episode_name(episode)}", episode, dataset, camera)
