"""One camera of one LeRobot episode."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.lerobot.dataset import Dataset, episode_name, read_rows, reading
from ae2_ros.recordings.names import some
from ae2_ros.recordings.recording import Recording, Stored, check_length, hash_files
from ae2_ros.recordings.sources.image_folder import picture_rgb
from ae2_ros.recordings.sources.video import decode_video


@dataclass(frozen=True)
class Episode(Recording):
    """What the data set's metadata says of an episode, however its pictures are stored."""

    name: str
    index: int
    length: int  # frames
    fps: float

    @property
    def episode(self) -> str:
        return episode_name(self.index)


@dataclass(frozen=True)
class VideoEpisode(Episode):
    """A stretch of a video that other episodes may share."""

    path: Path
    start: float  # seconds into the file

    def stored(self) -> Iterator[Stored]:
        count = 0
        stop = self.start + (self.length - 0.5) / self.fps
        with closing(decode_video(self.path, self.start - 0.5 / self.fps)) as decoded:
            for rgb, stamp in islice(decoded, self.length):
                if stamp > stop:  # this frame is the next episode's
                    break
                yield Stored(rgb, count / self.fps)
                count += 1
        if count < self.length:
            raise Ae2Error(f"{self.path} has {count} of the {self.length} frames of {self.name}.")

    def fingerprint(self) -> str:
        return hash_files([self.path], self.start, self.length, self.fps)


@dataclass(frozen=True)
class ImageEpisode(Episode):
    """Pictures that are stored in the data set's parquet files."""

    root: Path
    path: Path
    camera: str

    def stored(self) -> Iterator[Stored]:
        cells = read_rows(self.path, self.index, self.length, [self.camera])[self.camera]
        for index, cell in enumerate(cells):
            stored = cell.as_py() or b""
            if isinstance(stored, dict):  # the `datasets` library's Image: bytes, or else a path
                with reading(self.root / (stored.get("path") or "")):
                    stored = stored["bytes"] or (self.root / stored["path"]).read_bytes()
            source = f"{self.path}, frame {index} of {self.name}"
            yield Stored(partial(picture_rgb, stored, source), index / self.fps)

    def fingerprint(self) -> str:
        return hash_files([self.path], self.camera, self.index, self.fps)


def open_episode(dataset: Dataset, camera: str, episode: int) -> Recording:
    """Open an episode as seen by `camera`, a feature that `Dataset.camera` gave."""
    if episode not in dataset.episodes:
        choices = some(map(str, dataset.episodes))
        raise Ae2Error(f"No episode {episode} in {dataset.root}. It has: {choices}.")
    name = f"{dataset.short_name(camera)}/{episode_name(episode)}"
    length = dataset.episodes[episode]["length"]
    if length < 1:
        raise Ae2Error(f"{dataset.root}: episode {episode} has no frames.")
    check_length(length / dataset.fps, f"{dataset.root}: episode {episode}")
    if dataset.features[camera]["dtype"] == "video":
        part = dataset.video_part(episode, camera)
        return VideoEpisode(name, episode, length, dataset.fps, *part)
    path = dataset.data_path(episode)
    return ImageEpisode(name, episode, length, dataset.fps, dataset.root, path, camera)
