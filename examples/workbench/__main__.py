"""Render a workbench task: python -m examples.workbench TASK FOLDER"""

import sys
from contextlib import closing
from pathlib import Path

import tyro

from .camera import Camera
from .folder import TaskFolder
from .run import Mishap
from .tasks import TASKS


def main(
    task: str,
    folder: Path,
    /,
    demonstrations: int = 6,
    train: int = 12,
    test: int = 6,
    faults: int = 2,
    synchronised: bool = False,
    seed: int = 0,
) -> None:
    """Render a long task on a simulated workbench.

    Args:
        task: tidy, pack, spin or breakfast.
        folder: A new folder.
        demonstrations: Clips of a person, for training.
        train: Good runs of the robot, for training.
        test: Good runs of the robot, for testing.
        faults: Test runs for each of the five ways to go wrong; outcomes.csv says how and when.
        synchronised: Also film each training run from a tripod, and say so in episodes.csv.
        seed: Draws the layouts, the light, the tripod's places and the speeds.
    """
    if task not in TASKS:
        sys.exit(f"There is no task '{task}'. Choose from: {', '.join(TASKS)}.")
    if folder.is_file() or any(folder.glob("*")):
        sys.exit(f"{folder} is not empty; name a new folder.")
    if min(demonstrations, train, test, faults) < 0:
        sys.exit("The numbers of clips cannot be negative.")
    with closing(Camera()) as camera:
        clips = TaskFolder(folder, TASKS[task], camera, seed)
        for _ in range(demonstrations):
            clips.film("train/exo", person=True)
        for _ in range(train):
            clips.film("train/ego", *["train/exo/robot"] * synchronised)
        for _ in range(test):
            clips.film("test/ego")
        for mishap in Mishap:
            for _ in range(faults):
                clips.film("test/ego/faults", mishap=mishap)
        clips.finish()


if __name__ == "__main__":
    tyro.cli(main)
