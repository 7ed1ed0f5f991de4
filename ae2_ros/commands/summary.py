"""What the commands that fit a model say of it."""

import logging
from pathlib import Path

from ae2_ros.task import Model, StepGraph
from ae2_ros.task.folder import BOUNDARIES

logger = logging.getLogger(__name__)


def summarise(model: Model, folder: Path) -> None:
    """Log each step's usual seconds, what was checked, and last what the user must act on."""
    graph, check = model.graph, model.check
    width = max(map(len, ("phase", *graph.phases)))
    logger.info(f"{'phase':{width}}  demonstrator    robot")
    rows = zip(graph.phases, check.demonstrated, check.performed, strict=True)
    for step, (name, *seconds) in enumerate(rows):
        shown, done = (f"{own:.1f} s" if own else "-" for own in seconds)
        logger.info(f"{name:{width}}  {shown:>12}  {done:>7}  {_remarks(graph, step)}".rstrip())
    for note in check.notes:
        logger.info(note)
    if check.boundaries:
        logger.info(
            f"{folder / BOUNDARIES} shows each boundary in a demonstration and in the runs."
        )
    for warning in check.warnings:
        logger.warning(f"WARNING: {warning}")
    logger.info(f"Wrote {folder}")


def _remarks(graph: StepGraph, step: int) -> str:
    remarks = ["a wait"] if step in graph.waits else []
    if loop := graph.loop_of(step):
        turns = sorted({graph.turns(route, loop) for route in graph.routes})
        counts = f"{turns[0]} to {turns[-1]}" if len(turns) > 1 else f"{turns[0]}"
        remarks.append(f"in a loop of {counts} turns")
    if step in graph.optional:
        remarks.append("optional")
    if others := [a + b - step for a, b in graph.unordered if step in (a, b)]:
        remarks.append(f"before or after {graph.phases[others[0]]}")
    return ", ".join(remarks)
