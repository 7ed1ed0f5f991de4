"""Replay a run with a robot's mishaps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded

LATEST_START = 0.25  # of the clip
SPEEDS = (0.6, 1.6)
FREEZE = 0.4  # of the clip's length
JUMP_BACK_TO = 0.4  # of the way come
JUMP_BETWEEN = (0.5, 0.9)  # of the clip


@dataclass(frozen=True, eq=False)
class Run:
    """Embedded frames, and where the robot really was."""

    name: str
    embedded: Embedded
    steps: NDArray[np.int64]
    progress: NDArray[np.float64]

    @property
    def stamps(self) -> NDArray[np.float64]:
        """Seconds, one a frame."""
        return self.embedded.stamps


def disturb(
    stamps: NDArray, rng: np.random.Generator, count: int | None = None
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
    frames = np.searchsorted((times[1:] + times[:-1]) / 2, shown).astype(np.int64)
    frames = np.append(frames, np.arange(len(times), len(stamps)))
    return frames, np.arange(len(frames)) * period
