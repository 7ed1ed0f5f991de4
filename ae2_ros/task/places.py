"""The places that a belief is kept over: a step, how it was come to, and the part of it done."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.graph import StepGraph

PARTS = 48  # about this many along a task of few steps
LEAST_PARTS = 6  # of a step, or fewer where that would make more than MOST_PARTS in all
MOST_PARTS = 400
UNSHOWN = 0.25  # what a way into or past an optional step counts for, if no clip shows it
OUTSIDE = -1  # the node before the task and after it


class Places:
    """A step that can come before or after another has a node for each case, and they look alike.

    So a place has a node and a look. If runs go on after the task, that is one more step.
    """

    def __init__(self, graph: StepGraph, parts: Sequence[int] | NDArray | None = None) -> None:
        self.graph = graph
        self.seconds = np.array([*graph.seconds, *([graph.afterwards] if graph.afterwards else [])])
        self.parts = np.array(_parts(self.seconds) if parts is None else parts)
        self.first_look = np.cumsum(self.parts) - self.parts
        self.look_step, self.look_part = _laid_out(self.parts)
        self.node_step, self.joins = _nodes(graph)  # (nodes + 1, nodes + 1): the last is OUTSIDE
        counts = self.parts[self.node_step]
        self.first, self.last = np.cumsum(counts) - counts, np.cumsum(counts) - 1
        self.node, self.part = _laid_out(counts)
        self.step = self.node_step[self.node]
        self.look = self.first_look[self.step] + np.arange(len(self.node)) - self.first[self.node]
        self.waiting = np.isin(self.step, graph.waits)
        self.in_step = np.eye(len(self.parts), dtype=np.float32)[self.step]  # (places, steps)

    def __len__(self) -> int:
        return len(self.node)

    @property
    def usual_step(self) -> float:
        """Seconds by which the task's pace is measured. A task counts as three steps at least."""
        return self.graph.duration / max(float(self.graph.visits.sum()), 3.0)

    @cached_property
    def step_joins(self) -> list[tuple[int, int]]:
        """The steps that follow one another, as (before, after)."""
        pairs = self.node_step[np.argwhere(self.joins[:-1, :-1])].tolist()
        return sorted({(before, after) for before, after in pairs})

    @cached_property
    def leads_to(self) -> NDArray[np.bool_]:
        """(nodes, nodes): whether one is the other or comes before it, within one turn."""
        steps, graph = self.node_step.tolist(), self.graph
        onward = np.array([[(a, b) not in graph.returns for b in steps] for a in steps])
        reach = np.eye(len(steps)) + (self.joins[:-1, :-1] > 0) * onward
        for _ in range(len(steps).bit_length()):
            reach = np.minimum(reach @ reach, 1)
        return reach > 0

    @cached_property
    def seconds_in(self) -> NDArray[np.float64]:
        """How far into the task each place is, if each step before it is done once."""
        earlier = self.leads_to.T @ np.eye(len(self.parts))[self.node_step] > 0  # (nodes, steps)
        return (earlier @ self.seconds)[self.node] - (1 - self.part) * self.seconds[self.step]

    def look_of(self, steps: NDArray[np.int64], parts: NDArray) -> NDArray[np.int64]:
        """The look that holds each part of each step."""
        return self.first_look[steps] + (parts.clip(0, 0.999) * self.parts[steps]).astype(int)

    def locate(self, beliefs: NDArray, steps: NDArray | None = None) -> tuple[NDArray, NDArray]:
        """For (..., places) beliefs: the likeliest step unless given, and the mean part of it."""
        steps = (beliefs @ self.in_step).argmax(-1) if steps is None else steps
        within = beliefs * (self.step == steps[..., None]) + 1e-30
        return steps, within @ self.part / within.sum(-1)

    def likeness(self, spread: float, across: bool = False) -> NDArray[np.float32]:
        """(looks, looks): parts of a step within `spread` look alike, or also `across` its ends."""
        step, part = self.look_step, self.look_part
        gaps = np.where(step[:, None] == step, np.abs(part[:, None] - part), np.inf)
        for before, after in self.step_joins if across else ():
            block = np.ix_(step == before, step == after)
            gaps[block] = 1 - part[step == before, None] + part[step == after]
        return np.exp(-0.5 * (np.minimum(gaps, gaps.T) / spread) ** 2).astype(np.float32)


def _parts(seconds: NDArray) -> NDArray[np.int64]:
    least = np.clip(MOST_PARTS // len(seconds), 2, LEAST_PARTS)
    return np.maximum(np.round(PARTS * seconds / seconds.sum()), least).astype(np.int64)


def _laid_out(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For groups of so many members: each member's group, and its middle from 0 to 1."""
    middles = [(np.arange(count) + 0.5) / count for count in counts]
    return np.repeat(np.arange(len(counts)), counts), np.concatenate(middles)


def _nodes(graph: StepGraph) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Each node's step, and the chance of going from each node to each other."""
    nodes: dict[tuple[int, frozenset[int]], int] = {}
    moves: dict[tuple[int, int], float] = defaultdict(float)
    paths = []
    for route in graph.routes:
        route = (*route, len(graph.phases)) if graph.afterwards else route
        done = [
            frozenset(o for o in route[:at] if (min(o, step), max(o, step)) in graph.unordered)
            for at, step in enumerate(route)
        ]
        path = [nodes.setdefault(key, len(nodes)) for key in zip(route, done, strict=True)]
        paths.append([OUTSIDE, *path, OUTSIDE])
        for move in pairwise(paths[-1]):
            moves[move] += 1
    steps = np.array([step for step, _ in nodes])
    optional = set(np.flatnonzero(np.isin(steps, graph.optional)).tolist())
    for path in paths:
        groups = [list(group) for _, group in groupby(path, optional.__contains__)]
        for before, detour, after in zip(groups[::2], groups[1::2], groups[2::2], strict=False):
            for source, target in list(moves):
                if target == after[0] and source not in optional:
                    moves.setdefault((source, detour[0]), UNSHOWN)
            if (before[-1], after[0]) != (OUTSIDE, OUTSIDE):
                moves.setdefault((before[-1], after[0]), UNSHOWN)
    joins = np.zeros((len(nodes) + 1, len(nodes) + 1))
    for move, count in moves.items():
        joins[move] = count**0.5  # a handful of clips is weak evidence of how often
    return steps, joins / joins.sum(1, keepdims=True)
