"""When each step of the task starts in one clip."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ae2_ros.errors import Ae2Error

_ROUNDING = 1e-3  # seconds: a start written as 0.067 means the frame at 0.0667
_END_SLACK = 1.0  # seconds: a player shows 0:09 for a clip of 8.6 s
_SQUEEZED = 0.02  # of a clip: minutes that are read as seconds fit into a sixtieth of it
_UNITS = "Times are in seconds, or like 0:03 for three seconds."


class Mark(NamedTuple):
    """A phase's start as someone wrote it."""

    phase: str | None  # None marks the end of the task
    start: float
    origin: str  # the file, line and clip, for messages


@dataclass(frozen=True)
class Labels:
    """One clip's rows, in order of time."""

    steps: tuple[int, ...]  # indices into `Task.phases`; a retry goes back
    starts: tuple[float, ...]  # seconds from the clip's first frame
    end: float | None = None  # from here on, the clip is not the task
    origins: tuple[str, ...] = field(default=(), compare=False)  # of each row, then of `end`
    names: tuple[str, ...] = field(default=(), compare=False)  # each row's phase

    def marks(self) -> list[Mark]:
        """The rows as they were written, which hold whatever the task's steps come to be."""
        rows: list = [*zip(self.names, self.starts, strict=True), (None, self.end)]
        rows = rows[:-1] if self.end is None else rows
        return [Mark(name, start, self._origin(row)) for row, (name, start) in enumerate(rows)]

    def step_at(self, stamps: ArrayLike) -> NDArray[np.int64]:
        """Give each stamp's step, or -1 where the frame is not the task."""
        times = [*self.starts, np.inf if self.end is None else self.end]
        rows = np.searchsorted(times, np.asarray(stamps) + _ROUNDING, side="right")
        return np.array([-1, *self.steps, -1], dtype=np.int64)[rows]

    def check_within(self, stamps: ArrayLike) -> None:
        """Refuse a label at a time that the clip, with these stamps, does not have."""
        stamps = np.asarray(stamps, dtype=np.float64)
        length = stamps.max() + (np.median(np.diff(stamps)) if len(stamps) > 1 else 0.0)
        bounds = [(start, length + _ROUNDING) for start in self.starts]
        if self.end is not None:
            bounds.append((self.end, length + _END_SLACK))
        for row, (time, bound) in enumerate(bounds):
            if time > bound:
                raise Ae2Error(
                    f"{self._origin(row)}: the label is at {time:g} s, "
                    f"but the clip lasts {length:.2f} s."
                )
        times = np.array([*self.starts, np.inf if self.end is None else self.end])
        held = np.diff(np.searchsorted(np.sort(stamps) + _ROUNDING, times))
        for row in np.flatnonzero(held == 0)[:1]:
            following = "the end" if row == len(held) - 1 else f"the next, at {times[row + 1]:g} s"
            raise Ae2Error(
                f"{self._origin(row)}: no frame lies between this row, at {times[row]:g} s, and "
                f"{following}. {_UNITS}"
            )
        task = min(times[-1], length) - times[0]
        if len(self.starts) > 2 and times[-2] - times[0] < _SQUEEZED * task:
            raise Ae2Error(
                f"{self._origin(len(held) - 1)}: every phase starts in the first {times[-2]:g} s "
                f"of a clip that lasts {length:.2f} s. {_UNITS}"
            )

    def _origin(self, row: int) -> str:
        return self.origins[row] if self.origins else f"Label {row + 1}"
