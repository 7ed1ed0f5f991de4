"""Tell from a path which recordings lie there."""

from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.names import child, some, visible
from ae2_ros.recordings.recording import Recording, Unreadable
from ae2_ros.recordings.sources.image_folder import image_folder
from ae2_ros.recordings.sources.video import VIDEO_SUFFIXES, Video

BAG_SUFFIXES = (".bag", ".mcap", ".db3")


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
    if not found and path.is_dir():
        raise Ae2Error(f"{path} holds no videos, bags or numbered images.")
    if not found:
        suffixes = ", ".join(VIDEO_SUFFIXES + BAG_SUFFIXES)
        raise Ae2Error(f"{path} is not a video or a bag, whose names end in: {suffixes}.")
    return found


def is_lerobot(path: Path) -> bool:
    """Tell whether `path` is the root of a LeRobot data set."""
    return (path / "meta" / "info.json").exists()


def is_recording(path: Path) -> bool:
    """Tell whether `path` is a video or a bag, without opening it."""
    if path.is_dir():
        return _is_bag_folder(path)
    return path.suffix.lower() in VIDEO_SUFFIXES + BAG_SUFFIXES


def recordings_at(path: Path, name: str, camera: str | None) -> list[Recording]:
    """List what is at or below `path`, which is called `name`. Other files are passed over."""
    if path.is_symlink() and not path.exists():
        return [Unreadable(name, f"{path} is a link to something that does not exist.")]
    if is_recording(path):
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir():
            return [Video(path, name)]
        from ae2_ros.recordings.sources.bag import open_bag  # rosbags is slow to import

        return [open_bag(path, name, camera)]
    if not path.is_dir() or (
        path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())
    ):
        return []  # a stray file, or a link that leads back up
    if is_lerobot(path):
        raise Ae2Error(f"{path} is a LeRobot data set; give it in place of the task folder.")
    entries = visible(path)
    found = [r for entry in entries for r in recordings_at(entry, f"{name}/{entry.name}", camera)]
    if not found and (images := image_folder(path, entries, name)):
        return [images]
    return found


def _is_bag_folder(folder: Path) -> bool:
    storage = [path for path in visible(folder) if {".mcap", ".db3"} & set(path.suffixes)]
    if (folder / "metadata.yaml").exists():
        return bool(storage) or b"rosbag2_" in (folder / "metadata.yaml").read_bytes()
    if any(path.stem == f"{folder.name}_0" for path in storage):
        raise Ae2Error(
            f"{folder} has no metadata.yaml, so its recording did not end cleanly; "
            f"run: ros2 bag reindex {folder}"
        )
    return False


def _episodes(path: Path, camera: str | None, only: int | None = None) -> list[Recording]:
    from ae2_ros.recordings.lerobot.dataset import Dataset  # pyarrow is slow to import
    from ae2_ros.recordings.lerobot.episode import open_episode

    dataset = Dataset(path)
    key = dataset.camera(camera)
    return [open_episode(dataset, key, e) for e in (dataset.episodes if only is None else [only])]
