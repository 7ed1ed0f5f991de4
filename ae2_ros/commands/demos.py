"""`ae2 demos`: add demonstrations to a model, or change their labels, without training again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from ae2_ros.commands.summary import summarise
from ae2_ros.drawing.boundary_sheet import draw_boundaries
from ae2_ros.encoder.session import Device
from ae2_ros.errors import Ae2Error
from ae2_ros.learning.assemble import embed_references
from ae2_ros.learning.frame_cache import cache_clips
from ae2_ros.recordings import (
    Clip,
    Labels,
    Recording,
    TaskOptions,
    choose,
    find_recordings,
    load_task,
)
from ae2_ros.recordings.labels.label_file import own_marks, read_marks
from ae2_ros.recordings.labels.phases import labels_as_written
from ae2_ros.recordings.names import ClipNames, child
from ae2_ros.recordings.task import VIEWS, View
from ae2_ros.sample import SAMPLE, video_path
from ae2_ros.task import Model, check_replaceable, update_model, write_model
from ae2_ros.task.references import Reference
from ae2_ros.tracker import Tracker


def main(
    model: str,
    recordings: tuple[str, ...] = (),
    /,
    view: View = "exo",
    labels: Path | None = None,
    out: Path | None = None,
    camera: str | None = None,
    episodes: tuple[str, ...] = (),
    exclude: tuple[str, ...] = (),
    device: Device = "auto",
) -> None:
    """Add clips to a model or give them new labels, fit it again, and list its demonstrations.

    Args:
        model: A model folder, or `sample` together with --out.
        recordings: Videos, bags, LeRobot data sets, folders of them, or a task folder.
        view: Whether new clips were filmed from outside, or by the robot's own camera.
        labels: A labels.csv for them, before a folder's own. Other clips are placed by alignment.
        out: Write the result here, and leave the model as it is.
        camera: The image topic or camera, if there are several.
        episodes: Take only these episodes or clips: numbers such as 0:40,45, or names.
        exclude: Leave these out.
        device: Where the encoder runs.
    """
    if not recordings:
        _list(Model.load(model))
        return
    if out is None and model == SAMPLE:
        raise Ae2Error("The sample model is not changed in place; name a new folder with --out.")
    target = out or Path(model).expanduser()
    check_replaceable(target)
    options = TaskOptions(labels, camera, episodes=episodes, exclude=exclude)
    sources = list(map(video_path, recordings))
    tasks = [load_task(source, options) for source in sources if _is_task(source)]
    clips = [clip for task in tasks for clip in task.select("train")]
    clips += _loose_clips([source for source in sources if not _is_task(source)], view, options)
    dropped = {clip.recording.name for task in tasks for clip in task.excluded}

    def change(old: Model) -> Model:
        from ae2_ros.task.fit import refit  # scikit-learn takes a second to import

        references = _with_clips(old, clips, device, whole_task=bool(tasks))
        return refit(
            old, [replace(r, excluded=True) if r.name in dropped else r for r in references]
        )

    if target.resolve() == Path(model).expanduser().resolve():
        fitted = update_model(target, change, draw_boundaries)
    else:
        write_model(fitted := change(Model.load(model)), target, draw_boundaries)
    summarise(fitted, target)
    _list(fitted)


def _is_task(source: Path) -> bool:
    return source.is_dir() and any(child(source, name) for name in (*VIEWS, "train"))


def _loose_clips(sources: Sequence[Path], view: View, options: TaskOptions) -> list[Clip]:
    found = {source: find_recordings(source, options.camera) for source in sources}
    uses = Counter(one.name for recordings in found.values() for one in recordings)
    data_sets = [source for source, recordings in found.items() if recordings[0].episode]
    chosen: list[Recording] = []
    named = {}  # by what `labels` may call them: namesakes need their folder
    for source, recordings in found.items():
        marks = own_marks(source, recordings)
        chosen += choose(recordings, options.episodes, options.exclude).values()
        folder = source.resolve() if source in data_sets else source.absolute().parent
        for one in recordings:
            name = one.name if uses[one.name] == 1 else (folder / one.name).as_posix()
            named[name] = one, marks.get(one.name)
    by_number = len(data_sets) == 1  # with more, an episode's number is ambiguous
    episodes = {name: one.episode if by_number else None for name, (one, _) in named.items()}
    given = read_marks(options.labels, ClipNames(episodes)) if options.labels and named else {}
    marked = [(one, given.get(name, own)) for name, (one, own) in named.items() if one in chosen]
    return [
        Clip(one, view, "train", labels_as_written(own) if own else None) for one, own in marked
    ]


def _with_clips(
    model: Model, clips: Sequence[Clip], device: Device, whole_task: bool
) -> list[Reference]:
    """A task folder that has labels has the whole say on its clips. Others keep what they have."""
    said = {clip.recording.fingerprint(): clip for clip in clips}
    rate = model.training.get("config", {}).get("frame_rate", 10.0)
    replaces_all = whole_task and any(clip.labels for clip in clips)
    references, renamed, gained = [], dict[str, str](), set[str]()
    for known in model.references:
        if (clip := said.get(known.fingerprint)) and whole_task:
            known = replace(known, outcome=clip.outcome, excluded=False)
        if clip and (clip.labels or replaces_all):
            if clip.labels and clip.labels != known.labels:
                cache_clips([clip], model.spec.image_size, rate)  # checks them against its frames
                gained |= set(clip.labels.names) - set(model.graph.phases)
            elif known.labels and not clip.labels:
                print(f"{known.name} has no labels in this task, and is placed by alignment now.")
            renamed |= _renamed(known.labels, clip.labels)
            known = replace(known, labels=clip.labels, excluded=False)
        elif clip and not whole_task:
            print(f"{clip.recording.name} is in the model already, as {known.name}.")
        references.append(known)
    gained -= set(renamed.values())
    references = [r if r.fingerprint in said else _updated(r, renamed, gained) for r in references]

    had = {known.fingerprint for known in references}
    if new := [clip for content, clip in said.items() if content not in had]:
        tracker, cached = Tracker(model, device), cache_clips(new, model.spec.image_size, rate)
        shown = [not whole_task or clip.view == "exo" or bool(clip.labels) for clip in new]
        for added in embed_references(tracker.encoder, cached, rate, shown):
            _require_familiar(tracker, added)
            references.append(replace(added, name=_unused(added.name, references)))
    return references


def _renamed(old: Labels | None, new: Labels | None) -> dict[str, str]:
    """The phases that a clip has lost, each with the new one that stands in its place."""
    if not (old and new and len(old.names) == len(new.names)):
        return {}
    pairs = zip(old.names, new.names, strict=True)
    return {was: now for was, now in pairs if was not in new.names and now not in old.names}


def _updated(reference: Reference, renamed: dict[str, str], gained: set[str]) -> Reference:
    """Labels from before a phase was added would make it optional, so they give way."""
    if not (labels := reference.labels):
        return reference
    if gained:
        print(f"{reference.name} has no label '{min(gained)}', and is placed by alignment now.")
        return replace(reference, labels=None)
    names = tuple(renamed.get(name, name) for name in labels.names)
    return replace(reference, labels=replace(labels, names=names))


def _require_familiar(tracker: Tracker, added: Reference) -> None:
    if (added.view == "ego" or not added.labels) and tracker.smooth(added.seen).lost.mean() > 0.5:
        remedy = "give its phases with --labels, or " if added.view == "exo" else ""
        raise Ae2Error(
            f"{added.name} looks like none of the model's training clips; "
            f"{remedy}add it to the task and train again."
        )


def _unused(name: str, references: list[Reference]) -> str:
    taken = {reference.name for reference in references}
    numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return next(candidate for candidate in numbered if candidate not in taken)


def _list(model: Model) -> None:
    for shown in model.demonstrations:
        phases = (f"{model.graph.phases[step]} {start:.1f} s" for step, start in shown.visits())
        print(f"{shown.name}: {', '.join(phases)}")
