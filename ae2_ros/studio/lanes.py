"""A recording's signals, as the timeline draws them."""

from typing import Any

import numpy as np

from ae2_ros.recordings import Recording
from ae2_ros.recordings.lerobot.episode import Episode
from ae2_ros.recordings.lerobot.signals import episode_signals
from ae2_ros.recordings.signals import Signal, changes
from ae2_ros.recordings.sources.bags.bag import Bag
from ae2_ros.recordings.sources.bags.signals import bag_signals

_GRIPPER_LANES = 2  # a gripper's joints all move alike
_JOINTS = 16
_TOLERANCE = 0.02  # of a lane's height


def lanes(recording: Recording) -> dict[str, Any]:
    """A lane for each gripper and one for all the joints, and the times to snap to."""
    if isinstance(recording, Episode):
        signals = episode_signals(recording)
    else:
        signals = bag_signals(recording) if isinstance(recording, Bag) else []
    grippers: list[Signal] = []
    for signal in (signal for signal in signals if signal.is_gripper):
        if len(grippers) < _GRIPPER_LANES and not any(_mimics(signal, one) for one in grippers):
            grippers.append(signal)
    joints = [signal for signal in signals if not signal.is_gripper][:_JOINTS]
    drawn = [{"name": signal.name, "lines": [_line(signal)]} for signal in grippers]
    if joints:
        drawn.append({"name": "joints", "lines": list(map(_line, joints))})
    return {"signals": drawn, "changes": changes([*grippers, *joints])}


def _mimics(one: Signal, other: Signal) -> bool:
    values = np.interp(other.stamps, one.stamps, one.values)
    return min(np.abs(same - other.values).max() for same in (values, 1 - values)) < 0.1


def _line(signal: Signal) -> list[list[float]]:
    """Keep the samples on either side of each visible change."""
    changed = np.diff(np.round(signal.values / _TOLERANCE)) != 0
    kept = np.append(True, changed) | np.append(changed, True)
    return [signal.stamps[kept].round(3).tolist(), signal.values[kept].round(3).tolist()]
