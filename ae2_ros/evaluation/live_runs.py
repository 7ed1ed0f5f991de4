"""Replay a run with a robot's mishaps."""

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder.frames import nearest_frames

LATEST_START = 0.25  # of the clip
SPEEDS = (0.6, 1.6)
FREEZE = 0.4  # of the clip's length
JUMP_BACK_TO = 0.4  # of the way come
JUMP_BETWEEN = (0.5, 0.9)  # of the clip


def disturb(
    stamps: NDArray, rng: np.random.Generator, count: int
) -> tuple[NDArray[np.int64], NDArray]:
    """Which frames to play, and when: a late start, another speed, a freeze and a jump back.

    Only the first `count` frames are disturbed. The others follow as they are.
    """
    times = stamps[:count] - stamps[0]
    length, period = times[-1], float(np.median(np.diff(times)))
    stride = period * rng.uniform(*SPEEDS)
    start, jump = rng.uniform(0, LATEST_START) * length, rng.uniform(*JUMP_BETWEEN) * length
    shown = np.concatenate(
        [np.arange(start, jump, stride), np.arange(JUMP_BACK_TO * jump, length + stride, stride)]
    )
    frozen = rng.integers(len(shown))
    shown = np.insert(shown, frozen, np.full(round(FREEZE * length / period), shown[frozen]))
    frames = nearest_frames(times, shown)
    frames = np.append(frames, np.arange(len(times), len(stamps)))
    return frames, np.arange(len(frames)) * period
