"""The gripper and joints of a LeRobot episode."""

from itertools import chain
from typing import Any

import numpy as np

from ae2_ros.recordings.lerobot.episode import Episode
from ae2_ros.recordings.lerobot.files import reading
from ae2_ros.recordings.signals import Signal, as_signals, names_gripper

_STATE = "observation.state"


def episode_signals(episode: Episode) -> list[Signal]:
    """The measured state, and the commanded gripper where none is measured."""
    columns = {
        key: _names(key, feature)
        for key, feature in episode.dataset.features.items()
        if key.startswith(("observation.", "action"))
        and feature["dtype"].startswith(("float", "int", "uint", "bool"))
        and len(feature.get("shape", ())) == 1
    }
    measured = {key: names for key, names in columns.items() if key.startswith("observation.")}
    source = measured if any(map(names_gripper, chain(*measured.values()))) else columns
    wanted = {
        key: names
        for key, names in source.items()
        if key == _STATE or "joint_pos" in key or any(map(names_gripper, names))
    }
    if not wanted:
        return []
    rows = episode.dataset.rows(episode.index, list(wanted))
    series = {}
    with reading(episode.dataset.root):
        for key, names in wanted.items():
            values = np.array(rows[key].to_pylist(), np.float64).reshape(len(rows), -1)
            for name, column in zip(names, values.T, strict=False):
                if key in measured or names_gripper(name):
                    series[name] = episode.stamps.tolist(), column.tolist()
        return as_signals(series)


def _names(key: str, feature: dict[str, Any]) -> list[str]:
    """LeRobot lists a vector's names, or keeps the list under a key such as `motors`."""
    names, size = feature.get("names"), feature["shape"][0]
    if isinstance(names, dict):
        lists = [value for value in names.values() if isinstance(value, list)]
        names = list(chain(*lists) if lists else names)
    if not isinstance(names, list) or len(names) != size:
        names = range(size)
    return [f"{key.removeprefix('observation.')} {name}" for name in names]
