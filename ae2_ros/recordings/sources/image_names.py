"""Read the order and the times of a folder's images from their names."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error

_DATE = re.compile(
    r"(?<!\d)(20\d\d)\D?(0[1-9]|1[0-2])\D?([0-3]\d)\D{0,2}([0-2]\d)\D?([0-5]\d)\D?([0-5]\d)(\d*)"
)
_UNITS = {"s": 1.0, "sec": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_SHORTEST_PERIOD = 0.002  # seconds; digits that would step by less are a counter


class Numbering(NamedTuple):
    """The images' numbers from 0, in the order of their names as given."""

    order: NDArray[np.int64]
    values: NDArray[np.float64]  # in `order`: seconds if `is_time`, else frames
    is_time: bool


def read_numbering(folder: Path, names: Sequence[str]) -> Numbering:
    """Take a time if the names hold one, and else their counter."""
    split = [
        re.split(r"(\d+)", _with_unix_time(name.rpartition(".")[0]), flags=re.A) for name in names
    ]
    words = split[0][::2]
    for name, parts in zip(names, split, strict=True):
        if parts[::2] != words:
            raise _mixed(folder, names[0], name)
    fields = list(zip(*(parts[1::2] for parts in split), strict=True))
    seconds, used = _seconds(folder, fields, words)
    moving = [place for place, field in enumerate(fields) if len(set(field)) > 1]
    others = [_counts(fields[place]) for place in moving if place not in used]
    keys = others if seconds is None else [seconds, *others]
    order = np.lexsort(keys[::-1]) if keys else np.arange(len(names))
    steps = np.diff(np.array(keys or [np.zeros(len(names))])[:, order])
    # Any other number rises too, unless it follows whole seconds and counts within them.
    may_restart = seconds is not None and not (seconds % 1).any() and moving[0] in used
    falls = (steps[1:] <= 0).any(0) & ~((steps[0] > 0) & may_restart)
    is_wrong = falls | (steps == 0).all(0)
    if seconds is None:
        is_wrong |= steps[0] == 0
    if is_wrong.any():
        first = int(is_wrong.argmax())
        raise _mixed(folder, names[order[first]], names[order[first + 1]])
    values = keys[0][order] - keys[0][order[0]]
    return Numbering(order, values if seconds is None else _spread(values), seconds is not None)


def _mixed(folder: Path, one: str, other: str) -> Ae2Error:
    return Ae2Error(
        f"{folder} mixes two series of images, as in {one} and {other}; give each its own folder."
    )


def _with_unix_time(stem: str) -> str:
    """Write a date and time of day as seconds, which is how other names have it."""

    def unix(match: re.Match[str]) -> str:
        try:
            moment = datetime.fromisoformat("{}-{}-{}T{}:{}:{}+00:00".format(*match.groups()))
        except ValueError:
            return match[0]
        return f"{moment.timestamp():.0f}{'.' * bool(match[7])}{match[7]}"

    return _DATE.sub(unix, stem, count=1)


def _counts(field: Sequence[str]) -> NDArray[np.float64]:
    """From the least, since nanoseconds since 1970 do not fit a float."""
    least = min(map(int, field))
    return np.array([int(digits) - least for digits in field], np.float64)


def _seconds(
    folder: Path, fields: Sequence[Sequence[str]], words: Sequence[str]
) -> tuple[NDArray[np.float64] | None, tuple[int, ...]]:
    """The first time in the names that moves, and which of their numbers make it up."""
    for place, field in enumerate(fields):
        whole, after = _counts(field), words[place + 1]
        epoch = next((u for u in (1, 1e3, 1e6, 1e9) if 1e9 <= min(map(int, field)) / u < 4e9), None)
        if place + 1 < len(fields) and epoch in (None, 1):
            widest = max(map(len, fields[place + 1]))
            is_name = words[place][-1:].isalpha() and not epoch and not whole.any() and widest < 3
            repeats = len(set(field)) < len(field)  # as seconds do, and a counter does not
            is_fraction = (epoch and widest in (3, 6, 7, 8, 9)) or (repeats and 6 <= widest <= 9)
            if (after == "." and not is_name) or (after in ("_", "-") and is_fraction):
                unit = 1 if epoch else _UNITS.get(words[place + 2].strip("_"), 1)
                times = _with_fraction(folder, whole, fields[place + 1])
                if times is not None:
                    return times / unit, (place, place + 1)
        per_second = epoch or _UNITS.get(after.strip("_"))
        if per_second and whole.any():
            return whole / per_second, (place,)
    return None, ()


def _with_fraction(folder: Path, whole: NDArray, digits: Sequence[str]) -> NDArray | None:
    """`.5` is half a second, but 5 nanoseconds to a writer that does not pad."""
    widest = max(map(len, digits))
    decimal = whole + [float(f"0.{part}") for part in digits]
    unpadded = whole + [int(part) / 10 ** (3 * -(-widest // 3)) for part in digits]
    readings = [decimal]
    if len(set(map(len, digits))) > 1 and not any(re.match(r"0\d", part) for part in digits):
        has_last_zero = any(re.search(r"\d0$", part) for part in digits)
        readings = [unpadded] if has_last_zero else sorted([decimal, unpadded], key=_unevenness)
    if len(set(digits)) < 2 or np.median(np.diff(np.sort(readings[0]))) < _SHORTEST_PERIOD:
        return None
    if len(readings) == 2:
        orders = [np.argsort(times) for times in readings]
        if (orders[0] != orders[1]).any() and 2 * _unevenness(readings[0]) > _unevenness(
            readings[1]
        ):
            raise Ae2Error(
                f"The times in the names in {folder} differ in their number of digits, "
                "so their order is unclear; pad them with zeros to one length."
            )
    return readings[0]


def _unevenness(times: NDArray) -> float:
    steps = np.diff(np.sort(times))
    return float(steps.std() / (steps.mean() or 1))


def _spread(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Space out the images that share a time, as when the names give whole seconds."""
    times, firsts, counts = np.unique(seconds, return_index=True, return_counts=True)
    if counts.max() == 1:
        return seconds
    period = np.diff(times).min() / counts.max()
    places = np.arange(len(seconds)) - np.repeat(firsts, counts)
    places[: counts[0]] += counts.max() - counts[0]  # the recording began within its first second
    return seconds + (places - places[0]) * period
