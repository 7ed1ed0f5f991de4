"""Put a task together from its clips, labels and boxes."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.benchmark import BOX_PICKLE, LABEL_PICKLE, benchmark_boxes, benchmark_labels
from ae2_ros.recordings.boxes import BOXES_FILE, Boxes, read_boxes
from ae2_ros.recordings.discovery import find_recordings, is_lerobot
from ae2_ros.recordings.labels.label_file import LABELS_FILE, own_marks, read_marks
from ae2_ros.recordings.labels.labels import Labels, Mark
from ae2_ros.recordings.labels.outcomes import OUTCOMES_FILE, read_outcomes
from ae2_ros.recordings.labels.phases import label_with, resolve_phases
from ae2_ros.recordings.names import child, name_key, visible
from ae2_ros.recordings.selection import choose_clips, require_readable
from ae2_ros.recordings.task import Clip, Task, TaskOptions, View
from ae2_ros.recordings.task_folder import clip_names, folder_clips

_DEFAULTS = TaskOptions()

logger = logging.getLogger(__name__)


def load_task(path: Path, options: TaskOptions = _DEFAULTS) -> Task:
    """Read a task folder or a LeRobot data set. The frames are left to `Recording.frames`."""
    return task_of(path, options, find_clips(path, options), check=True)


def find_clips(path: Path, options: TaskOptions) -> list[Clip]:
    """List every clip, with no labels or outcomes, and whether or not it can be read."""
    if not path.is_dir():
        raise Ae2Error(f"{path} {'is not a folder' if path.exists() else 'does not exist'}.")
    folders = _exo_folders(path, options)
    exo = [name for name in options.exo if name not in folders]
    clips = _own_clips(path, options.ego, exo, options.camera, list(map(Path, folders)))
    for folder in map(Path, folders):
        found = find_recordings(folder, options.camera)
        clips += [Clip(recording, "exo", "train", source=folder) for recording in found]
    (name, _), count = Counter((c.recording.name, c.split) for c in clips).most_common(1)[0]
    if count > 1:
        raise Ae2Error(f"Two clips are both called {name}; rename the folder given to --exo.")
    return clips


def task_of(path: Path, options: TaskOptions, clips: list[Clip], check: bool = False) -> Task:
    """Choose among `find_clips`' clips, and give them their outcomes, labels and boxes.

    With `check`, a chosen clip that cannot be read is refused now.
    """
    outcomes_file = child(path, OUTCOMES_FILE)
    outcomes, marked = (
        read_outcomes(outcomes_file, clip_names(clips)) if outcomes_file else ({}, set())
    )
    chosen = choose_clips(clips, options)
    used = [clip for clip in chosen if clip.recording.name not in marked]
    if not used:
        raise Ae2Error(f"{path} has no clip left after --episodes, --exclude and {OUTCOMES_FILE}.")
    if check:
        require_readable([clip.recording for clip in used], options.exclude)
    used = [replace(clip, outcome=outcomes.get(clip.recording.name)) for clip in used]
    phases, labels = _labels(path, options, clips, used)
    boxes = _boxes(path, options.boxes, used)
    used = [
        replace(clip, labels=labels.get(clip.recording.name), boxes=boxes.get(clip.recording.name))
        for clip in used
    ]
    excluded = tuple(clip for clip in chosen if clip.recording.name in marked)
    return Task(path, tuple(used), phases, excluded)


def task_marks(
    path: Path, options: TaskOptions, clips: list[Clip], used: list[Clip] | None = None
) -> dict[str, list[Mark]]:
    """Give the label rows of the `used` clips, or of all. A row may name any of `clips`."""
    used = clips if used is None else used
    marks: dict[str, list[Mark]] = {}
    for folder in dict.fromkeys(clip.source for clip in clips if clip.source):
        marks |= own_marks(folder, (clip.recording for clip in clips if clip.source == folder))
    file = options.labels or _own_label_file(path)
    if file and file.suffix != ".pickle":
        marks |= read_marks(file, clip_names(clips))
    elif not file and is_lerobot(path):
        from ae2_ros.recordings.lerobot.task import dataset_marks

        marks |= dataset_marks(path, used)
    names = {clip.recording.name for clip in used}
    return {name: own for name, own in marks.items() if name in names}


def _exo_folders(root: Path, options: TaskOptions) -> list[str]:
    """Tell folders from cameras. A camera's name wins over a folder that happens to share it."""
    folders = [name for name in dict.fromkeys(options.exo) if Path(name).is_dir()]
    if folders and is_lerobot(root):
        from ae2_ros.recordings.lerobot.dataset import Dataset

        dataset = Dataset(root)
        return [name for name in folders if name not in map(dataset.short_name, dataset.cameras)]
    return folders


def _own_clips(
    root: Path, ego: Sequence[str], exo: Sequence[str], camera: str | None, added: Sequence[Path]
) -> list[Clip]:
    if is_lerobot(root):
        from ae2_ros.recordings.lerobot.task import dataset_clips  # pyarrow is slow to import

        return dataset_clips(root, ego or ([camera] if camera else []), exo)
    named: dict[View, Sequence[str]] = {"ego": ego, "exo": exo}
    topics = {view: next(iter(names), camera) for view, names in named.items()}
    clips = folder_clips(root, topics, added)
    for view, names in named.items():
        has_bags = any(hasattr(clip.recording, "parts") for clip in clips if clip.view == view)
        if len(names) > has_bags:
            raise Ae2Error(
                f"--{view} {names[-1]}: with the task folder {root}, this takes one topic of its "
                f"{view} bags{' or a folder that exists' if view == 'exo' else ''}."
            )
    return clips


def _labels(
    root: Path, options: TaskOptions, clips: list[Clip], used: list[Clip]
) -> tuple[tuple[str, ...], dict[str, Labels]]:
    marks = task_marks(root, options, clips, used)
    file = options.labels or child(root, LABELS_FILE) or child(root, LABEL_PICKLE)
    if file and file.suffix == ".pickle":
        phases, labels = benchmark_labels(file, used)
        return phases, labels | {name: label_with(own, phases) for name, own in marks.items()}
    good = (clip for clip in used if not clip.outcome or clip.outcome.result == "succeeded")
    return resolve_phases(marks, {clip.recording.name for clip in good if clip.split == "train"})


def _own_label_file(root: Path) -> Path | None:
    found = child(root, LABELS_FILE) or child(root, LABEL_PICKLE)
    if not found:
        for path in visible(root):
            if name_key(path.name).startswith("label") and path.is_file():
                logger.warning("%s is not read: name it %s or pass --labels.", path, LABELS_FILE)
    return found


def _boxes(root: Path, given: Path | None, clips: list[Clip]) -> dict[str, Boxes]:
    path = given or child(root, BOXES_FILE) or child(root, BOX_PICKLE)
    if path is None:
        return {}
    boxes = benchmark_boxes(path, clips) if path.suffix == ".pickle" else read_boxes(path)
    if not any(clip.recording.name in boxes for clip in clips):
        logger.warning("%s has boxes for none of the task's clips.", path)
    return boxes
