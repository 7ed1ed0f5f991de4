"""`ae2 demos`: add demonstrations to a model without training again."""

from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded, fit_frame
from ae2_ros.encoder.session import Device
from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.warping import MOST_FRAMES, cheapest_path, spread
from ae2_ros.recordings import Labels, Recording, find_recordings
from ae2_ros.recordings.labels.label_file import own_marks, read_marks
from ae2_ros.recordings.labels.phases import Mark, label_with
from ae2_ros.recordings.names import ClipNames
from ae2_ros.recordings.task import View
from ae2_ros.sample import SAMPLE, video_path
from ae2_ros.task import Model, check_replaceable, write_model
from ae2_ros.task.references import Reference, encode_thumbnail
from ae2_ros.tracker import Tracker

FRAME_RATE = 10.0


def main(
    model: str,
    recordings: tuple[str, ...] = (),
    /,
    view: View = "exo",
    labels: Path | None = None,
    out: Path | None = None,
    camera: str | None = None,
    device: Device = "auto",
) -> None:
    """Add demonstrations to a model, and list those that it has.

    Args:
        model: A model folder, or `sample` together with --out.
        recordings: Videos, bags, LeRobot data sets or folders. Each clip shows the task once.
        view: Whether they were filmed from outside, or by the robot's own camera.
        labels: A labels.csv for them, before a folder's own. Other clips are placed by alignment.
        out: Write the result here, and leave the model as it is.
        camera: The image topic or camera, if there are several.
        device: Where the encoder runs.
    """
    if not recordings:
        _list(Model.load(model))
        return
    if out is None and model == SAMPLE:
        raise Ae2Error("The sample model is not changed in place; name a new folder with --out.")
    target = out or Path(model).expanduser()
    check_replaceable(target)
    found = _with_marks(recordings, camera, labels)
    tracker = Tracker.load(model, device)
    references = list(tracker.model.references)
    for recording, own in found:
        labelled = label_with(own, tracker.model.graph.phases) if own else None
        content = recording.fingerprint()
        old = next((known for known in references if known.fingerprint == content), None)
        if old is None:
            new = _demonstration(tracker, recording, view, labelled)
            references.append(replace(new, name=_unused(new.name, references)))
        elif labelled:
            new = _demonstration(tracker, recording, old.view, labelled)
            references[references.index(old)] = replace(new, name=old.name)
        else:
            print(f"{recording.name} is in the model already, as {old.name}.")
    grown = replace(tracker.model, references=tuple(references))
    write_model(grown, target)
    _list(grown)


def _with_marks(
    sources: tuple[str, ...], camera: str | None, labels: Path | None
) -> list[tuple[Recording, list[Mark] | None]]:
    found = {source: find_recordings(source, camera) for source in map(video_path, sources)}
    uses = Counter(one.name for recordings in found.values() for one in recordings)
    data_sets = [source for source, recordings in found.items() if recordings[0].episode]
    named = {}  # by what `labels` may call them: namesakes need their folder
    for source, recordings in found.items():
        marks = own_marks(source, recordings)
        folder = source.resolve() if source in data_sets else source.absolute().parent
        for one in recordings:
            name = one.name if uses[one.name] == 1 else (folder / one.name).as_posix()
            named[name] = one, marks.get(one.name)
    by_number = len(data_sets) == 1  # with more, an episode's number is ambiguous
    episodes = {name: one.episode if by_number else None for name, (one, _) in named.items()}
    given = read_marks(labels, ClipNames(episodes)) if labels else {}
    return [(one, given.get(name, own)) for name, (one, own) in named.items()]


def _demonstration(
    tracker: Tracker, recording: Recording, view: str, labels: Labels | None
) -> Reference:
    model, stamps = tracker.model, list[float]()
    frames, thumbnails = [], []
    for rgb, stamp in recording.frames(FRAME_RATE, stamps):
        if labels is None or labels.step_at(stamp) >= 0:
            frames.append((fit_frame(rgb, model.spec.image_size), stamp))
            thumbnails.append(encode_thumbnail(frames[-1][0], rgb.shape[1] / rgb.shape[0]))
    if labels:
        labels.check_within(stamps)
    if len(frames) < 2:
        raise Ae2Error(f"{recording.name} shows the task for fewer than 2 frames.")
    seen = tracker.encoder.embed(frames)
    if (view == "ego" or labels is None) and tracker.smooth(seen).lost.mean() > 0.5:
        remedy = "give its phases with --labels, or " if view == "exo" else ""
        raise Ae2Error(
            f"{recording.name} looks like none of the model's training clips; "
            f"{remedy}add it to the task and train again."
        )
    progress = (
        model.graph.progress_of(labels.step_at(seen.stamps), seen.stamps)
        if labels
        else _aligned(model, seen, view)
    )
    name, content = recording.name, recording.fingerprint()
    return Reference(name, view, seen.stamps, progress, seen.embeddings, thumbnails, content)


def _aligned(model: Model, seen: Embedded, view: str) -> NDArray[np.float64]:
    """Progress along the likeliest path from the task's start to its end."""
    readouts = model.index.readouts
    rows = spread(len(seen.stamps), MOST_FRAMES)
    evidence = readouts.get(view, next(iter(readouts.values())))(seen.embeddings[rows])
    frame, place = cheapest_path(evidence.max(1, keepdims=True) - evidence).T
    progress = np.bincount(frame, model.graph.bin_progress[place]) / np.bincount(frame)
    return np.interp(seen.stamps, seen.stamps[rows], progress)


def _unused(name: str, references: list[Reference]) -> str:
    taken = {reference.name for reference in references}
    numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return next(candidate for candidate in numbered if candidate not in taken)


def _list(model: Model) -> None:
    for shown in model.demonstrations:
        steps = model.graph.step_of(shown.progress)
        starts = np.flatnonzero(np.diff(steps, prepend=-1))
        phases = (f"{model.graph.phases[steps[i]]} {shown.stamps[i]:.1f} s" for i in starts)
        print(f"{shown.name}: {', '.join(phases)}")
