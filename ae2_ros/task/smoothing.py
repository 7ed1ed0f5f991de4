"""Progress through a finished recording, with hindsight."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded
from ae2_ros.task.belief import Dynamics, locate_all, posteriors
from ae2_ros.task.evidence import EvidenceStream
from ae2_ros.task.model import Model


@dataclass(frozen=True, eq=False)
class Smoothed:
    """One value a frame. Lost frames take their progress from the frames around them."""

    progress: NDArray[np.float64]
    step: NDArray[np.int64]
    lost: NDArray[np.bool_]


def smooth(model: Model, embedded: Embedded) -> Smoothed:
    """The live filter's own model, given later frames as well. Real setbacks still fall."""
    stream = EvidenceStream(model)
    frames = zip(embedded.embeddings, embedded.descriptors, embedded.stamps, strict=True)
    evidence, work, lost = map(np.array, zip(*(stream.push(*f) for f in frames), strict=True))
    dynamics = Dynamics(model.graph)
    beliefs = posteriors(dynamics.start, [dynamics.transition(w) for w in work[1:]], evidence)
    progress = locate_all(beliefs, model.graph)
    return Smoothed(progress, model.graph.step_of(progress), lost)
