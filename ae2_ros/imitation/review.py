"""Find the episodes that a person should look at before learning from them."""

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task import StepGraph

FINISHED = 0.9  # progress that a finished episode reaches
SETBACK = 0.1  # a fall in progress that counts as going back
STALL_SECONDS, STALL_SHARE = 3.0, 0.25  # a stall lasts this long, and this part of a usual run
STALL_PACE = 0.1  # of the usual pace
LOST_SHARE = 0.5


def review(
    progress: NDArray[np.floating], lost: NDArray[np.bool_], fps: float, graph: StepGraph
) -> list[str]:
    """Say what went wrong in one episode, given its smoothed progress; nothing if it went well."""
    if lost.mean() > LOST_SHARE:
        return [f"does not look like this task ({lost.mean():.0%} of its frames)"]
    findings = []
    if stall := _longest_stall(progress, fps, graph):
        findings.append(f"stalled from {stall[0] / fps:.1f} to {stall[1] / fps:.1f} s")
    fall = np.maximum.accumulate(progress) - progress
    low = int(fall.argmax())
    if fall[low] > SETBACK:
        high = progress[low] + fall[low]
        findings.append(f"went back from {high:.0%} to {progress[low]:.0%} at {low / fps:.1f} s")
    if progress.max() < max(FINISHED, graph.edges[-2]):
        findings.append(f"never finished (reached {progress.max():.0%})")
    return findings


def _longest_stall(
    progress: NDArray[np.floating], fps: float, graph: StepGraph
) -> tuple[int, int] | None:
    """Find the first and last frame of the longest standstill. Resting at the end is not one."""
    seconds = max(STALL_SECONDS, STALL_SHARE * graph.duration)
    window = round(seconds * fps) + 1
    if len(progress) < window:
        return None
    work = np.interp(progress, graph.edges, np.cumsum((0.0, *graph.seconds)))
    spans = np.ptp(np.lib.stride_tricks.sliding_window_view(work, window), axis=1)
    still = (spans < STALL_PACE * seconds) & (progress[window - 1 :] < FINISHED)
    runs = np.flatnonzero(np.diff(still, prepend=False, append=False)).reshape(-1, 2)
    if not len(runs):
        return None
    first, stop = runs[np.diff(runs).argmax()]
    return int(first), int(stop) + window - 2
