"""The task's shape, from the order in which labelled clips go through its steps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from ae2_ros.task.graph import StepGraph

LOOP_SHARE = 0.3  # of the clips must show a return for it to be a loop; a rarer one is a retry


def shape_of(phases: tuple[str, ...], sequences: Sequence[Sequence[int]]) -> StepGraph:
    """The graph that allows these sequences of steps. Its shares and seconds are all alike."""
    pairs = {pair for steps in sequences for pair in combinations(dict.fromkeys(steps), 2)}
    unordered = tuple(sorted((b, a) for a, b in pairs if b < a))
    graph = StepGraph(phases, (1 / len(phases),) * len(phases), (1.0,) * len(phases))
    graph = replace(graph, unordered=unordered)
    moves = Counter(move for steps in sequences for move in set(pairwise(steps)))
    returns = {move for move, count in moves.items() if count >= LOOP_SHARE * len(sequences)}
    return with_routes(graph, [without_retries(graph, steps, returns) for steps in sequences])


def with_routes(graph: StepGraph, routes: Sequence[tuple[int, ...]]) -> StepGraph:
    """The graph with these routes, and the loops and optional steps that they show."""
    graph = replace(graph, shown=tuple(routes))
    loops: list[tuple[int, int]] = []
    for first, last in sorted((to, source) for source, to in graph.returns):
        if loops and first <= loops[-1][1]:
            first, last = loops[-1][0], max(last, loops.pop()[1])
        loops.append((first, last))
    steps = range(len(graph.phases))
    optional = tuple(step for step in steps if not all(step in route for route in graph.routes))
    return replace(graph, loops=tuple(loops), optional=optional)


def without_retries(
    graph: StepGraph, steps: Sequence[int], returns: set | frozenset
) -> tuple[int, ...]:
    """A clip's route: what it undid by going back, other than by one of `returns`, is left out."""
    route: list[int] = []
    for step in steps:
        is_retry = route and graph.precedes(step, route[-1]) and (route[-1], step) not in returns
        route = (graph.taken_back(route, step) if is_retry else None) or [*route, step]
    return tuple(route)


def folded(phases: tuple[str, ...]) -> tuple[str, ...]:
    """The steps with each group that comes twice in a row kept once: it may be a loop."""
    for length in range(2, len(phases) // 2 + 1):
        for start in range(len(phases) - 2 * length + 1):
            middle = start + length
            if phases[start:middle] == phases[middle : middle + length]:
                return folded(phases[:middle] + phases[middle + length :])
    return phases


def has_fixed_turns(graph: StepGraph, share: float = 0.8) -> bool:
    """Whether nearly all routes take equally many turns of every loop."""
    loops = [graph.loop_of(first) for first, _ in graph.loops]
    counts = Counter(tuple(graph.turns(route, loop) for loop in loops) for route in graph.routes)
    return bool(np.max(list(counts.values())) >= share * len(graph.routes))
