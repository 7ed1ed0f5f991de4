"""`ae2 inspect`."""

import logging
from collections import Counter
from pathlib import Path

import tyro
from rich.cells import cell_len, set_cell_size

from ae2_ros.drawing.film_strip import Strip, draw_strips, read_strip
from ae2_ros.drawing.picture_file import write_picture
from ae2_ros.errors import Ae2Error
from ae2_ros.output_files import FILM_STRIPS, check_output
from ae2_ros.recordings import Recording, Task, TaskOptions
from ae2_ros.recordings.loading import find_clips, task_of
from ae2_ros.recordings.names import tidy
from ae2_ros.recordings.selection import unreadable

CLIPS_PER_SHEET = 40

logger = logging.getLogger(__name__)


def main(
    task: Path,
    /,
    out: Path = Path("inspect.png"),
    options: tyro.conf.OmitArgPrefixes[TaskOptions] = TaskOptions(),  # noqa: B008
) -> None:
    """Show what training will see of a task: its clips, and a film strip of each with its phases.

    Args:
        task: A task folder or a LeRobot data set.
        out: The picture to write. With more than 40 clips, NAME-2.png and so on follow it.
    """
    if out.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise Ae2Error(f"{out} must end in .png or .jpg.")
    loaded = task_of(task, options, find_clips(task, options))
    pages = {
        out.with_stem(f"{out.stem}-{page}") if page > 1 else out: first
        for page, first in enumerate(range(0, len(loaded.clips), CLIPS_PER_SHEET), start=1)
    }
    for sheet in pages:
        check_output(sheet, FILM_STRIPS)
    width = max(cell_len(tidy(clip.recording.name)) for clip in loaded.clips)
    print(f"{'clip':{width}}  split  view  seconds  frames   rate         size  phases")
    faults: list[tuple[Recording, Ae2Error]] = []
    wrong_labels = []
    sheets = []
    for sheet, first in pages.items():
        strips = []
        for clip in loaded.clips[first : first + CLIPS_PER_SHEET]:
            try:
                strips.append(read_strip(clip))
            except Ae2Error as error:
                faults.append((clip.recording, error))
                continue
            print(_row(strips[-1], loaded, width), flush=True)
            try:
                if clip.labels:
                    clip.labels.check_within(strips[-1].stamps)
            except Ae2Error as error:
                wrong_labels.append(error)
        if strips:
            write_picture(sheet, draw_strips(strips, loaded.phases), FILM_STRIPS)
            sheets.append(sheet)
    _summarise(loaded, sheets)
    errors = wrong_labels + (
        [unreadable(faults, len(loaded.clips), options.exclude)] if faults else []
    )
    if errors:
        raise Ae2Error("\n".join(map(str, errors)))


def _row(strip: Strip, task: Task, width: int) -> str:
    clip, labels = strip.clip, strip.clip.labels
    marks = []
    if labels:
        rows = zip(labels.steps, labels.starts, strict=True)
        marks = [f"{task.phases[step]} {round(start, 2):g}" for step, start in rows]
        marks += [] if labels.end is None else [f"end {round(labels.end, 2):g}"]
    return (
        f"{set_cell_size(tidy(clip.recording.name), width)}  {clip.split:5}  {clip.view:4}  "
        f"{strip.seconds:7.1f}  {len(strip.stamps):6}  {strip.rate:5.1f}  "
        f"{' x '.join(map(str, strip.size)):>11}  {', '.join(marks) or '-'}"
    )


def _summarise(task: Task, sheets: list[Path]) -> None:
    groups = Counter(f"{clip.split} {clip.view}" for clip in task.clips)
    cameras = Counter(clip.episode for clip in task.clips if clip.episode is not None)
    print(f"\nClips: {', '.join(f'{count} {group}' for group, count in groups.items())}")
    print(f"Labelled: {sum(clip.labels is not None for clip in task.clips)}")
    print(f"With boxes: {sum(clip.boxes is not None for clip in task.clips)}")
    print(f"Synchronised episodes: {sum(count > 1 for count in cameras.values())}")
    print(f"Phases: {' > '.join(task.phases)}")
    print(f"Film strips: {', '.join(map(str, sheets)) or 'none'}")
    try:
        task.require_training_clips()
    except Ae2Error as error:  # the task can still be evaluated on
        logger.warning("%s", error)
