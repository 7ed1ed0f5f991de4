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


class Fault(str, Enum):
    """How a run has gone wrong."""

    DEVIATION = "deviation"  # a step did not look as it should
    SKIPPED = "skipped"  # a required step was left out
    ABANDONED = "abandoned"  # the robot went home, or back to the start, with steps undone
    STALLED = "stalled"  # it stands still for longer than any good run did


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
    repetition: int = 0  # which turn of a loop this is, from 0
    fault: str = ""  # the value of a `Fault`; empty while the run goes as shown
    fault_region: tuple[float, ...] = ()  # of a deviation: x1, y1, x2, y2 as parts of the frame
