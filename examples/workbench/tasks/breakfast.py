"""Twenty-five steps, with a loop and a wait, many of which look alike."""

from dataclasses import replace

import numpy as np

from ..run import OPEN, Mishap, Run
from ..skills import add_drawer, go_home, grip, grip_handle, press, put, rub, slide, wait_for
from ..things import UP, Thing, box, cylinder, sphere, switch, tray

WHITE, STEEL = (0.95, 0.95, 0.92), (0.7, 0.72, 0.76)


def breakfast(run: Run) -> None:
    """Lay a tray with tea and buttered toast, then ring a bell."""
    drawer = add_drawer(run, [-0.3, 0.25, 0.05])
    drawer.shapes.insert(0, cylinder(0.042, 0.004, WHITE, (0, -0.02, -0.008)))
    mat = run.add([0, 0.06, 0.002], box((0.13, 0.07, 0.002), (0.55, 0.15, 0.15)))
    cup = run.add([0.2, -0.1, 0.02], cylinder(0.024, 0.02, (0.2, 0.4, 0.85)))
    spout = box((0.014, 0.005, 0.004), STEEL, (-0.032, 0, 0.02))
    kettle = run.add([0.27, 0.18, 0.03], cylinder(0.028, 0.03, STEEL), spout)
    boiler = run.add([0.14, 0.27, 0.012], *switch())
    bowl = run.add([0.27, 0.02, 0.008], *tray(0.045, 0.03, 0.008, (0.15, 0.5, 0.3)))
    lumps = [
        run.add(np.add(bowl.at, [x, 0, 0.006]), box((0.009,) * 3, WHITE), jitter=0.003)
        for x in (-0.025, 0, 0.025)
    ]
    spoon = run.add([0.08, -0.14, 0.005], box((0.006, 0.04, 0.004), STEEL))
    toast = run.add([-0.08, 0.28, 0.008], box((0.026, 0.03, 0.007), (0.75, 0.45, 0.15)))
    knife = run.add([-0.12, -0.12, 0.005], box((0.008, 0.045, 0.004), (0.12, 0.12, 0.12)))
    bell = run.add([-0.32, -0.08, 0.005], sphere(0.028, (0.9, 0.75, 0.2)))

    run.phase("reach drawer")
    run.wait(run.rng.uniform(0.2, 1.5))
    grip_handle(run, drawer)
    run.phase("open drawer")
    slide(run, [0, -0.115, 0])
    run.phase("take plate")
    stored = drawer.shapes.pop(0)
    plate = run.add(drawer.at + stored.offset, replace(stored, offset=(0, 0, 0)), jitter=0)
    grip(run, plate, 0.036)
    run.phase("lay plate")
    put(run, np.add(mat.at, [-0.06, 0, 0.006]))
    if not run.goes_wrong(Mishap.SKIPS):
        run.phase("close drawer")
        grip_handle(run, drawer)
        slide(run, [0, 0.115, 0])
    run.phase("take cup")
    grip(run, cup, 0.024)
    run.phase("lay cup")
    put(run, np.add(mat.at, [0.07, 0, 0.022]))
    run.phase("start kettle")
    press(run, boiler)
    run.phase("boil")
    wait_for(run, boiler, 12)
    run.fingers(OPEN)
    _pour(run, kettle, cup)
    for lump in lumps[: 1 + run.number % 3]:
        run.phase("take sugar")
        grip(run, lump, 0.009)
        run.phase("add sugar")
        put(run, cup.at + 0.04 * UP)
        lump.shapes = []
    _stir(run, spoon, cup)
    run.phase("take toast")
    grip(run, toast, 0.026, may_miss=True)
    run.phase("lay toast")
    put(run, plate.at + 0.011 * UP, may_drop=True)
    if not run.goes_wrong(Mishap.GIVES_UP):
        _butter(run, knife, plate)
        run.phase("reach bell")
        run.go(bell.at + 0.06 * UP)
        run.phase("ring bell")
        for height in (0.03, 0.07) * 2:
            run.move(bell.at + height * UP)
    run.phase("go home")
    go_home(run)


def _pour(run: Run, kettle: Thing, cup: Thing) -> None:
    run.phase("take kettle")
    rest = kettle.at
    grip(run, kettle, 0.028)
    run.phase("pour")
    run.go(np.add(cup.at, [0.05, 0, 0.06]))
    tea = cylinder(0, 0.001, (0.35, 0.18, 0.05), (0, 0, 0.02))
    cup.shapes.append(tea)
    for radius in np.linspace(0.003, 0.021, 10):
        tea.size = (radius, 0.001, 0)
        run.wait(0.3)
    run.phase("put kettle back")
    put(run, rest)


def _stir(run: Run, spoon: Thing, cup: Thing) -> None:
    run.phase("take spoon")
    rest = spoon.at
    grip(run, spoon, 0.006)
    run.phase("stir")
    run.go(cup.at + 0.03 * UP)
    for turn in np.arange(run.rng.integers(6, 11)) * np.pi / 2:
        run.move(np.add(cup.at, [0.015 * np.cos(turn), 0.015 * np.sin(turn), 0.03]))
    run.phase("put spoon back")
    put(run, rest)


def _butter(run: Run, knife: Thing, plate: Thing) -> None:
    run.phase("take knife")
    rest = knife.at
    grip(run, knife, 0.008)
    run.phase("spread butter")
    butter = run.add(plate.at + 0.018 * UP, cylinder(1e-4, 0.001, (1, 0.95, 0.5)), jitter=0)
    rub(run, butter, 0.008, 0, 0.024)
    run.phase("put knife back")
    put(run, rest)
