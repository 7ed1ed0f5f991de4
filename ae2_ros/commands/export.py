"""`ae2 export`: from a training checkpoint to a model folder."""

from pathlib import Path

import tyro

from ae2_ros.recordings import TaskOptions, load_task


def main(
    checkpoint: Path,
    task: Path,
    /,
    out: Path,
    options: tyro.conf.OmitArgPrefixes[TaskOptions] = TaskOptions(),  # noqa: B008
) -> None:
    """Make a model from a checkpoint, also one of a run that has not finished.

    Args:
        checkpoint: The file that `ae2 train` names when it starts.
        task: The task whose training clips become the model's demonstrations.
        out: The model folder to write.
    """
    loaded = load_task(task, options)

    from ae2_ros.commands.summary import summarise
    from ae2_ros.learning.pipeline import export_model  # torch takes seconds to import

    summarise(export_model(checkpoint, loaded, out), out)
