"""Put a task together from its clips, labels and boxes."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.benchmark import BOX_PICKLE, LABEL_PICKLE, benchmark_boxes, benchmark_labels
from ae2_ros.recordings.boxes import BOXES_FILE, Boxes, read_boxes
from ae2_ros.recordings.discovery import find_recordings, is_lerobot
from ae2_ros.recordings.labels.label_file import LABELS_FILE, own_marks, read_marks
from ae2_ros.recordings.labels.labels import Labels
from ae2_ros.recordings.labels.outcomes import OUTCOMES_FILE, read_outcomes
from ae2_ros.recordings.labels.phases import Mark, label_with, resolve_phases
from ae2_ros.recordings.names import ClipNames, child, name_key, visible
from ae2_ros.recordings.task import Clip, Task, TaskOptions, View
from ae2_ros.recordings.task_folder import clip_names, folder_clips

_DEFAULTS = TaskOptions()

logger = logging.getLogger(__name__)


def load_task(path: Path, options: TaskOptions = _DEFAULTS) -> Task:
    """Read a task folder or a LeRobot data set. The frames are left to `Recording.frames`."""
    if not path.is_dir():
        raise Ae2Error(f"{path} {'is not a folder' if path.exists() else 'does not exist'}.")
    folders = {name: Path(name) for name in options.exo if _is_folder(name, path)}
    exo = [name for name in options.exo if name not in folders]
    clips = _own_clips(path, options.ego, exo, options.camera)
    added = {
        folder: [Clip(found, "exo", "train") for found in find_recordings(folder, options.camera)]
        for folder in folders.values()
    }
    clips += [clip for found in added.values() for clip in found]
    (name, _), count = Counter((c.recording.name, c.split) for c in clips).most_common(1)[0]
    if count > 1:
        raise Ae2Error(f"Two clips are both called {name}; rename the folder given to --exo.")

    names = clip_names(clips)
    outcomes_file = child(path, OUTCOMES_FILE)
    outcomes, marked = read_outcomes(outcomes_file, names) if outcomes_file else ({}, set())
    excluded = tuple(clip for clip in clips if clip.recording.name in marked)
    clips = [
        replace(clip, outcome=outcomes.get(clip.recording.name))
        for clip in clips
        if clip.recording.name not in marked
    ]
    if not clips:
        raise Ae2Error(f"{outcomes_file} excludes every clip.")
    phases, labels = _labels(path, options.labels, clips, names, added)
    boxes = _boxes(path, options.boxes, clips)
    clips = [
        replace(clip, labels=labels.get(clip.recording.name), boxes=boxes.get(clip.recording.name))
        for clip in clips
    ]
    return Task(path, tuple(clips), phases, excluded)


def _is_folder(name: str, root: Path) -> bool:
    """Tell a folder from a camera. A camera's name wins over a folder that happens to share it."""
    if is_lerobot(root):
        from ae2_ros.recordings.lerobot.dataset import Dataset

        dataset = Dataset(root)
        if name in map(dataset.short_name, dataset.cameras):
            return False
    return Path(name).is_dir()


def _own_clips(
    root: Path, ego: Sequence[str], exo: Sequence[str], camera: str | None
) -> list[Clip]:
    if is_lerobot(root):
        from ae2_ros.recordings.lerobot.task import dataset_clips  # pyarrow is slow to import

        return dataset_clips(root, ego or ([camera] if camera else []), exo)
    named: dict[View, Sequence[str]] = {"ego": ego, "exo": exo}
    clips = folder_clips(root, {view: next(iter(names), camera) for view, names in named.items()})
    for view, names in named.items():
        has_bags = any(hasattr(clip.recording, "topic") for clip in clips if clip.view == view)
        if len(names) > has_bags:
            raise Ae2Error(
                f"--{view} {names[-1]}: with the task folder {root}, this takes one topic of its "
                f"{view} bags{' or a folder that exists' if view == 'exo' else ''}."
            )
    return clips


def _labels(
    root: Path,
    given: Path | None,
    clips: list[Clip],
    names: ClipNames,
    added: Mapping[Path, list[Clip]],
) -> tuple[tuple[str, ...], dict[str, Labels]]:
    marks: dict[str, list[Mark]] = {}
    for folder, demonstrations in added.items():
        marks |= own_marks(folder, (clip.recording for clip in demonstrations))
    path = given or _own_label_file(root)
    if path and path.suffix == ".pickle":
        phases, labels = benchmark_labels(path, clips)
        return phases, labels | {name: label_with(own, phases) for name, own in marks.items()}
    if path:
        marks |= read_marks(path, names)
    elif is_lerobot(root):
        from ae2_ros.recordings.lerobot.task import dataset_marks

        marks |= dataset_marks(root, clips)
    used = {clip.recording.name for clip in clips}
    good = (clip for clip in clips if not clip.outcome or clip.outcome.result == "succeeded")
    return resolve_phases(
        {name: own for name, own in marks.items() if name in used},
        {clip.recording.name for clip in good if clip.split == "train"},
    )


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
