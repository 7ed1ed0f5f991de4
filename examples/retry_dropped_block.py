"""Close the loop: notice a dropped block through the wrist camera, and try again.

python examples/retry_dropped_block.py [MODEL]
"""

import math
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import tyro
from bin_picking import PHASES, Attempt, Slip, advance, make_simulator, succeeded
from simulator import FRAME_RATE, Simulator

from ae2_ros.errors import Ae2Error
from ae2_ros.task import StepGraph
from ae2_ros.tracker import Tracker

HOLDING = ("carry", "place")
SETBACK = 0.1  # a fall in progress this large means that the block is gone
SETTLING = 0.5  # seconds from the alarm to the next attempt, in which the block comes to rest
MOST_RETRIES = 2
TIME_LIMIT = 45.0  # seconds

Witness = Callable[[float], float]  # gives the progress, at so many seconds into the run


class DropAlarm:
    """The whole decision. It is given nothing of the simulator's state."""

    def __init__(self) -> None:
        self._furthest = 0.0

    def rings(self, intended_phase: str, progress: float) -> bool:
        """True if, while the arm means to hold the block, progress falls or is lost (NaN)."""
        if intended_phase not in HOLDING:
            return False
        self._furthest = max(self._furthest, progress)
        return math.isnan(progress) or progress < self._furthest - SETBACK


@dataclass(frozen=True)
class Outcome:
    success: bool
    retries: int
    seconds: float


def run(simulator: Simulator, witness: Witness, seed: int, drop: bool) -> Outcome:
    """Do the task once. The seed fixes the layout, the speeds and the height of the drop."""
    rng = np.random.default_rng(seed)
    simulator.reset(rng)
    attempt, alarm, slip = Attempt(simulator.object, rng), DropAlarm(), Slip(rng) if drop else None
    retries, retry_at = 0, math.inf
    for now in (np.arange(TIME_LIMIT * FRAME_RATE) / FRAME_RATE).tolist():
        if alarm.rings(attempt.phase, witness(now)) and retries < MOST_RETRIES:
            retry_at = min(retry_at, now + SETTLING)
        if now >= retry_at:
            # As a grasp planner would, the simulator tells a new attempt where the block lies.
            attempt, alarm = Attempt(simulator.object, rng), DropAlarm()
            retries, retry_at = retries + 1, math.inf
        advance(simulator, attempt, slip)
        if attempt.finished:
            break
    return Outcome(succeeded(simulator), retries, now)


def camera_witness(tracker: Tracker, simulator: Simulator) -> Witness:
    tracker.reset()
    return lambda now: tracker.update(simulator.picture("ego"), now).progress


def timer_witness(graph: StepGraph) -> Witness:
    """Assume that the run takes as long as it usually does."""
    return lambda now: min(now / graph.duration, 1.0)


def main(model: str = "sample", /, runs: int = 30, seed: int = 1000, drop: bool = True) -> None:
    """Compare the script that watches the tracker with the same script on a timer.

    Args:
        model: A model of the sample task.
        runs: How many runs each script gets. Both get the same ones.
        seed: The first run's seed; the others follow it.
        drop: Open the fingers once in each run. Without it, every retry is a false alarm.
    """
    if runs < 1:
        raise Ae2Error(f"--runs must be 1 or more, not {runs}.")
    tracker = Tracker.load(model, threads=1)
    graph = tracker.model.graph
    if graph.phases != PHASES:
        raise Ae2Error(f"{model} is not a model of the sample task: {', '.join(PHASES)}.")
    outcomes: dict[str, list[Outcome]] = {"tracker": [], "timer": []}
    with closing(make_simulator()) as simulator:
        for number in range(seed, seed + runs):
            witnesses = camera_witness(tracker, simulator), timer_witness(graph)
            for name, witness in zip(outcomes, witnesses, strict=True):
                outcomes[name].append(run(simulator, witness, number, drop))
                print(f"seed {number}, {name}: {outcomes[name][-1]}", file=sys.stderr)

    print("| Progress from | Block in the goal bin | Runs with a retry | Mean seconds |")
    print("|---|---|---|---|")
    for name, results in outcomes.items():
        successes = sum(result.success for result in results)
        retried = sum(result.retries > 0 for result in results)
        seconds = np.mean([result.seconds for result in results])
        print(f"| {name} | {successes} of {runs} | {retried} | {seconds:.1f} |")


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except Ae2Error as error:
        sys.exit(str(error))
