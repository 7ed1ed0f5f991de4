"""labels.csv: which phase starts when, in which clip."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ae2_ros.recordings.labels.labels import Mark
from ae2_ros.recordings.labels.phases import END
from ae2_ros.recordings.labels.table import read_seconds, read_table
from ae2_ros.recordings.names import ClipNames, child, name_key
from ae2_ros.recordings.recording import Recording

LABELS_FILE = "labels.csv"


def read_marks(path: Path, clips: ClipNames) -> dict[str, list[Mark]]:
    """Read the rows of a label file, by the name of their clip."""
    marks = defaultdict(list)
    for (video, phase, start), origin in read_table(path, ("video", "phase", "start")):
        name = None if name_key(phase) == END else phase
        for clip in clips.find_all(video, origin):
            marks[clip].append(Mark(name, read_seconds(start, origin), f"{origin} ({clip})"))
    return dict(marks)


def own_marks(source: Path, recordings: Iterable[Recording]) -> dict[str, list[Mark]]:
    """The rows for the `recordings` found at `source`, if it is a folder with a labels.csv."""
    if not (source.is_dir() and (path := child(source, LABELS_FILE))):
        return {}
    return read_marks(path, ClipNames({one.name: one.episode for one in recordings}))
