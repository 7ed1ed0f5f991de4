"""Which files make up one recording: recorders split them, and metadata.yaml can be stale."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import yaml

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.names import visible

METADATA = "metadata.yaml"
BAG_SUFFIXES = (".bag", ".mcap", ".db3")
_SUFFIX = re.compile(r"\.(bag(\.active)?|(mcap|db3)(\.zstd)?)$", re.IGNORECASE)
_DATE = re.compile(r"_?\d{4}([-_]\d\d){5}")
# Recorders number the parts from 0, with no padding: NAME_0, NAME_DATE_0 or 0_NAME_DATE.
_PART = re.compile(r"(?P<series>.*)_(?P<number>0|[1-9]\d*)")
_DATED_PART = re.compile(r"(?P<number>0|[1-9]\d*)_(?P<series>.*)")
_SEAM = 0.5  # seconds, at most, between one part's last frame and the next one's first

logger = logging.getLogger(__name__)


def is_bag_file(path: Path) -> bool:
    """Tell by its name."""
    return bool(_SUFFIX.search(path.name)) and not path.is_dir()


def is_bag_folder(folder: Path) -> bool:
    """Tell whether a folder has rosbag2's metadata.yaml."""
    metadata = folder / METADATA
    return metadata.is_file() and (
        any(is_bag_file(path) and path.suffix != ".bag" for path in visible(folder))
        or b"rosbag2_" in metadata.read_bytes()
    )


def folder_files(folder: Path) -> tuple[list[Path], Counter[str]]:
    """Give the files of a bag folder in order, and the messages that its metadata promises."""
    listed, promised = _read_metadata(folder / METADATA)
    present = _one_of_each([path for path in visible(folder) if is_bag_file(path)], listed)
    found = {_stem(path.name): path for path in present}
    series = {_place(name)[0] for name in listed if _stem(name) in found}
    missing = [name for name in listed if _stem(name) not in found]
    if missing and (series or len(present) < len(listed)):  # else all were renamed
        raise Ae2Error(f"{folder / missing[0]} is missing, though {METADATA} lists it.")
    own = [path for path in present if not series or _place(path.name)[0] in series]
    for path in set(present) - set(own):
        logger.warning("%s is not used: %s does not list it.", path, METADATA)
    return sorted(own, key=lambda path: _place(path.name)), promised


def loose_bags(files: Sequence[Path]) -> list[list[Path]]:
    """Group the bag files of a folder that has no metadata.yaml into recordings."""
    bags: list[list[Path]] = []
    for path in sorted(_one_of_each(files), key=lambda path: _place(path.name)):
        series, number = _place(path.name)
        last_series, last = _place(bags[-1][-1].name) if bags else (None, 0)
        if series == last_series and (
            is_recorders_name(path) or (number == last + 1 and _follows(bags[-1][-1], path))
        ):
            bags[-1].append(path)
        else:
            bags.append([path])
    return bags


def is_recorders_name(path: Path) -> bool:
    """Tell whether rosbag2 surely named the file: after its folder, or after the time."""
    stem = _PART.fullmatch(_stem(path.name))
    named = stem and (
        stem["series"] == path.absolute().parent.name or "rosbag2_2" in stem["series"]
    )
    return bool(named) and ".bag" not in path.suffixes


def missing_part(files: Sequence[Path]) -> int | None:
    """The first number that is skipped between the parts of a recording."""
    numbers = [_place(path.name)[1] for path in files]
    return next((n for n in range(max(min(numbers), 0), max(numbers)) if n not in numbers), None)


def _stem(name: str) -> str:
    return _SUFFIX.sub("", name)


def _place(name: str) -> tuple[str, int]:
    """A file's series, and its number there or -1."""
    stem = _stem(name)
    undated = stem if stem.startswith("rosbag2_") else _DATE.sub("", stem)
    part = (undated != stem and _DATED_PART.fullmatch(undated)) or _PART.fullmatch(undated)
    return (part["series"], int(part["number"])) if part else (stem, -1)


def _one_of_each(files: Sequence[Path], listed: Sequence[str] = ()) -> list[Path]:
    """Of a file and its compressed twin, one was being made from the other."""
    twins = defaultdict(list)
    for path in files:
        twins[path.name.removesuffix(".zstd")].append(path)
    return [min(both, key=lambda p: (p.name not in listed, p.name)) for both in twins.values()]


def _follows(before: Path, after: Path) -> bool:
    """Runs may be numbered as parts are. Only parts have no pause between them."""
    from ae2_ros.recordings.sources.bags.survey import survey  # rosbags is slow to import

    try:
        ends, starts = survey(before).cameras, survey(after).cameras
    except Ae2Error:  # it is named when it is read
        return False
    gaps = [starts[name].received[0] - ends[name].received[-1] for name in ends.keys() & starts]
    return any(0 < gap < _SEAM * 1e9 for gap in gaps)


def _read_metadata(path: Path) -> tuple[list[str], Counter[str]]:
    promised: Counter[str] = Counter()
    try:
        said = yaml.safe_load(path.read_bytes())["rosbag2_bagfile_information"]
        for topic in said["topics_with_message_count"]:
            promised[topic["topic_metadata"]["name"]] += int(topic["message_count"])
        return [Path(name).name for name in said["relative_file_paths"]], promised
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        logger.warning("%s is damaged; reading the files beside it.", path)
        return [], Counter()
