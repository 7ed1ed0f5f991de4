"""Which of a task's clips a model may be scored on, and their labels in the model's steps."""

from dataclasses import replace

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Clip, Task
from ae2_ros.recordings.labels.phases import label_with
from ae2_ros.recordings.names import name_key
from ae2_ros.recordings.task import Split
from ae2_ros.task import Model


def require_unseen(task: Task, split: Split, model: Model) -> None:
    """Refuse a clip that the model has learned from, whatever it is called now."""
    known = {reference.fingerprint: reference.name for reference in model.references}
    for clip in task.select(split):
        if name := known.get(clip.recording.fingerprint()):
            raise Ae2Error(
                f"{clip.recording.name} in {task.root} is a {split} clip, but the model has "
                f"learned from it, as {name}; train again without it."
            )


def scorable(task: Task, split: Split, phases: tuple[str, ...]) -> list[Clip]:
    """The split's ego clips with labels or an outcome. With one phase, it takes neither."""
    clips = [c for c in task.select(split, "ego") if c.labels or c.outcome or len(phases) == 1]
    if not clips:
        raise Ae2Error(
            f"{task.root} has no labelled clips in {split}/ego to score the model on; "
            "add some to labels.csv or outcomes.csv."
        )
    return clips


def in_terms_of(task: Task, phases: tuple[str, ...]) -> Task:
    """Label the clips by the model's steps: on its own, a test run's retry looks like new steps."""
    if len(phases) == 1 or list(map(name_key, task.phases)) == list(map(name_key, phases)):
        return task

    def relabelled(clip: Clip) -> Clip:
        return replace(clip, labels=clip.labels and label_with(clip.labels.marks(), phases))

    return replace(task, phases=phases, clips=tuple(map(relabelled, task.clips)))
