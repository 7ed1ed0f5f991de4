"""A robot's gripper and joints over a recording, and the moments at which they change."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

GRIPPER_WORDS = ("gripper", "finger", "jaw", "claw", "knuckle", "suction", "vacuum")
_FINEST = 0.025  # seconds over which a speed is taken, at least
_MOVING = 0.12  # of a signal's top speed
_BRIEF = 0.15  # seconds: a shorter pause is none, and a shorter movement is one moment
_NOISE = 0.1  # of a signal's range: one that usually jitters more says nothing
_FEW = 20  # samples, too few to tell noise from movement


class Signal(NamedTuple):
    """One number over time."""

    name: str
    stamps: NDArray[np.float64]  # rising seconds from the recording's first frame
    values: NDArray[np.float64]  # from 0 at its lowest to 1 at its highest

    @property
    def is_gripper(self) -> bool:
        """Whether its name says so."""
        return names_gripper(self.name)


def names_gripper(name: str) -> bool:
    """Tell whether a joint, topic or column is a gripper's."""
    return any(word in name.lower() for word in GRIPPER_WORDS)


def as_signals(series: Mapping[str, tuple[Sequence[float], Sequence[float]]]) -> list[Signal]:
    """Scale (stamps, values) pairs, and drop those that are constant or only noise."""
    signals = []
    for name, pair in series.items():
        samples = np.array(pair, np.float64).reshape(2, -1)
        stamps, values = samples[:, np.isfinite(samples).all(0)]
        stamps, firsts = np.unique(stamps, return_index=True)
        if len(stamps) > 1 and (span := np.ptp(values[firsts])) > 0:
            scaled = (values[firsts] - values[firsts].min()) / span
            if len(stamps) < _FEW or np.median(np.abs(np.diff(scaled))) < _NOISE:
                signals.append(Signal(name, stamps, scaled))
    return signals


def changes(signals: Sequence[Signal]) -> list[float]:
    """The times at which a gripper, or the arm as a whole, starts or stops moving."""
    groups = [[signal] for signal in signals if signal.is_gripper]
    groups.append([signal for signal in signals if not signal.is_gripper])
    return sorted({time for group in groups if group for time in _starts_and_stops(group)})


def _starts_and_stops(group: Sequence[Signal]) -> list[float]:
    stamps = group[0].stamps
    is_new = np.diff(stamps // _FINEST, prepend=-np.inf) > 0
    stamps = stamps[is_new | (np.diff(stamps, append=np.inf) > _FINEST)]
    values = np.array([np.interp(stamps, one.stamps, one.values) for one in group])
    speed = (np.abs(np.diff(values)) / np.maximum(np.diff(stamps), _FINEST)).mean(0)
    moving = np.concatenate([[False], speed > _MOVING * speed.max(initial=0), [False]])
    spans = np.flatnonzero(np.diff(moving)).reshape(-1, 2)
    if not len(spans):
        return []
    # A movement starts at the first sample that differs, and stops at the last.
    starts, stops = stamps[spans[:, 0] + 1], stamps[spans[:, 1]]
    paused = stamps[spans[1:, 0]] - stops[:-1] >= _BRIEF
    starts, stops = starts[np.append(True, paused)], stops[np.append(paused, True)]
    return [*starts.tolist(), *stops[stops - starts >= _BRIEF].tolist()]
