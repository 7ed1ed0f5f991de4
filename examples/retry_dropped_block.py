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
from ae2_ros.tracker import Tracker

SETTLING = 0.5  # seconds from the alarm to the next attempt, in which the block comes to rest
MOST_RETRIES = 2
TIME_LIMIT = 45.0  # seconds

# The whole decision: whether to try again, so many seconds into the run. It is given nothing of
# the simulator's state.
Alarm = Callable[[float], bool]


@dataclass(frozen=True)
class Outcome:
    success: bool
    retries: int
    seconds: float


def run(simulator: Simulator, alarm: Alarm, seed: int, drop: bool) -> Outcome:
    """Do the task once. The seed fixes the layout, the speeds and the height of the drop."""
    rng = np.random.default_rng(seed)
    simulator.reset(rng)
    attempt, slip = Attempt(simulator.object, rng), Slip(rng) if drop else None
    retries, retry_at = 0, math.inf
    for now in (np.arange(TIME_LIMIT * FRAME_RATE) / FRAME_RATE).tolist():
        if alarm(now) and retries < MOST_RETRIES:
            retry_at = min(retry_at, now + SETTLING)
        if now >= retry_at:
            # As a grasp planner would, the simulator tells a new attempt where the block lies.
            attempt = Attempt(simulator.object, rng)
            retries, retry_at = retries + 1, math.inf
        advance(simulator, attempt, slip)
        if attempt.finished:
            break
    return Outcome(succeeded(simulator), retries, now)


def new_fault(tracker: Tracker, simulator: Simulator) -> Alarm:
    """Ring when a fault is raised. It stands, without ringing, until the retry has put it right."""
    tracker.reset()
    standing = ""

    def alarm(now: float) -> bool:
        nonlocal standing
        before, standing = standing, tracker.update(simulator.picture("ego"), now).fault
        return bool(standing and not before)

    return alarm


def main(model: str = "sample", /, runs: int = 30, seed: int = 1000, drop: bool = True) -> None:
    """Compare the script that watches the tracker with the same script blind.

    Args:
        model: A model of the sample task.
        runs: How many runs each script gets. Both get the same ones.
        seed: The first run's seed; the others follow it.
        drop: Open the fingers once in each run. Without it, every retry is a false alarm.
    """
    if runs < 1:
        raise Ae2Error(f"--runs must be 1 or more, not {runs}.")
    tracker = Tracker.load(model, threads=1)
    if tracker.model.graph.phases != PHASES:
        raise Ae2Error(f"{model} is not a model of the sample task: {', '.join(PHASES)}.")
    outcomes: dict[str, list[Outcome]] = {"tracker": [], "nothing": []}
    with closing(make_simulator()) as simulator:
        for number in range(seed, seed + runs):
            alarms = new_fault(tracker, simulator), lambda _: False
            for name, alarm in zip(outcomes, alarms, strict=True):
                outcomes[name].append(run(simulator, alarm, number, drop))
                print(f"seed {number}, {name}: {outcomes[name][-1]}", file=sys.stderr)

    print("| The script watches | Block in the goal bin | Runs with a retry | Mean seconds |")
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
