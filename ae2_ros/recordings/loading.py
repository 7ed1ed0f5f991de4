"""Put a task together from its clips, labels and boxes."""

from dataclasses import replace
from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.boxes import BOXES_FILE, read_boxes
from ae2_ros.recordings.discovery import recordings_in
from ae2_ros.recordings.label_file import read_marks
from ae2_ros.recordings.names import ClipNames
from ae2_ros.recordings.phases import resolve_phases
from ae2_ros.recordings.task import SPLITS, UNLABELLED, VIEWS, Clip, Task, TaskOptions


def load_task(path: Path, options: TaskOptions = TaskOptions()) -> Task:  # noqa: B008
    """Read a task folder or a LeRobot data set. No frame is decoded yet."""
    if not path.is_dir():
        raise Ae2Error(f"{path} is not a folder.")
    clips = [
        Clip(recording, view, split)
        for split, folder in [("train", path), *((split, path / split) for split in SPLITS)]
        for view in VIEWS
        if (folder / view).is_dir()
        for recording in recordings_in(folder / view, path, options.camera)
    ]
    if not clips:
        raise Ae2Error(f"{path} has no recordings in ego/ and exo/.")
    names = ClipNames(clip.recording.name for clip in clips)
    phases, labels, boxes = UNLABELLED, {}, {}
    if options.labels or (path / "labels.csv").exists():
        marks = read_marks(options.labels or path / "labels.csv", names)
        if marks:
            train = {clip.recording.name for clip in clips if clip.split == "train"}
            phases, labels = resolve_phases(marks, train)
    if options.boxes or (path / BOXES_FILE).exists():
        boxes = read_boxes(options.boxes or path / BOXES_FILE)
    clips = [
        replace(c, labels=labels.get(c.recording.name), boxes=boxes.get(c.recording.name))
        for c in clips
    ]
    return Task(path, tuple(clips), phases)
