"""A LeRobot data set as a task: one clip for each chosen camera of each episode."""

from collections.abc import Sequence
from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.labels.phases import Mark
from ae2_ros.recordings.lerobot.dataset import Dataset, episode_name
from ae2_ros.recordings.lerobot.episode import open_episode
from ae2_ros.recordings.lerobot.subtasks import subtask_marks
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
            recording = open_episode(dataset, camera, index)
            clips.append(Clip(recording, view, dataset.split(index), episode=recording.episode))
    return clips


def dataset_marks(root: Path, clips: Sequence[Clip]) -> dict[str, list[Mark]]:
    """Give each clip its episode's subtask annotations."""
    marks = {episode_name(e): found for e, found in subtask_marks(Dataset(root)).items()}
    return {clip.recording.name: marks[clip.episode] for clip in clips if clip.episode in marks}
