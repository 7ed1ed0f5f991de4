"""What the tracker says about a frame."""

import math
from dataclasses import dataclass
from enum import Enum


class State(str, Enum):
    """Whether an estimate can be acted on."""

    WAITING = "waiting"  # no frames
    TRACKING = "tracking"
    LOST = "lost"  # the view is not this task
    DONE = "done"


@dataclass(frozen=True)
class Estimate:
    """Where the robot is in the task, judged from the frames so far.

    Unless the state is `tracking` or `done`, names are empty and quantities are NaN.
    """

    state: State
    phase: str = ""
    progress: float = math.nan  # 0 at the task's start, 1 at its end
    confidence: float = 0.0  # the probability that `phase` is right
    step: int = -1  # index into `phase_names`, where a name can come twice
    phase_names: tuple[str, ...] = ()
    phase_probabilities: tuple[float, ...] = ()
    phase_progress: float = math.nan  # 0 to 1 within the phase
    seconds_left: float = math.nan  # at the pace of the robot's training runs
    demonstration: str = ""  # the demonstration that looks most like this moment
    demonstration_time: float = math.nan  # seconds into it
