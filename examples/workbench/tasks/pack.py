"""Fourteen steps: two groups of them come in either order, and one is optional."""

import numpy as np

from ..run import Mishap, Run
from ..skills import go_home, grip, grip_handle, put
from ..things import UP, Thing, box, cylinder, sphere, tray

CARDBOARD = (0.8, 0.62, 0.35)


def pack(run: Run) -> None:
    """Pack a bottle and a can in either order, perhaps add a leaflet, and stamp the lid."""
    carton = run.add([0, 0.2, 0.025], *tray(0.08, 0.06, 0.025, CARDBOARD))
    closed = carton.at + 0.03 * UP
    knob = box((0.01, 0.014, 0.01), (0.15, 0.1, 0.1), (0, -0.02, 0.012))
    lid = run.add(closed, box((0.085, 0.065, 0.004), (0.9, 0.9, 0.85)), knob, jitter=0)
    cap = cylinder(0.009, 0.005, (0.95, 0.95, 0.95), (0, 0, 0.023))
    bottle = run.add([-0.2, -0.02, 0.02], cylinder(0.017, 0.02, (0.1, 0.55, 0.3)), cap)
    top = cylinder(0.019, 0.001, (0.8, 0.8, 0.82), (0, 0, 0.016))
    can = run.add([0.14, -0.06, 0.016], cylinder(0.022, 0.016, (0.85, 0.15, 0.15)), top)
    leaflet = run.add([-0.04, -0.06, 0.004], box((0.016, 0.04, 0.003), (0.3, 0.6, 0.95)))
    grip_ball = sphere(0.014, (0.45, 0.15, 0.6), (0, 0, 0.02))
    stamp = run.add([0.28, 0.16, 0.008], box((0.02, 0.02, 0.008), (0.1, 0.1, 0.1)), grip_ball)

    run.phase("reach lid")
    run.wait(run.rng.uniform(0.2, 1.5))
    grip_handle(run, lid)
    run.phase("open box")
    put(run, np.add([-0.25, 0.2, 0.004], [*run.rng.uniform(-0.02, 0.02, 2), 0]))
    groups = [(_pack_bottle, bottle), (_pack_can, can)]
    for turn, (group, thing) in enumerate(groups if run.number % 2 else groups[::-1]):
        if turn == 0 or not run.goes_wrong(Mishap.SKIPS):
            group(run, thing, carton)
    if run.number % 3:
        run.phase("add leaflet")
        grip(run, leaflet, 0.016)
        put(run, carton.at - 0.015 * UP)
    run.phase("take lid")
    grip_handle(run, lid)
    run.phase("close box")
    put(run, closed)
    if not run.goes_wrong(Mishap.GIVES_UP):
        _stamp(run, stamp, lid)
    run.phase("go home")
    go_home(run)


def _pack_bottle(run: Run, bottle: Thing, carton: Thing) -> None:
    run.phase("take bottle")
    grip(run, bottle, 0.017)
    run.phase("shake bottle")
    above = run.hand + 0.12 * UP
    for shake in range(run.rng.integers(5, 8)):
        run.move(above + 0.035 * (-1) ** shake * UP)
    run.phase("pack bottle")
    put(run, np.add(carton.at, [-0.048, 0, -0.003]))


def _pack_can(run: Run, can: Thing, carton: Thing) -> None:
    run.phase("take can")
    grip(run, can, 0.022, may_miss=True)
    run.phase("pack can")
    put(run, np.add(carton.at, [0.046, 0, -0.004]), may_drop=True)


def _stamp(run: Run, stamp: Thing, lid: Thing) -> None:
    run.phase("take stamp")
    rest = stamp.at
    grip_handle(run, stamp)
    run.phase("stamp lid")
    run.go(np.add(lid.at, [0.045, 0.02, 0.032]))
    run.wait(0.5)
    lid.shapes.append(cylinder(0.018, 0.001, (0.7, 0.1, 0.4), (0.045, 0.02, 0.004)))
    run.phase("put stamp back")
    put(run, rest)
