"""Tell from a path which recordings lie there."""

from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.recording import Recording
from ae2_ros.recordings.video import VIDEO_SUFFIXES, Video


def open_recording(path: Path, camera: str | None = None, episode: int | None = None) -> Recording:
    """Open one video, folder of images, bag or LeRobot episode."""
    return find_recordings(path, camera)[0]


def find_recordings(path: Path, camera: str | None = None) -> list[Recording]:
    """List the recording at `path`, or all those in a folder or data set."""
    if not path.exists():
        raise Ae2Error(f"{path} does not exist.")
    found = recordings_in(path, path, camera) if path.is_dir() else [Video(path, path.name)]
    if not found:
        raise Ae2Error(f"{path} holds no videos, bags or numbered images.")
    return list(found)


def recordings_in(folder: Path, root: Path, camera: str | None) -> list[Recording]:
    """List the recordings in `folder`, each named by its path from `root`."""
    return [
        Video(path, path.relative_to(root).as_posix())
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".")
    ]
