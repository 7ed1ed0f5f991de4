"""What meta/ says of a LeRobot data set, v2.0, v2.1 or v3.0: its cameras, episodes and paths."""

import json
import logging
import math
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.lerobot.files import entry, first_existing, reading
from ae2_ros.recordings.lerobot.splits import read_splits
from ae2_ros.recordings.names import name_key
from ae2_ros.recordings.task import Split

VERSIONS = ("v2.0", "v2.1", "v3.0")
_SHARED = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_USUAL_PATHS = {  # by whether episodes share files; converters often state the other format's
    ("data_path", True): f"data/{_SHARED}.parquet",
    ("video_path", True): f"videos/{{video_key}}/{_SHARED}.mp4",
    ("data_path", False): "data/chunk-{chunk_index:03d}/episode_{episode_index:06d}.parquet",
    ("video_path", False): "videos/chunk-{chunk_index:03d}/{video_key}/"
    "episode_{episode_index:06d}.mp4",
}

logger = logging.getLogger(__name__)


class Metadata:
    """A data set's meta/ folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._info_path = root / "meta" / "info.json"
        if not self._info_path.is_file():
            raise Ae2Error(f"{root} is not a LeRobot data set: it has no meta/info.json.")
        with reading(self._info_path):
            self._info = json.loads(self._info_path.read_bytes())
            self.version = entry(self._info, "codebase_version", str.lower)
            if self.version not in VERSIONS:
                advice = "convert it with LeRobot" if self.version < "v2" else "update ae2_ros"
                raise Ae2Error(
                    f"{root} is in LeRobot's format {self.version}, "
                    f"not {', '.join(VERSIONS)}; {advice}."
                )
            self.fps = entry(self._info, "fps", float)
            if not 0 < self.fps < float("inf"):
                raise ValueError(f"fps is {self.fps:g}")
            self.features: dict[str, Any] = entry(self._info, "features", dict)
            self.cameras = [key for key, feature in self.features.items() if _is_camera(feature)]
        self._tables = sorted(root.glob("meta/episodes/*/[!.]*.parquet"))
        # A conversion that was left half done states one version and has the other's files.
        has_lines = (root / "meta" / "episodes.jsonl").exists()
        self.shares_files = bool(self._tables) and (self.version == "v3.0" or not has_lines)

    @cached_property
    def episodes(self) -> dict[int, dict[str, Any]]:
        """Each episode's row of metadata, in order."""
        rows = {}
        meta = self.root / "meta"
        if self.version == "v3.0" and not (self._tables or (meta / "episodes.jsonl").exists()):
            raise Ae2Error(f"{meta / 'episodes'} is missing or empty, as after a killed recorder.")
        for path in self._tables if self.shares_files else [meta / "episodes.jsonl"]:
            with reading(path):
                for row in _episode_rows(path):
                    length = entry(row, "length", int)
                    rows[entry(row, "episode_index", int)] = row | {"length": length}
        if not rows:
            raise Ae2Error(f"{meta} lists no episodes.")
        stated = self._info.get("total_episodes", len(rows))
        if stated != len(rows):
            logger.warning("%s lists %d episodes, but info.json says %s.", meta, len(rows), stated)
        elif not self.shares_files:
            files = sum(1 for _ in self.root.glob("data/*/episode_*.parquet"))
            if files > len(rows):
                logger.warning(
                    "%s lists only %d of the %d episodes in data/.", meta, len(rows), files
                )
        return dict(sorted(rows.items()))

    def camera(self, typed: str | None, flag: str = "--camera") -> str:
        """Give the feature that `typed` names, in full or by its end, or the only camera."""
        choices = ", ".join(map(self.short_name, self.cameras))
        if not self.cameras:
            raise Ae2Error(f"{self.root} has no cameras.")
        found = [key for key in self.cameras if key == typed] or [
            key
            for key in self.cameras
            if not typed or f".{name_key(key)}".endswith(f".{name_key(typed)}")
        ]
        if not found:
            raise Ae2Error(f"No camera {typed!r} in {self.root}. It has: {choices}.")
        if len(found) > 1:
            raise Ae2Error(f"{self.root} has several cameras; choose with {flag}: {choices}.")
        return found[0]

    def short_name(self, camera: str) -> str:
        """Give `wrist` for `observation.images.wrist`, unless another camera ends alike."""
        ends = [key.rpartition(".")[2] for key in self.cameras]
        end = camera.rpartition(".")[2]
        return end if ends.count(end) == 1 else camera

    @cached_property
    def splits(self) -> dict[int, Split]:
        """The split of each episode that info.json gives one."""
        episodes = self.episodes
        with reading(self._info_path):
            return read_splits(self._info.get("splits") or {}, episodes)

    def number(self, episode: int, group: str, name: str) -> float | None:
        """An entry of the episode's metadata, such as `data/file_index`; None if it is empty."""
        row = self.episodes[episode]
        with reading(self.root / "meta" / "episodes"):
            value = row.get(f"{group}/{name}", row.get(f"{group}_{name}"))
            return None if value is None or math.isnan(value) else float(value)

    def path_of(self, episode: int, camera: str | None = None) -> Path:
        """The file that is said to hold the episode's video of `camera`, or else its rows."""
        key, group = ("video_path", f"videos/{camera}") if camera else ("data_path", "data")
        with reading(self._info_path):
            chunk, file = episode // int(self._info.get("chunks_size") or 1000), episode
            if self.shares_files:
                chunk, file = (
                    int(self.number(episode, group, name) or 0)
                    for name in ("chunk_index", "file_index")
                )
            fields = {"episode_chunk": chunk, "chunk_index": chunk, "file_index": file}
            templates = filter(None, (self._info.get(key), _USUAL_PATHS[key, self.shares_files]))
            try:
                names = [
                    t.format(episode_index=episode, video_key=camera, **fields) for t in templates
                ]
            except KeyError as error:
                raise ValueError(f"its {key} has the unknown field {error}") from None
        return first_existing(self.root, names)


def _episode_rows(path: Path) -> list[dict[str, Any]]:
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    with pq.ParquetFile(path) as file:
        wanted = [name for name in file.schema_arrow.names if not name.startswith("stats/")]
        return file.read(wanted).to_pylist()


def _is_camera(feature: dict[str, Any]) -> bool:
    details = (feature.get("video_info") or {}) | (feature.get("info") or {})
    is_depth = details.get("is_depth_map") or details.get("video.is_depth_map")
    return feature["dtype"] in ("video", "image") and not is_depth
