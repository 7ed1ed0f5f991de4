"""Close the loop: notice a dropped block through the wrist camera, and try again.

python examples/retry_dropped_block.py [MODEL]
"""

import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import tyro
from bin_picking import PHASES, Attempt, Slip, advance, make_simulator, succeeded
from simulator import FRAME_RATE, Simulator

from ae2_ros.errors import Ae2Error
from ae2_ros.tracking import Timeline, Tracker

HOLDING = ("carry", "place")
PATIENCE = 1.5  # seconds; a tracker enters a phase a little after the arm does
MOST_RETRIES = 2
TIME_LIMIT = 45.0  # seconds

# Given the seconds since the run began and since this attempt began, name the phase.
Witness = Callable[[float, float], str]


class DropAlarm:
    """The whole decision. It is given two phase names, and nothing of the simulator."""

    def __init__(self) -> None:
        self._agreed_at = 0.0

    def rings(self, intended: str, witnessed: str, now: float) -> bool:
        """True once the arm has meant to hold the block for a while, and is not seen to."""
        if intended not in HOLDING or witnessed in HOLDING:
            self._agreed_at = now
        return now - self._agreed_at >= PATIENCE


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
    retries, began = 0, 0.0
    for now in np.arange(0, TIME_LIMIT, 1 / FRAME_RATE).tolist():
        if alarm.rings(attempt.phase, witness(now, now - began), now) and retries < MOST_RETRIES:
            # As a grasp planner would, the simulator tells a new attempt where the block lies.
            attempt, retries, began = Attempt(simulator.object, rng), retries + 1, now
        advance(simulator, attempt, slip)
        if attempt.finished:
            break
    return Outcome(succeeded(simulator), retries, now)


def camera_witness(tracker: Tracker, simulator: Simulator) -> Witness:
    tracker.reset()
    return lambda now, _: tracker.update(simulator.picture("ego"), now).phase


def timer_witness(timeline: Timeline) -> Witness:
    """Assume that each phase takes as long as it usually does."""
    starts = np.cumsum(timeline.seconds[:-1])
    return lambda _, elapsed: timeline.phases[np.searchsorted(starts, elapsed)]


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
    tracker = Tracker.load(model)
    timeline = tracker.model.timeline
    if timeline.phases != PHASES:
        raise Ae2Error(f"{model} is not a model of the sample task: {', '.join(PHASES)}.")
    outcomes: dict[str, list[Outcome]] = {"tracker": [], "timer": []}
    with closing(make_simulator()) as simulator:
        for number in range(seed, seed + runs):
            witnesses = camera_witness(tracker, simulator), timer_witness(timeline)
            for name, witness in zip(outcomes, witnesses, strict=True):
                outcomes[name].append(run(simulator, witness, number, drop))
                print(f"seed {number}, {name}: {outcomes[name][-1]}", file=sys.stderr)

    print("| Phase from | Block in the goal bin | Runs with a retry | Mean seconds |")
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
