"""A LeRobot data set as a task: one clip for each chosen camera of each episode."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.labels.labels import Mark
from ae2_ros.recordings.lerobot.dataset import Dataset
from ae2_ros.recordings.lerobot.episode import Episode, open_episode
from ae2_ros.recordings.lerobot.subtasks import subtask_starts
from ae2_ros.recordings.task import Clip, View


def dataset_clips(root: Path, ego: Sequence[str], exo: Sequence[str]) -> list[Clip]:
    """List the clips. With no `ego`, the data set's only camera is the robot's own."""
    dataset = Dataset(root)
    own = [dataset.camera(name, "--ego") for name in ego] or [dataset.camera(None, "--ego")]
    views: dict[str, View] = dict.fromkeys(own, "ego")
    for name in exo:
        if views.setdefault(dataset.camera(name, "--exo"), "exo") != "exo":
            raise Ae2Error(f"The camera {name!r} of {root} cannot be both ego and exo.")
    clips = []
    for camera, view in views.items():
        for index in dataset.episodes:
            recording, split = open_episode(dataset, camera, index), dataset.splits.get(index)
            clips.append(
                Clip(
                    recording, view, split or "train", episode=recording.episode, listed=bool(split)
                )
            )
    return clips


def dataset_marks(root: Path, clips: Sequence[Clip]) -> dict[str, list[Mark]]:
    """Give each clip of the data set at `root` its episode's subtask annotations."""
    recordings = (clip.recording for clip in clips if clip.episode)
    episodes = [one for one in recordings if isinstance(one, Episode) and _is_readable(one)]
    if not episodes:
        return {}
    starts = subtask_starts(episodes[0].dataset, sorted({one.index for one in episodes}))
    return {
        one.name: [
            Mark(name, _seconds(one, row), f"{root}, subtasks of episode {one.index}")
            for name, row in starts[one.index]
        ]
        for one in episodes
        if one.index in starts
    }


def _is_readable(episode: Episode) -> bool:
    try:
        episode.check()
    except Ae2Error:  # `require_readable` tells of all such at once
        return False
    return True


def _seconds(episode: Episode, row: float) -> float:
    stamps = episode.stamps
    beyond = max(row - (len(stamps) - 1), 0) / episode.dataset.fps
    return round(float(np.interp(row, np.arange(len(stamps)), stamps)) + beyond, 6)
