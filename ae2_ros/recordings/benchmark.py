"""The labels and boxes of the paper's benchmark, which gives both for every frame, in pickles."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.boxes import SLOTS, Boxes, check_boxes
from ae2_ros.recordings.labels.labels import Labels
from ae2_ros.recordings.limits import MAX_PHASES
from ae2_ros.recordings.plain_pickle import load_plain
from ae2_ros.recordings.sources.video import Video
from ae2_ros.recordings.task import Clip

LABEL_PICKLE = "label.pickle"
BOX_PICKLE = "det_bounding_box.pickle"

logger = logging.getLogger(__name__)


def benchmark_labels(
    path: Path, clips: Sequence[Clip]
) -> tuple[tuple[str, ...], dict[str, Labels]]:
    """Make one step of each phase number, however often and in whatever order it comes."""
    stored = load_plain(path)
    videos = [(clip, video) for clip, video in _videos(clips) if video.path.stem in stored]
    if not videos:
        raise Ae2Error(f"{path} labels none of the task's videos.")
    for _, video in videos:
        numbers = stored[video.path.stem]
        if numbers.ndim != 1 or not numbers.size or not (numbers == np.floor(numbers)).all():
            raise Ae2Error(f"{path}: {video.path.stem!r} is not one phase number a frame.")
    training = [stored[video.path.stem] for clip, video in videos if clip.split == "train"]
    order = _by_first_appearance(training or [stored[video.path.stem] for _, video in videos])
    if len(order) > MAX_PHASES:
        raise Ae2Error(f"{path} has more than {MAX_PHASES} phases.")
    labels = {
        video.name: _labels(
            stored[video.path.stem], video.stamps(), order, f"{path} ({video.name})"
        )
        for _, video in videos
    }
    return tuple(f"phase {number:g}" for number in order), labels


def benchmark_boxes(path: Path, clips: Sequence[Clip]) -> dict[str, Boxes]:
    """Turn pixel boxes into fractions of each clip's own frame."""
    stored = load_plain(path)
    boxes = {}
    for clip, video in _videos(clips):
        rows = stored.get(f"{clip.view}_{video.path.stem}")
        if rows is None:
            continue
        if rows.ndim != 3 or rows.shape[1] != SLOTS or rows.shape[2] < 6:
            raise Ae2Error(f"{path}: {video.name} has shape {rows.shape}, not (frames, 4, 10).")
        stamps = video.stamps()[: len(rows)]
        rows = rows[: len(stamps)]
        rows = np.where(rows[..., -1:] < 0, 0, rows)
        height, width, _ = next(video.frames()).rgb.shape
        corners = np.clip(rows[..., :4] / [width, height, width, height], 0, 1)
        boxes[video.name] = Boxes(stamps, corners.astype("f4"), rows[..., 4].astype("f4"))
        check_boxes(boxes[video.name], f"{path}: the boxes of {video.name}")
    return boxes


def _videos(clips: Sequence[Clip]) -> list[tuple[Clip, Video]]:
    return [(clip, clip.recording) for clip in clips if isinstance(clip.recording, Video)]


def _by_first_appearance(clips: Sequence[NDArray[np.float64]]) -> list[float]:
    firsts = defaultdict(list)
    for numbers in clips:
        for number, frame in zip(*np.unique(numbers, return_index=True), strict=True):
            firsts[float(number)].append(frame / len(numbers))
    return sorted(firsts, key=lambda number: (np.median(firsts[number]), number))


def _labels(numbers: NDArray, stamps: NDArray, order: list[float], origin: str) -> Labels:
    if abs(len(numbers) - len(stamps)) > 2:  # decoders differ by a frame or two
        logger.warning("%s: %d labels for %d frames.", origin, len(numbers), len(stamps))
    numbers = numbers[: len(stamps)]
    if unknown := set(numbers.tolist()) - set(order):
        raise Ae2Error(f"{origin}: no training clip has phase {min(unknown):g}.")
    changes = np.flatnonzero(np.diff(numbers, prepend=np.nan))
    return Labels(
        steps=tuple(order.index(number) for number in numbers[changes]),
        starts=tuple(stamps[changes].tolist()),
        end=float(stamps[len(numbers)]) if len(numbers) < len(stamps) else None,
        origins=(origin,) * (len(changes) + 1),
        names=tuple(f"phase {number:g}" for number in numbers[changes]),
    )
