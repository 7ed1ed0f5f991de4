"""Piece an estimate together from the plain topics, for drawing where ae2_msgs is not built."""

import math

import numpy as np

from ae2_ros.task import Estimate, Model, State


def plain_estimate(
    model: Model, state: str, phase: str = "", progress: float = math.nan, fault: str = ""
) -> Estimate:
    """The first demonstration at the robot's progress, with no confidence and no turn (-1)."""
    graph = model.graph
    steps = [step for step, name in enumerate(graph.phases) if name == phase]
    if state in (State.WAITING, State.LOST) or not steps or math.isnan(progress):
        return Estimate(State(state), fault=fault)
    nominal = int(graph.step_of(np.asarray(progress)))
    step = min(steps, key=lambda step: abs(step - nominal))
    part = float(np.clip((progress - graph.edges[step]) / graph.shares[step], 0, 1))
    demonstration, time = model.shown.moment(0, step, 0, part)
    return Estimate(
        State(state),
        phase,
        progress,
        confidence=math.nan,
        step=step,
        phase_progress=part,
        demonstration=demonstration,
        demonstration_time=time,
        repetition=-1,
        fault=fault,
    )
