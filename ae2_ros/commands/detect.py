"""`ae2 detect`: find hands and objects, for the paper's encoder."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import tyro

from ae2_ros.drawing.picture_file import write_picture
from ae2_ros.errors import Ae2Error
from ae2_ros.learning.detection.sheet import draw_sheet
from ae2_ros.output_files import BOX_SHEET, BOXES, check_output, writing
from ae2_ros.progress_bar import with_progress
from ae2_ros.recordings import TaskOptions, load_task, write_boxes
from ae2_ros.recordings.boxes import BOXES_FILE


def main(
    task: Path,
    /,
    objects: tuple[str, ...] = (),
    hand: str = "hand, robot gripper",
    hands: Literal[1, 2] = 1,
    every: float = 0.5,
    detector: str = "google/owlvit-base-patch32",
    size: int | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    options: tyro.conf.OmitArgPrefixes[TaskOptions] = TaskOptions(),  # noqa: B008
) -> None:
    """Find hands and objects in a task's clips, and draw a sheet for checking them.

    Args:
        task: A task folder or a LeRobot data set.
        objects: Up to two objects. Commas give one several names: "banana, toy" "plate, box".
        hand: What a hand looks like, with commas between the names.
        hands: How many hands or grippers do the task.
        every: Seconds between the frames that are looked at.
        detector: An OWL-ViT or OWLv2 model: its name on the Hugging Face hub, or a folder.
        size: The detector's input, in pixels a side, if not its own. Smaller is faster.
        out: The boxes file, if not TASK/boxes.npz. The sheet goes beside it, as a .jpg.
        overwrite: Replace a boxes file or a sheet that is already there.
    """
    out = out or options.boxes or task / BOXES_FILE
    sheet = out.with_name(f"{out.stem}_sheet.jpg")
    things = [
        [name.strip() for name in text.split(",") if name.strip()] for text in (hand, *objects)
    ]
    if len(objects) > 2:
        raise Ae2Error(f'--objects takes two at most, not {len(objects)}; quote as in "red cup".')
    if not all(things):
        raise Ae2Error("--hand and --objects need names that are not empty.")
    if not every > 0:
        raise Ae2Error(f"--every must be more than 0 seconds, not {every:g}.")
    for path, kind in ((out, BOXES), (sheet, BOX_SHEET)):
        check_output(path, kind)
        if path.exists() and not overwrite:
            raise Ae2Error(f"{path} exists; pass --overwrite, or name another file with --out.")
    clips = load_task(task, replace(options, boxes=None)).clips

    # torch takes seconds to import, so mistakes in the arguments are told first.
    from ae2_ros.learning.detection.clip_boxes import detect_boxes
    from ae2_ros.learning.detection.detector import Detector

    # Opened first, to tell of a folder that cannot be written before the long work.
    with writing(out, BOXES) as partial:
        model = Detector(detector, things, size)
        found = [
            (clip.recording, detect_boxes(clip.recording, model, every, hands))
            for clip in with_progress(clips, "Detecting", len(clips))
        ]
        write_boxes(partial, {recording.name: boxes for recording, boxes in found})
    write_picture(sheet, draw_sheet(found, [hand, hand if hands == 2 else "", *objects]), BOX_SHEET)
    frames = sum(len(boxes.stamps) for _, boxes in found)
    print(f"Wrote {out}: {frames} frames of {len(found)} clips. Check the boxes on {sheet}.")
