"""Tell from a path which recordings lie there."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.output_files import SIDE_BY_SIDE
from ae2_ros.recordings.names import child, name_key, some, visible
from ae2_ros.recordings.recording import Recording, Unreadable
from ae2_ros.recordings.sources.bags import files as bags
from ae2_ros.recordings.sources.image_folder import image_folder, is_numbered_image
from ae2_ros.recordings.sources.video import VIDEO_SUFFIXES, Video
from ae2_ros.recordings.task import VIEWS

# What lies beside recordings, and is passed over without a warning.
_NOTES = (
    *("", ".txt", ".md", ".csv", ".json", ".jsonl", ".yaml", ".yml", ".xml", ".ini", ".log"),
    *(".srt", ".thm", ".lrv", ".aae", ".db", ".db3-wal", ".db3-shm", ".pickle", ".parquet"),
    *(".jpg", ".jpeg", ".png", ".pdf", ".html", ".py", ".sh"),
)
_STILLS = 4  # numbered images beside a video that are taken for snapshots

logger = logging.getLogger(__name__)


def open_recording(path: Path, camera: str | None = None, episode: int | None = None) -> Recording:
    """Open one video, folder of images, bag or LeRobot episode."""
    found = find_recordings(path, camera) if episode is None else _episodes(path, camera, episode)
    if len(found) > 1 and is_lerobot(path):
        raise Ae2Error(f"{path} has {len(found)} episodes; choose one with --episode.")
    if len(found) > 1:
        raise Ae2Error(f"{path} holds several recordings; name one: {some(r.name for r in found)}.")
    found[0].check()
    return found[0]


def find_recordings(path: Path, camera: str | None = None) -> list[Recording]:
    """List the recording at `path`, or all those in a folder or data set."""
    if not path.exists():
        raise Ae2Error(f"{path} does not exist.")
    if is_lerobot(path):
        return _episodes(path, camera)
    if path.is_dir() and any(child(path, split) for split in ("val", "test")):
        raise Ae2Error(f"{path} holds val or test clips too; name a folder such as train/exo.")
    found = recordings_at(path, path.resolve().name if path.is_dir() else path.name, camera)
    if bags.is_bag_file(path) and (path.parent / bags.METADATA).is_file():
        parts = [one for one in visible(path.parent) if bags.is_bag_file(one)]
        if len(parts) > 1:
            logger.warning("%s is one of %d parts; name its folder for all.", path, len(parts))
    if not found and path.is_dir():
        raise Ae2Error(f"{path} holds no videos, bags or numbered images.")
    if not found:
        suffixes = ", ".join(VIDEO_SUFFIXES + bags.BAG_SUFFIXES)
        raise Ae2Error(f"{path} is not a video or a bag, whose names end in: {suffixes}.")
    return found


def is_lerobot(path: Path) -> bool:
    """Tell whether `path` is the root of a LeRobot data set."""
    return (path / "meta" / "info.json").exists()


def is_recording(path: Path) -> bool:
    """Tell whether `path` is a video or a bag, without opening it."""
    if path.is_dir():
        return bags.is_bag_folder(path)
    return path.suffix.lower() in VIDEO_SUFFIXES or bags.is_bag_file(path)


def recordings_at(path: Path, name: str, camera: str | None) -> list[Recording]:
    """List what is at or below `path`, which is called `name`, and warn of what is not used."""
    if path.is_symlink() and not path.exists():
        return [Unreadable(name, f"{path} is a link to something that does not exist.")]
    if not path.is_dir():
        if bags.is_bag_file(path):
            return [_bag(path, name, camera, [path])]
        return [Video(path, name)] if is_recording(path) else []
    if path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve()):
        return []  # a link that leads back up
    if is_lerobot(path):
        raise Ae2Error(f"{path} is a LeRobot data set; give it in place of the task folder.")
    return _in_folder(path, name, camera)


def _in_folder(folder: Path, name: str, camera: str | None) -> list[Recording]:
    entries = visible(folder)
    files = [path for path in entries if bags.is_bag_file(path) and path.exists()]
    images = [path for path in entries if is_numbered_image(path)]
    rest = sorted(set(entries) - {*files, *images})
    if bags.is_bag_folder(folder):
        _warn_unused(folder, [p for p in rest if is_recording(p)], "it is a bag's folder")
        return [_bag(folder, name, camera)]
    unknown = [p for p in rest if p.is_file() and p.suffix.lower() not in _NOTES + VIDEO_SUFFIXES]
    _warn_unused(folder, unknown, "they are not videos, bags, or numbered JPEG or PNG images")
    views = [p for p in rest if p.is_file() and is_recording(p) and _is_side_by_side(p)]
    _warn_unused(folder, views, "they are side-by-side videos that ae2 wrote")
    rest = [path for path in rest if path not in views]
    found = [one for path in rest for one in recordings_at(path, f"{name}/{path.name}", camera)]
    groups = bags.loose_bags(files)
    for parts in groups:
        is_whole_folder = len(groups) == 1 and not found and name_key(folder.name) not in VIEWS
        if is_whole_folder and (len(parts) > 1 or bags.is_recorders_name(parts[0])):
            return [_bag(folder, name, camera, parts)]
        if len(parts) > 1:
            logger.warning(
                "%s and the %d files that follow it are one run.", parts[0], len(parts) - 1
            )
        found.append(_bag(parts[0], f"{name}/{parts[0].name}", camera, parts))
    if found and len(images) > _STILLS:
        _warn_unused(folder, images, "images need a folder of their own")
    if found or len(images) < 2:
        return sorted(found, key=lambda one: Path(one.name))
    try:
        return [image_folder(folder, images, name)]
    except Ae2Error as error:
        return [Unreadable(name, str(error))]


def _is_side_by_side(video: Path) -> bool:
    return os.access(video, os.R_OK) and SIDE_BY_SIDE.holds(video)


def _warn_unused(folder: Path, paths: Sequence[Path], reason: str) -> None:
    if paths:
        logger.warning(
            "Not used in %s, since %s: %s.", folder, reason, some((p.name for p in paths), 3)
        )


def _bag(path: Path, name: str, camera: str | None, parts: Sequence[Path] = ()) -> Recording:
    from ae2_ros.recordings.sources.bags.bag import Bag  # rosbags is slow to import

    return Bag(path, name, camera, tuple(parts))


def _episodes(path: Path, camera: str | None, only: int | None = None) -> list[Recording]:
    from ae2_ros.recordings.lerobot.dataset import Dataset  # pyarrow is slow to import
    from ae2_ros.recordings.lerobot.episode import open_episode

    dataset = Dataset(path)
    key = dataset.camera(camera)
    return [open_episode(dataset, key, e) for e in (dataset.episodes if only is None else [only])]
