"""The one rule for outputs: a file replaces only an earlier output of its own kind.

A kind is known by its content, not by its name or place. So no recording, label file or part of a
model is ever replaced, whether or not the command was told of it.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ae2_ros.atomic import replacing
from ae2_ros.errors import Ae2Error

_ENDS = 8192  # bytes: every format written here has its header or its tags this near to an end


@dataclass(frozen=True)
class Kind:
    """One kind of output."""

    name: str  # follows "is not"
    pattern: bytes | None = None  # what its start or end holds, if it has no place for `tag`

    @property
    def tag(self) -> str:
        """The comment by which a picture, a video or a page tells its kind."""
        return f"ae2_ros wrote this as {self.name}"

    def holds(self, path: Path) -> bool:
        """Tell whether the file at `path` is of this kind."""
        with path.open("rb") as file:
            start = file.read(_ENDS)
            file.seek(max(path.stat().st_size - _ENDS, len(start)))
            ends = start + file.read()
        return bool(re.search(self.pattern or re.escape(self.tag.encode()), ends, re.DOTALL))


ESTIMATES = Kind("a table of ae2 track", rb"\Atime,phase,progress,confidence,state(,fault)?\r?\n")
SIDE_BY_SIDE = Kind("a side-by-side video")
PLAIN_VIDEO = Kind("a video of VideoWriter")
SCORES = Kind("a score file of ae2 evaluate", rb'\A\{\s*"live":')
REPORT = Kind("a report of ae2 evaluate")
FILM_STRIPS = Kind("a picture of ae2 inspect")
BOXES = Kind("a boxes file", rb"\APK.*/corners\.npy")
BOX_SHEET = Kind("a sheet of ae2 detect")
PROGRESS = Kind("a progress file of ae2 label", rb"\APAR1.*ae2_inputs")
EPISODE_OUTCOMES = Kind("a table of ae2 label", rb"\Aepisode,outcome,fault,at\r?\n")
CHECKPOINT = Kind("a checkpoint of ae2 train", rb"\APK.*?data\.pkl.*?run.*?settings")


def check_output(target: Path, kind: Kind, others: Iterable[Path | None] = ()) -> None:
    """Refuse `target` unless it is new, empty, or an earlier output of this kind.

    `others` are the command's other files, read or written, of which it may be none.
    """
    if target.is_dir():
        raise Ae2Error(f"{target} is a folder; name a file to write.")
    if target.exists() and not target.is_file():  # /dev/stdout, a pipe
        return
    if any(other and other.resolve() == target.resolve() for other in others):
        raise Ae2Error(f"{target} is named twice; give each output a file of its own.")
    if target.exists() and target.stat().st_size and not kind.holds(target):
        raise Ae2Error(
            f"{target} is not {kind.name}, so it will not be replaced; name another file."
        )


@contextmanager
def writing(target: Path, kind: Kind, others: Iterable[Path | None] = ()) -> Iterator[Path]:
    """Yield a path to write to, which becomes `target` on success if `check_output` allows it."""
    check_output(target, kind, others)
    with replacing(target) as partial:
        yield partial
        check_output(target, kind)  # the work may have taken hours
