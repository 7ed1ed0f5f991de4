"""When each step of the task starts in one clip."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ae2_ros.errors import Ae2Error

_ROUNDING = 1e-3  # seconds: a start written as 0.067 means the frame at 0.0667
_END_SLACK = 1.0  # seconds: a player shows 0:09 for a clip of 8.6 s


@dataclass(frozen=True)
class Labels:
    """One clip's rows, in order of time."""

    steps: tuple[int, ...]  # indices into `Task.phases`; a retry goes back
    starts: tuple[float, ...]  # seconds from the clip's first frame
    end: float | None = None  # from here on, the clip is not the task
    origins: tuple[str, ...] = field(default=(), compare=False)  # of each row, then of `end`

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
        if (self.step_at(stamps) < 0).all():
            raise Ae2Error(f"{self._origin(0)}: no frame lies between this row and the end.")

    def _origin(self, row: int) -> str:
        return self.origins[row] if self.origins else f"Label {row + 1}"
