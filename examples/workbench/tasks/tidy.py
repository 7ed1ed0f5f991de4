"""Eleven steps, with a loop and a wait."""

import numpy as np

from ..run import OPEN, Mishap, Run
from ..skills import add_drawer, go_home, grip, grip_handle, press, put, rub, slide, wait_for
from ..things import box, cylinder, switch


def tidy(run: Run) -> None:
    """Put one to three blocks away in a drawer, run a timer, and wipe up a stain."""
    drawer = add_drawer(run, [-0.22, 0.24, 0.05])
    places = run.rng.permutation([[-0.02, 0.02], [0.08, -0.04], [-0.04, -0.1]])
    count = run.rng.integers(1, 4)
    colours = run.rng.permutation([(0.9, 0.1, 0.1), (0.1, 0.7, 0.2), (0.15, 0.25, 0.9)])
    blocks = [run.add([*places[i], 0.018], box((0.018,) * 3, colours[i])) for i in range(count)]
    timer = run.add([0.04, 0.26, 0.012], *switch())
    sponge = run.add([0.3, -0.08, 0.012], box((0.022, 0.035, 0.012), (0.95, 0.85, 0.15)))
    stain = run.add([0.25, 0.14, 0], cylinder(0.045, 0.001, (0.25, 0.12, 0.05)), jitter=0.03)

    run.phase("reach drawer")
    run.wait(run.rng.uniform(0.2, 1.5))
    grip_handle(run, drawer)
    run.phase("open drawer")
    slide(run, [0, -0.115, 0])
    for slot, block in enumerate(blocks):
        run.phase("reach block")
        grip(run, block, may_miss=block is blocks[-1])
        run.phase("put block away")
        put(run, np.add(drawer.at, [0.043 * (slot - 1), -0.02, 0.003]), block is blocks[-1])
        if np.linalg.norm(block.at[:2] - drawer.at[:2]) < 0.06:
            drawer.take_in(block)
    if not run.goes_wrong(Mishap.SKIPS):
        run.phase("close drawer")
        grip_handle(run, drawer)
        slide(run, [0, 0.115, 0])
    run.phase("start timer")
    press(run, timer)
    run.phase("wait")
    wait_for(run, timer, 8)
    run.fingers(OPEN)
    if not run.goes_wrong(Mishap.GIVES_UP):
        run.phase("take sponge")
        rest = sponge.at
        grip(run, sponge, 0.022)
        run.phase("wipe")
        rub(run, stain, 0.014, 0.045, 0)
        run.phase("put sponge back")
        put(run, rest)
    run.phase("go home")
    go_home(run)
