"""How far a frame lies from what the good runs show at the same moment of the task."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task import Model

WORST_CELLS = 3
TOLERANCE = 10.0  # of `distance`, beyond that of a run's first frame


class Unlikeness(NamedTuple):
    """Of a frame's worst cells. Unlike the live check, it never comes to expect what lasts."""

    distance: float  # a usual cell of a good run lies at 1
    oddness: float  # how much better they fit another moment, as in `Limits.oddness`


def unlikeness(
    model: Model, descriptor: NDArray, glance: NDArray, step: int, part: float, without: int = -1
) -> Unlikeness:
    """Leaves out good run number `without`. A model of too few runs finds nothing unlike them."""
    if not model.scales:
        return Unlikeness(0.0, 0.0)
    here, anywhere = model.moments.distances(descriptor, glance, step, part, without)
    cells = np.sort([here, np.log1p(here) - np.log1p(anywhere)])
    return Unlikeness(*cells[:, -WORST_CELLS:].mean(1).tolist())
