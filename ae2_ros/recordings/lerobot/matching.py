"""Tell which frame of a video belongs to each row of an episode."""

import logging

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.lerobot.dataset import VideoPart
from ae2_ros.recordings.sources.video_file import Packets

Times = NDArray[np.float64]
_NO_KEY, _IN_TURN, _OUT_OF_TURN = range(3)

logger = logging.getLogger(__name__)


def own_frames(
    packets: Packets, part: VideoPart, rows: int, fps: float, subject: str
) -> tuple[Times, float]:
    """Give the times of the episode's frames in its file, and the time at which it starts."""
    times = np.sort(packets.times)
    half = min(_period(times, fps), 1 / fps) / 2
    # A video may start late, while its data set still counts from its first frame.
    offset = times[0] if part.starts[0] < times[0] - half else 0.0
    start, stop, limit = (offset + time for time in (part.start, part.stop, part.next_start))
    if start > times[-1] + half:
        raise Ae2Error(f"{subject} should start at {start:.2f} s, after the video's end.")
    end = times[-1] + max(_period(times, fps), 1 / fps)
    lack, borders = offset + part.last_stop - end, offset + np.array(part.starts)
    is_short = lack > half and (times >= borders[-1] - half).sum() != part.last_length
    if is_short and limit < np.inf:  # the last episode is refused for the frames that it lacks
        keys = np.sort(packets.times[packets.is_key])
        if _whole_until(keys, end, borders[1:], lack, half) < limit - half:
            raise Ae2Error(
                f"{subject} may get another episode's frames: the file is {lack:.2f} s shorter "
                "than meta/episodes says, and nothing shows that the loss comes later."
            )
    own = times[(times >= start - half) & (times < min(stop, limit) - half)]
    # Some writers give the last frame's time as the stop, not the time after it.
    with_stop = times[(times >= start - half) & (times < min(stop + half, limit - half))]
    return with_stop if len(own) < rows else own, start


def match_rows(
    frames: Times, start: float, rows: Times, fps: float, subject: str
) -> tuple[Times, Times]:
    """Give each row its frame's time in the video, and its own stamp, counted from 0.

    There are three clocks: the video's, the rows' timestamps, and `fps`. Stamps are the rows'
    where the video agrees with them, and else follow `fps`.
    """
    even = np.arange(len(rows)) / fps
    clocks = [even]
    if (np.diff(rows) > 0).all() and np.abs(rows - even).max() > 1e-3:
        clocks = [rows, rows - rows[0], even]
    if len(frames) == len(rows):
        half = _period(frames, fps) / 2
        agreeing = (c for c in clocks if np.abs(c - c[0] - frames + frames[0]).max() < half)
        clock = next(agreeing, even)
        return frames, clock - clock[0]
    period = _period(frames, fps)
    for clock in clocks if len(frames) else ():
        wanted = start + clock
        nearest = frames[np.searchsorted((frames[1:] + frames[:-1]) / 2, wanted)]
        # A slower camera serves several rows with one frame. At the rows' rate, one is missing.
        is_slower = period > 1.2 * _period(clock, fps)
        reach = period if is_slower else max(period, _period(clock, fps)) / 2
        if (is_slower or len(frames) > len(rows)) and np.abs(nearest - wanted).max() < reach:
            if (spare := frames[-1] - wanted[-1]) > 3 * max(period, 1 / fps):
                logger.warning(
                    "%s: its last %.1f s have no rows, and are not used.", subject, spare
                )
            return nearest, clock - clock[0]
    if len(frames) < len(rows):
        raise Ae2Error(f"{subject} has {len(frames)} of the {len(rows)} frames that it should.")
    raise Ae2Error(
        f"{subject} has {len(frames)} frames in {frames[-1] - frames[0]:.2f} s, "
        f"which do not match its {len(rows)} rows in {np.ptp(clocks[0]):.2f} s."
    )


def _whole_until(keys: Times, end: float, borders: Times, lack: float, reach: float) -> float:
    """The last border between episodes that is surely in place, in a file that lacks frames."""
    whole = -np.inf
    for border in borders:
        if abs(border - end) < reach:  # whole episodes are missing from the end
            return border
        stated, early = (_seam(keys, time, reach) for time in (border, border - lack))
        if stated == _OUT_OF_TURN > early:
            whole = border
        elif stated == _NO_KEY < early:
            break
    return whole


def _seam(keys: Times, time: float, reach: float) -> int:
    """How surely an episode starts at `time`: each begins with a key frame, often out of turn."""
    place = int(np.abs(keys - time).argmin())
    if place == 0 or abs(keys[place] - time) > reach:
        return _NO_KEY
    is_early = keys[place] - keys[place - 1] < np.median(np.diff(keys)) - reach
    return _OUT_OF_TURN if is_early else _IN_TURN


def _period(times: Times, fps: float) -> float:
    return float(np.median(np.diff(times))) if len(times) > 1 else 1 / fps
