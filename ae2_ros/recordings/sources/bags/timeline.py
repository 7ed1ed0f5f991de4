"""Give a camera's messages an order and a time, from two clocks of which either can fail."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

JUMP = 1.0  # seconds by which the clocks disagree when one of them has jumped
_LONGEST_GAP = 60.0  # seconds without a frame that are believed of one clock
_LONGEST_PAUSE = 3600.0  # and of both; more means that the computer's clock was set
_SOONEST = 1e-3  # seconds: a clock that ticks less from frame to frame is a converter's


def timeline(
    captured: Sequence[int], received: Sequence[int], is_video: bool = False
) -> tuple[NDArray[np.int64], NDArray[np.float64] | None]:
    """Give the messages' order, and in that order their stamps; None if neither clock runs.

    `captured` and `received` are in nanoseconds, in the order of the file.
    """
    camera, recorder = (
        np.array([t - times[0] for t in times], float) / 1e9 for times in (captured, received)
    )
    order = np.arange(len(camera)) if is_video else _order(camera, recorder)
    camera, recorder = camera[order], recorder[order]
    if is_video and (np.diff(camera) > -JUMP).all():  # B-frames come after later frames
        camera = np.sort(camera)
    return order, _stamps(camera, recorder)


def _order(camera: NDArray, recorder: NDArray) -> NDArray[np.int64]:
    """As written, which survives a recorder's clock that jumps. But converters write unsorted."""
    written, by_receipt = np.arange(len(camera)), np.argsort(recorder, kind="stable")
    if np.ptp(camera):
        is_unsorted = _falls(camera[by_receipt]) < _falls(camera)
    else:
        is_unsorted = _falls(recorder) > len(recorder) / 4
    return by_receipt if is_unsorted else written


def _falls(times: NDArray) -> int:
    return int((np.diff(times) < 0).sum())


def _stamps(camera: NDArray, recorder: NDArray) -> NDArray[np.float64] | None:
    """The camera's stamps, but the recorder's wherever they are zero, repeat or jump."""
    steps = np.diff([camera, recorder])
    medians = [np.median(row) for row in steps if len(row)]
    rises = [np.median(row[row > 0]) for row in steps if (row > 0).any()]
    period = next((float(step) for step in (*medians, *rises) if step >= _SOONEST), None)
    if period is None:
        return None if len(camera) > 1 else np.zeros(1)
    stamps, offset = [0.0], -camera[0]
    for stamp, by_recorder in zip(camera[1:].tolist(), steps[1].tolist(), strict=True):
        now = stamps[-1]
        by_camera = stamp + offset - now
        if abs(by_camera - by_recorder) > JUMP or by_camera > _LONGEST_PAUSE:
            offset = now + _likelier(by_camera, by_recorder, period) - stamp
        elif by_camera < 1e-6:
            stamps.append(now + (by_recorder if by_recorder > 0 else period))
            continue
        stamps.append(stamp + offset)
    return np.round(stamps, 9)


def _likelier(one: float, other: float, period: float) -> float:
    """The step of the clock that did not jump is the one that is nearer to the usual step."""
    steps = [step for step in (one, other) if 0 < step < _LONGEST_GAP] or [period]
    return min(steps, key=lambda step: abs(np.log(step / period)))
