"""Align clips of one view with each other, by expectation-maximisation over progress."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm

from ae2_ros.learning.anchoring.cross_fit import CrossFit
from ae2_ros.task import StepGraph
from ae2_ros.task.belief import locate_all, posteriors
from ae2_ros.task.readout import Readout

ROUNDS = 10
CLIP_EVIDENCE = 60.0  # independent looks that a whole clip is worth, whatever its length
SETBACKS_PER_CLIP = 2.0
LAST_SETBACK = 0.8  # of progress; later, what looks like a retry is the way home
SPREAD = 0.12  # of progress: places this near look alike
LEAST_CODE_SIZE = 10


@dataclass(frozen=True, eq=False)
class Run:
    """A clip's evenly spaced frames."""

    features: NDArray[np.float32]  # (frames, components)
    known: NDArray[np.float64] | None  # (frames,) progress, if the clip has labels


class SelfAlignment:
    """Each round learns what each place looks like from the other clips, then re-aligns.

    A clip starts at the start and ends at the end, but may linger, or go back and try again.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        self._cross_fit = CrossFit([run.features for run in runs])
        self._splits = np.cumsum([len(run.features) for run in runs])[:-1]

    def align(
        self, graph: StepGraph, start: Sequence[NDArray] | None = None, use_labels: bool = True
    ) -> list[NDArray[np.float64]]:
        """Each run's progress, refined from `start`, or else from an even pace."""
        bins = len(graph.bin_progress)
        rates = _rates(graph)
        moves = [expm(rates / len(run.features)).clip(min=0) for run in self._runs]
        known = [run.known if use_labels else None for run in self._runs]

        def believe(run: int, evidence: NDArray, given: NDArray | None) -> NDArray[np.float64]:
            if given is not None:
                return graph.certain(given)
            evidence = evidence * CLIP_EVIDENCE / len(evidence)
            evidence[-1] -= np.arange(bins)[::-1]
            return posteriors(
                np.exp(-np.arange(bins)), [moves[run]] * (len(evidence) - 1), evidence
            )

        beliefs = [
            believe(index, np.zeros((len(run.features), bins)), given)
            for index, (run, given) in enumerate(zip(self._runs, start or known, strict=True))
        ]
        for _ in range(ROUNDS):
            evidence = np.split(self._evidence(np.concatenate(beliefs), graph), self._splits)
            beliefs = list(map(believe, range(len(known)), evidence, known))
        return [locate_all(belief, graph) for belief in beliefs]

    def _evidence(self, beliefs: NDArray, graph: StepGraph) -> NDArray[np.float64]:
        """Log-likelihoods (frames, bins) of what the other clips make of each frame."""
        codes = progress_codes(graph, max(LEAST_CODE_SIZE, 2 * len(graph.phases)))
        seen = self._cross_fit.predict(beliefs @ codes)
        return Readout.fit(seen, beliefs, graph, SPREAD)(seen)


def progress_codes(graph: StepGraph, size: int, spread: float = SPREAD) -> NDArray[np.float64]:
    """A smooth vector for each bin that tells its phase and its place there: (bins, size)."""
    alike = graph.likeness(spread)
    codes = np.hstack([0.5 * alike / np.sqrt(alike.sum(1, keepdims=True)), graph.bin_phases])
    left, strengths, _ = np.linalg.svd(codes - codes.mean(0), full_matrices=False)
    return (left * strengths)[:, :size]


def _rates(graph: StepGraph) -> NDArray[np.float64]:
    """Moves (from, to) in the time of one clip. The end leaks, so that lingering there costs."""
    dwell = graph.bin_seconds / graph.duration
    back = np.tril(np.tile(SETBACKS_PER_CLIP * dwell, (len(dwell), 1)), -1)
    back[graph.bin_progress > LAST_SETBACK] = 0
    return np.diag(1 / dwell[:-1], k=1) + back - np.diag(1 / dwell + back.sum(1))
