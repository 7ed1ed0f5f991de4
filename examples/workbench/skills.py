"""The actions that tasks are made of."""

import numpy as np

from .run import OPEN, SHUT, Mishap, Run
from .things import GREEN, RED, UP, Thing, Triple, Vector, box


def grip(
    run: Run, thing: Thing, half: float = 0.018, offset: Triple = (0, 0, 0), may_miss: bool = False
) -> None:
    """Take `thing`, which is twice `half` wide, at `offset` from its middle."""
    target = thing.at + offset
    if may_miss and run.is_due(Mishap.MISSES, Mishap.RETRIES):
        run.go(np.add(target, [0, 0.045, 0]))
        run.goes_wrong(Mishap.MISSES, Mishap.RETRIES)
        run.fingers(SHUT)
        if run.mishap is Mishap.MISSES:
            return
        run.move(run.hand + 0.07 * UP)
        run.fingers(OPEN)
    run.go(target)
    run.fingers(half + 0.003)
    run.held = thing


def release(run: Run) -> None:
    run.fingers(OPEN)
    run.held = None


def put(run: Run, at: Vector, may_drop: bool = False) -> None:
    """Carry what is held until its middle is `at`, and let go."""
    if may_drop and run.held and run.is_due(Mishap.DROPS):
        thing, height = run.held, run.held.at[2]
        run.move(run.hand + 0.12 * UP)
        run.move([*(0.7 * run.hand[:2] + 0.3 * at[:2]), run.hand[2]])
        run.goes_wrong(Mishap.DROPS)
        run.held, run.gap = None, SHUT
        thing.at = np.array([*(thing.at[:2] + run.rng.uniform(-0.03, 0.03, 2)), height])
    run.go(at + run.hand - run.held.at if run.held else at)
    release(run)


def slide(run: Run, way: Triple) -> None:
    """Push or pull what is held, and let go."""
    run.move(run.hand + way, careful=True)
    release(run)


def rub(run: Run, patch: Thing, height: float, start: float, end: float) -> None:
    """Stroke to and fro over a round patch, whose radius goes from `start` to `end`."""
    run.go(patch.at + height * UP)
    strokes = int(run.rng.integers(4, 8))
    for stroke, radius in enumerate(np.linspace(start, end, strokes + 1)[1:]):
        run.move(np.add(patch.at, [0.04 * (-1) ** stroke, 0, height]))
        patch.shapes[0].size = (radius + 1e-4, 0.001, 0)


def press(run: Run, switch: Thing) -> None:
    """Press a switch, which turns red, and stay above it."""
    run.fingers(SHUT)
    run.go(switch.at + 0.035 * UP)
    switch.shapes[-1].colour = RED
    run.move(np.add(run.hand, [0, -0.02, 0.07]))


def wait_for(run: Run, switch: Thing, seconds: float, colour: Triple = GREEN) -> None:
    """Keep still until the switch's lamp changes colour, and a moment longer."""
    run.wait(seconds)
    switch.shapes[-1].colour = colour
    run.wait(0.6)


def go_home(run: Run) -> None:
    if not run.person:
        run.move([*run.hand[:2], 0.2])
    run.move(run.home)
    run.wait(run.rng.uniform(0.3, 0.6) if run.person else run.rng.uniform(1.5, 3))


def add_drawer(run: Run, at: Triple) -> Thing:
    """Lay out a cabinet, and return its drawer."""
    cabinet = run.add(at, box((0.085, 0.07, 0.05), (0.85, 0.85, 0.8)))
    blue = (0.3, 0.45, 0.6)
    return run.add(
        np.subtract(cabinet.at, [0, 0.005, 0.015]),
        box((0.07, 0.068, 0.004), (0.2, 0.25, 0.3), (0, 0, -0.02)),
        box((0.075, 0.004, 0.03), blue, (0, -0.07, 0)),
        *(box((0.003, 0.068, 0.022), blue, (x, 0, 0)) for x in (-0.07, 0.07)),
        box((0.01, 0.016, 0.008), (0.1, 0.1, 0.1), (0, -0.09, 0.012)),
        jitter=0,
    )


def grip_handle(run: Run, thing: Thing) -> None:
    """Take a drawer, a lid or the like by its last shape."""
    grip(run, thing, 0.01, thing.shapes[-1].offset)
