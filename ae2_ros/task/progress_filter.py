"""The forward filter: embeddings in, estimates out, from past frames only."""

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded
from ae2_ros.task.belief import Dynamics, locate, tempered, weigh
from ae2_ros.task.estimate import Estimate, State
from ae2_ros.task.evidence import EvidenceStream
from ae2_ros.task.finish import FinishLine
from ae2_ros.task.model import Model

SWITCH_ODDS = 1.3  # how much likelier another phase must be to take over
LIKENESS_SECONDS = 3.0  # the demonstration that is shown is the best over about this long


class ProgressFilter:
    """A belief over progress, driven by the frames' stamps."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._dynamics = Dynamics(model.graph)
        self.reset()

    def reset(self) -> None:
        """Start a new attempt."""
        self.belief = self._dynamics.start
        self._evidence = EvidenceStream(self._model)
        self._finish = FinishLine(self._model.graph)
        self._likeness = np.zeros(len(self._model.demonstrations))
        self._step: int | None = None

    def update_all(self, frames: Embedded) -> list[Estimate]:
        """Take in frames one after another."""
        return list(map(self.update, frames.embeddings, frames.descriptors, frames.stamps))

    def update(self, embedding: NDArray, descriptor: NDArray, stamp: float) -> Estimate:
        """Take in one frame. Both vectors are finite and of unit length, and stamps rise."""
        graph, index = self._model.graph, self._model.index
        evidence = self._evidence.push(embedding, descriptor, stamp)
        moved = self.belief @ self._dynamics.transition(evidence.work)
        self.belief = weigh(moved, evidence.log_likelihood)
        probabilities = self.belief @ graph.bin_phases
        if evidence.lost:
            return Estimate(
                State.LOST,
                phase_names=graph.phases,
                phase_probabilities=(0.0,) * len(graph.phases),
            )

        step = int(probabilities.argmax())
        if self._step is not None and probabilities[step] < SWITCH_ODDS * probabilities[self._step]:
            step = self._step
        self._step = step
        probabilities = tempered(probabilities, self._model.temperature)
        progress = locate(self.belief, graph, step)
        done = self._finish.update(progress, evidence.work, stamp)

        self._likeness *= np.exp(-evidence.work / LIKENESS_SECONDS)
        place = int(graph.bin_of(np.array(progress)))
        self._likeness += index.likeness(embedding, place) * max(evidence.work, 1e-6)
        demonstration, time = index.moment(int(self._likeness.argmax()), progress)
        return Estimate(
            state=State.DONE if done else State.TRACKING,
            phase=graph.phases[step],
            progress=progress,
            confidence=float(probabilities[step]),
            step=step,
            phase_names=graph.phases,
            phase_probabilities=tuple(probabilities.tolist()),
            phase_progress=min(float(progress - graph.edges[step]) / graph.shares[step], 1),
            seconds_left=0.0 if done else graph.seconds_left(progress),
            demonstration=demonstration,
            demonstration_time=time,
        )
