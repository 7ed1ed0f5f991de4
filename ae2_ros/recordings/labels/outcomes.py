"""outcomes.csv: how each run ended, and which clips to leave out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.labels.table import read_seconds, read_table
from ae2_ros.recordings.names import ClipNames, name_key

OUTCOMES_FILE = "outcomes.csv"
EXCLUDE = "exclude"

Result = Literal["succeeded", "failed"]
_RESULTS: dict[str, Result] = {
    "succeeded": "succeeded",
    "success": "succeeded",
    "failed": "failed",
    "failure": "failed",
}


@dataclass(frozen=True)
class Outcome:
    """How a run ended."""

    result: Result
    at: float | None = None  # seconds: when it went wrong, which a run that recovered has too


def read_outcomes(path: Path, clips: ClipNames) -> tuple[dict[str, Outcome], set[str]]:
    """Give the outcomes by the name of their clip, and the names of the excluded clips."""
    said: dict[str, Outcome | None] = {}
    for (video, typed, at), origin in read_table(path, ("video", "outcome"), optional=("at",)):
        word = name_key(typed)
        if word in _RESULTS:
            outcome = Outcome(_RESULTS[word], read_seconds(at, origin) if at else None)
        elif word in (EXCLUDE, "excluded"):
            outcome = None
        else:
            raise Ae2Error(
                f"{origin}: {typed!r} is not an outcome; write succeeded, failed or {EXCLUDE}."
            )
        for clip in clips.find_all(video, origin):
            if said.setdefault(clip, outcome) != outcome:
                raise Ae2Error(f"{origin}: an earlier row says otherwise of {clip}; keep one.")
    outcomes = {clip: outcome for clip, outcome in said.items() if outcome}
    return outcomes, said.keys() - outcomes.keys()
