"""labels.csv: which phase starts when, in which clip."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.labels.phases import END, Mark
from ae2_ros.recordings.labels.table import read_table
from ae2_ros.recordings.names import ClipNames, child, name_key
from ae2_ros.recordings.recording import Recording

LABELS_FILE = "labels.csv"
_SECONDS = re.compile(r"(\d{1,9}(\.\d*)?|\.\d+)(e[-+]?\d{1,2})? ?s?")
_CLOCK = re.compile(r"(?:(\d{1,2}):(?=[0-5]?\d:))?(\d{1,3}):([0-5]\d(?:\.\d*)?)")


def read_marks(path: Path, clips: ClipNames) -> dict[str, list[Mark]]:
    """Read the rows of a label file, by the name of their clip."""
    marks = defaultdict(list)
    for (video, phase, start), origin in read_table(path, ("video", "phase", "start")):
        name = None if name_key(phase) == END else phase
        for clip in clips.find_all(video, origin):
            marks[clip].append(Mark(name, _seconds(start, origin), f"{origin} ({clip})"))
    return dict(marks)


def own_marks(source: Path, recordings: Iterable[Recording]) -> dict[str, list[Mark]]:
    """The rows for the `recordings` found at `source`, if it is a folder with a labels.csv."""
    if not (source.is_dir() and (path := child(source, LABELS_FILE))):
        return {}
    return read_marks(path, ClipNames({one.name: one.episode for one in recordings}))


def _seconds(typed: str, origin: str) -> float:
    text = name_key(typed).replace(",", ".")
    if _SECONDS.fullmatch(text):
        return float(text.rstrip(" s"))
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return 3600 * hours + 60 * minutes + seconds
    raise Ae2Error(f"{origin}: {typed!r} is not a time; write it like 67.5, 1:07.5 or 0:01:07.")
