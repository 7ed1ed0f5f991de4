"""`ae2 train`: from a task's recordings to a model folder."""

from dataclasses import replace
from pathlib import Path

import tyro

from ae2_ros.learning.config import PRESETS, choose
from ae2_ros.learning.settings import with_settings
from ae2_ros.recordings import TaskOptions, load_task


def main(
    task: Path,
    /,
    out: Path,
    preset: str = "default",
    seed: int | None = None,
    set: tuple[str, ...] = (),
    checkpoint: Path | None = None,
    options: tyro.conf.OmitArgPrefixes[TaskOptions] = TaskOptions(),  # noqa: B008
) -> None:
    """Train an encoder, export it, and fit the task's steps to the clips.

    If the run is cut short, the same command goes on from its last checkpoint.

    Args:
        task: A task folder or a LeRobot data set.
        out: The model folder to write.
        preset: default, paper, or one of the paper's data sets: break_eggs, pour_milk,
            pour_liquid, tennis_forehand.
        seed: The same seed gives the same model. 0 unless given.
        set: Changes to the preset, such as steps=400 context_seconds=0.5,1.
        checkpoint: Where to keep the checkpoint, if not in the cache.
    """
    config = with_settings(choose("preset", preset, PRESETS), set)
    if seed is not None:
        config = replace(config, seed=seed)
    loaded = load_task(task, options)

    from ae2_ros.commands.summary import summarise
    from ae2_ros.learning.pipeline import train_model  # torch takes seconds to import

    if model := train_model(loaded, config, out, checkpoint):
        summarise(model, out)
