"""`ae2 track`: follow a recording as the node would."""

import csv as csv_module
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ae2_ros.drawing import VideoWriter, side_by_side
from ae2_ros.encoder.session import Device
from ae2_ros.output_files import ESTIMATES, SIDE_BY_SIDE, check_output, writing
from ae2_ros.recordings import open_recording
from ae2_ros.sample import video_path
from ae2_ros.task import Estimate, StepGraph
from ae2_ros.tracker import Tracker

FORMULA_STARTS = ("=", "+", "-", "@")


def main(
    model: str,
    recording: str,
    /,
    csv: Path | None = None,
    video: Path | None = None,
    camera: str | None = None,
    episode: int | None = None,
    device: Device = "auto",
) -> None:
    """Print each change of phase, state or fault in a recording, judged from past frames only.

    Args:
        model: A model folder, or `sample`.
        recording: A video, a folder of images, a bag, a LeRobot data set, or `sample`.
        csv: Write a row for each frame: time, phase, progress, confidence, state, fault.
        video: Write the recording beside the matching demonstration, as .mp4.
        camera: The image topic or camera, if there are several.
        episode: The episode, for a LeRobot data set.
        device: Where the encoder runs.
    """
    source = video_path(recording)
    if csv:
        check_output(csv, ESTIMATES, [source, video])
    if video:
        check_output(video, SIDE_BY_SIDE, [source])
    frames = open_recording(source, camera, episode).frames()
    tracker = Tracker.load(model, device)
    with ExitStack() as outputs:
        write_row = outputs.enter_context(_table(csv)) if csv else None
        film = outputs.enter_context(VideoWriter(video, SIDE_BY_SIDE)) if video else None
        said = None
        for frame, estimate in tracker.track(frames):
            if (estimate.state, estimate.step, estimate.repetition, estimate.fault) != said:
                said = estimate.state, estimate.step, estimate.repetition, estimate.fault
                print(_line(frame.stamp, estimate, tracker.model.graph))
            if write_row:
                write_row(frame.stamp, estimate)
            if film:
                film.write(side_by_side(frame.rgb, estimate, tracker.model), frame.stamp)


def _line(stamp: float, estimate: Estimate, graph: StepGraph) -> str:
    turn = f", turn {estimate.repetition + 1}" if graph.loop_of(estimate.step) else ""
    fault = f"  FAULT: {estimate.fault}" if estimate.fault else ""
    return f"{stamp:7.2f} s  {estimate.state.value:8}  {estimate.phase}{turn}{fault}".rstrip()


@contextmanager
def _table(path: Path) -> Iterator[Callable[[float, Estimate], None]]:
    with (
        writing(path, ESTIMATES) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv_module.writer(file, lineterminator="\n")
        writer.writerow(["time", "phase", "progress", "confidence", "state", "fault"])

        def write_row(stamp: float, estimate: Estimate) -> None:
            # An apostrophe keeps a spreadsheet from running a phase's name as a formula.
            phase = "'" * estimate.phase.startswith(FORMULA_STARTS) + estimate.phase
            progress = "" if math.isnan(estimate.progress) else f"{estimate.progress:.4f}"
            confidence, state = f"{estimate.confidence:.4f}", estimate.state.value
            writer.writerow([f"{stamp:.3f}", phase, progress, confidence, state, estimate.fault])

        yield write_row
