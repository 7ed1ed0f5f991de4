"""A hidden Markov model over progress: how a belief moves, and how frames weigh on it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.graph import StepGraph

SETBACKS_PER_SECOND = 0.05  # back to anywhere earlier
LEAPS_PER_SECOND = 1e-5  # ahead to anywhere later
RESTARTS_PER_SECOND = 0.05  # from the end to the start
LATE_START = 0.1  # the chance that the first frame is not at the task's start
TICK = 1 / 240  # seconds; transitions are cached by whole ticks
MAX_SECONDS = 600.0


class Dynamics:
    """A robot mostly moves on at its usual pace, is sometimes set back, and starts again."""

    def __init__(self, graph: StepGraph) -> None:
        bins = len(graph.bin_progress)
        weight = graph.bin_seconds / graph.duration
        rates = np.diag(1 / graph.bin_seconds[:-1], k=1)  # (from, to), per second
        rates += np.tril(np.tile(SETBACKS_PER_SECOND * weight, (bins, 1)), -1)
        rates += np.triu(np.tile(LEAPS_PER_SECOND * weight, (bins, 1)), 1)
        rates[-1, 0] += RESTARTS_PER_SECOND
        rates -= np.diag(rates.sum(1))
        pieces = int(np.ceil(-2 * TICK * rates.min()))  # few enough moves that none is negative
        tick = np.linalg.matrix_power(np.eye(bins) + rates * TICK / pieces, pieces)
        self._power = lru_cache(maxsize=128)(lambda ticks: np.linalg.matrix_power(tick, ticks))

        late = weight * (1 - graph.bin_progress) ** 4  # the end often looks like the start
        early = np.exp(-np.arange(bins) / 2)
        self.start = (1 - LATE_START) * early / early.sum() + LATE_START * late / late.sum()

    def transition(self, seconds: float) -> NDArray[np.float64]:
        """The chance of moving from each bin to each other in `seconds` of work: (from, to)."""
        return self._power(round(min(seconds, MAX_SECONDS) / TICK))


def weigh(belief: NDArray[np.float64], evidence: NDArray) -> NDArray[np.float64]:
    """Bayes' rule, for log-likelihoods `evidence` of shape (bins,)."""
    weighed = belief * np.exp(np.maximum(evidence - evidence.max(), -50.0)) + 1e-200
    return weighed / weighed.sum()


def tempered(probabilities: NDArray[np.float64], temperature: float) -> NDArray[np.float64]:
    """Probabilities along the last axis in the same order, less sure for a temperature over 1."""
    softened = probabilities ** (1 / temperature)
    return softened / softened.sum(-1, keepdims=True)


def posteriors(
    start: NDArray[np.float64], transitions: Sequence[NDArray], evidence: NDArray
) -> NDArray[np.float64]:
    """The belief at each frame given all frames, later ones too: (frames, bins).

    `transitions` lead from each frame to the next, and `evidence` is (frames, bins).
    """
    beliefs = np.empty(evidence.shape)
    beliefs[0] = weigh(start, evidence[0])
    for frame, transition in enumerate(transitions, 1):
        beliefs[frame] = weigh(beliefs[frame - 1] @ transition, evidence[frame])
    later = np.ones(evidence.shape[1])
    for frame in range(len(transitions), 0, -1):
        later = transitions[frame - 1] @ weigh(later, evidence[frame])
        beliefs[frame - 1] *= later / later.max() + 1e-100
    return beliefs / beliefs.sum(1, keepdims=True)


def locate(belief: NDArray[np.float64], graph: StepGraph, step: int) -> float:
    """The median progress of a belief within phase `step`."""
    bins = np.flatnonzero(graph.bin_steps == step)
    mass = np.concatenate([[0], np.cumsum(belief[bins])])
    return float(np.interp(mass[-1] / 2, mass, graph.bin_edges[bins[0] : bins[-1] + 2]))


def locate_all(beliefs: NDArray[np.float64], graph: StepGraph) -> NDArray[np.float64]:
    """For each of (frames, bins) beliefs, the median progress within its likeliest phase."""
    steps = (beliefs @ graph.bin_phases).argmax(1)
    return np.array([locate(b, graph, step) for b, step in zip(beliefs, steps, strict=True)])
