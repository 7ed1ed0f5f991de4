"""The metadata of a LeRobot data set, v2.0, v2.1 or v3.0: its cameras, episodes and files."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.names import name_key
from ae2_ros.recordings.task import Split

VERSIONS = ("v2.0", "v2.1", "v3.0")
_HELD_OUT: dict[str, Split] = {"val": "val", "valid": "val", "validation": "val", "test": "test"}

logger = logging.getLogger(__name__)


class Dataset:
    """A data set on disk. Episodes are named by their `episode_index`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._info_path = root / "meta" / "info.json"
        if not self._info_path.is_file():
            raise Ae2Error(f"{root} is not a LeRobot data set: it has no meta/info.json.")
        with reading(self._info_path):
            self._info = json.loads(self._info_path.read_bytes())
            self.version = self._info["codebase_version"]
            if self.version not in VERSIONS:
                advice = "convert it with LeRobot" if self.version < "v2" else "update ae2_ros"
                raise Ae2Error(
                    f"{root} is in LeRobot's format {self.version}, "
                    f"not {', '.join(VERSIONS)}; {advice}."
                )
            self.fps = float(self._info["fps"])
            if not 0 < self.fps < float("inf"):
                raise ValueError(f"fps is {self.fps:g}")
            self.features: dict[str, Any] = self._info["features"]
            self.cameras = [key for key, feature in self.features.items() if _is_camera(feature)]

    @cached_property
    def episodes(self) -> dict[int, dict[str, Any]]:
        """Each episode's row of metadata, in order."""
        rows = {}
        meta = self.root / "meta"
        if self.version == "v3.0":
            paths = sorted(meta.glob("episodes/*/[!.]*.parquet"))
        else:
            paths = [meta / "episodes.jsonl"]
        for path in paths:
            with reading(path):
                for row in _episode_rows(path):
                    rows[int(row["episode_index"])] = row | {"length": int(row["length"])}
        if not rows:
            raise Ae2Error(f"{meta} lists no episodes.")
        stated = self._info.get("total_episodes", len(rows))
        if stated != len(rows):
            logger.warning("%s lists %d episodes, but info.json says %s.", meta, len(rows), stated)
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

    def split(self, episode: int) -> Split:
        """Train, unless info.json's `splits` holds the episode out, as in `"test": "40:50"`."""
        with reading(self._info_path):
            for name, span in (self._info.get("splits") or {}).items():
                if name in _HELD_OUT:
                    first, stop = span.split(":")
                    if int(first or 0) <= episode < int(stop or episode + 1):
                        return _HELD_OUT[name]
        return "train"

    def data_path(self, episode: int) -> Path:
        """The parquet file that holds the episode's rows."""
        return self._path("data_path", episode, "data")

    def video_part(self, episode: int, camera: str) -> tuple[Path, float]:
        """The video that holds the episode, and the time at which it starts there."""
        path = self._path("video_path", episode, f"videos/{camera}", video_key=camera)
        with reading(self.root / "meta" / "episodes"):
            row = self.episodes[episode]
            return path, float(
                row[f"videos/{camera}/from_timestamp"] if self.version == "v3.0" else 0
            )

    def _path(self, template: str, episode: int, group: str, **fields: object) -> Path:
        row = self.episodes[episode]
        with reading(self.root / "meta"):
            if self.version == "v3.0":
                for part in ("chunk_index", "file_index"):
                    key = f"{group}_{part}" if f"{group}_{part}" in row else f"{group}/{part}"
                    fields[part] = int(row[key])
            else:
                fields["episode_chunk"] = episode // int(self._info["chunks_size"])
            return self.root / self._info[template].format(episode_index=episode, **fields)


def episode_name(episode: int) -> str:
    """Name an episode as LeRobot's files do."""
    return f"episode_{episode:06d}"


def read_rows(path: Path, episode: int, length: int, columns: Sequence[str]) -> pa.Table:
    """Read some columns of one episode's `length` rows, in order, with `frame_index`."""
    with reading(path):
        table = pq.read_table(
            path,
            columns=["frame_index", *columns],
            filters=[("episode_index", "==", episode)],
            partitioning=None,
        )
    if len(table) != length:
        raise Ae2Error(f"{path} has {len(table)} rows of episode {episode}, which lasts {length}.")
    return table.sort_by("frame_index")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name `path` if what is read from it is missing or malformed."""
    try:
        yield
    except FileNotFoundError as error:
        raise Ae2Error(f"{path} is missing from the data set.") from error
    except KeyError as error:
        raise Ae2Error(f"{path} lacks the entry {error}.") from error
    except (OSError, ValueError, TypeError, AttributeError, ArithmeticError, IndexError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise Ae2Error(f"{path} cannot be read: {cause}.") from error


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
