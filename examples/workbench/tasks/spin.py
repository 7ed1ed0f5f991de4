"""Eight steps, with a loop and a long wait. It ends when a lamp turns green, and runs go on."""

import numpy as np

from ..run import OPEN, Mishap, Run
from ..skills import go_home, grip, grip_handle, press, put, slide, wait_for
from ..things import AMBER, GREEN, box, cylinder, switch, tray

SLOTS = [(-0.035, -0.025), (0.035, 0.025), (0.035, -0.025), (-0.035, 0.025)]


def spin(run: Run) -> None:
    """Load two to four vials into a centrifuge, spin them, and wait for the brake's lamp."""
    drum = run.add([0.12, 0.2, 0.025], *tray(0.075, 0.06, 0.025, (0.75, 0.8, 0.85)))
    handle = box((0.01, 0.02, 0.01), (0.1, 0.1, 0.1), (-0.04, 0, 0.012))
    pane = box((0.08, 0.065, 0.003), (0.2, 0.35, 0.7))
    cover = run.add(np.add(drum.at, [0, 0, 0.029]), pane, handle, jitter=0)
    rack = run.add([-0.08, -0.06, 0.002], box((0.13, 0.03, 0.002), (0.9, 0.9, 0.9)))
    vials = [
        run.add(
            np.add(rack.at, [0.06 * place - 0.09, 0, 0.018]),
            cylinder(0.013, 0.016, (0.7, 0.2, 0.5)),
            cylinder(0.014, 0.003, (0.95, 0.55, 0.1), (0, 0, 0.017)),
            jitter=0.005,
        )
        for place in range(2 + run.number % 3)
    ]
    motor = run.add([-0.14, 0.24, 0.012], *switch())
    brake = run.add([-0.3, 0.1, 0.012], *switch((0.9, 0.9, 0.85)))
    note = run.add([0.26, -0.06, 0.004], box((0.018, 0.035, 0.004), (0.95, 0.9, 0.4)))

    run.phase("open cover")
    run.wait(run.rng.uniform(0.2, 1.5))
    grip_handle(run, cover)
    slide(run, [0.15, 0, 0])
    for vial, slot in zip(vials, SLOTS, strict=False):
        run.phase("take vial")
        grip(run, vial, 0.013, may_miss=vial is vials[-1])
        run.phase("load vial")
        put(run, np.add(drum.at, [*slot, -0.004]), may_drop=vial is vials[-1])
    if not run.goes_wrong(Mishap.SKIPS):
        run.phase("close cover")
        grip_handle(run, cover)
        slide(run, [-0.15, 0, 0])
    run.phase("start motor")
    press(run, motor)
    run.phase("spin")
    wait_for(run, motor, 25, AMBER)
    if not run.goes_wrong(Mishap.GIVES_UP):
        run.phase("press brake")
        press(run, brake)
        run.phase("wait for lamp")
        run.wait(run.rng.uniform(4, 10))
        brake.shapes[-1].colour = GREEN
        run.phase("end")
        run.wait(run.rng.uniform(1, 3))
    run.fingers(OPEN)
    if run.number % 2:  # another job, which is no part of the task
        grip(run, note)
        put(run, np.add(note.at, [-0.1, -0.04, 0]))
    go_home(run)
