"""Check what the page sends, before any of it reaches a file."""

import math
from itertools import pairwise
from typing import Any, TypeVar

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.labels.editing import Start
from ae2_ros.recordings.labels.outcomes import EXCLUDE
from ae2_ros.recordings.limits import MAX_ROWS_PER_CLIP, MAX_SECONDS
from ae2_ros.recordings.names import tidy

LONGEST_NAME = 1000
Kind = TypeVar("Kind")


def entry(body: Any, key: str, kind: type[Kind]) -> Kind:
    """One entry of a JSON object."""
    if not (isinstance(body, dict) and key in body and isinstance(body[key], kind)):
        raise Ae2Error(f"The request needs '{key}', of type {kind.__name__}.")
    return body[key]


def seconds(value: Any) -> float:
    """A time in a clip."""
    try:
        time = float(value)
    except (TypeError, ValueError, OverflowError):
        time = math.nan
    if not 0 <= time <= MAX_SECONDS:
        raise Ae2Error(f"{value!r} is not a time in a clip.")
    return time


def phase(body: Any, key: str) -> str:
    """A name, as it will be read back."""
    name = tidy(entry(body, key, str).encode(errors="replace").decode())
    if not 0 < len(name) <= LONGEST_NAME:
        raise Ae2Error(f"A phase's name has 1 to {LONGEST_NAME} characters.")
    return name


def starts(body: Any, key: str) -> list[Start]:
    """One clip's rows."""
    rows = entry(body, key, list)
    if len(rows) > MAX_ROWS_PER_CLIP:
        raise Ae2Error(f"A clip can have {MAX_ROWS_PER_CLIP} labels at most.")
    found = [
        Start(
            None if entry(row, "phase", object) is None else phase(row, "phase"),
            seconds(row.get("start")),
            row.get("guessed") is True,
        )
        for row in rows
    ]
    if any(later.start < earlier.start for earlier, later in pairwise(found)):
        raise Ae2Error("A clip's labels must come in order of time.")
    return found


def outcome(body: Any, key: str) -> tuple[str | None, float | None]:
    """A result, or None for no outcome, and the time at which the run went wrong."""
    if entry(body, key, object) is None:
        return None, None
    result, at = entry(body[key], "result", str), body[key].get("at")
    if result not in ("succeeded", "failed", EXCLUDE):
        raise Ae2Error(f"{result!r} is not an outcome; it is succeeded, failed or {EXCLUDE}.")
    return result, None if at is None else seconds(at)
