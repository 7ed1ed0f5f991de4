"""Carry phase boundaries across views, by the one thing that both views share: when things move."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

GRID = (np.arange(60) + 0.5) / 60
MIN_CORRELATION = 0.6  # below this, the two views do not move alike
STIFFNESS = 0.03
BASE_DOUBT = 0.1


def motion(images: NDArray[np.uint8]) -> NDArray[np.float64]:
    """How much the picture changes around each frame, as a rank from 0 to 1 within the clip."""
    change = np.array([cv2.norm(a, b) for a, b in pairwise(images)])
    around = np.append(change[0], change) + np.append(change, change[-1])
    return rankdata(around) / len(around)


def profile(places: Sequence[NDArray], motions: Sequence[NDArray]) -> NDArray[np.float64]:
    """The clips' mean motion along the task, with mean 0 and variance 1."""
    gaps = GRID[:, None] - np.concatenate(places)
    weights = np.exp(-0.5 * (gaps * len(GRID)) ** 2) + 1e-12
    mean = weights @ np.concatenate(motions) / weights.sum(1)
    return (mean - mean.mean()) / (mean.std() + 1e-9)


def match_edges(
    edges: NDArray, demonstrated: NDArray, robot: NDArray, pace_ratio: float
) -> NDArray[np.float64]:
    """Where the demonstrations' phase `edges` lie in the robot's time, given both `profile`s.

    A robot that takes as long as its demonstrations probably divides its time as they do. The
    further `pace_ratio` is from 1, the more freely each phase may stretch to make motion agree.
    """
    stiffness = STIFFNESS / (BASE_DOUBT + abs(np.log(pace_ratio))) ** 2
    cuts = np.linspace(0, 1, 2 * len(GRID) + 1)
    starts, ends = cuts[:, None], cuts[None, :]
    lengths = np.maximum(ends - starts, 1e-9)
    along = np.linspace(0, 1, 24)

    best = np.where(cuts == 0, 0.0, -np.inf)
    choices, agreements = [], []
    for first, last in pairwise(edges):
        theirs = np.interp(first + (last - first) * along, GRID, demonstrated)
        ours = np.interp(starts[..., None] + lengths[..., None] * along, GRID, robot)
        agreement = (ours * theirs).mean(-1) * (lengths + last - first) / 2
        total = best[:, None] + agreement - stiffness * np.log(lengths / (last - first)) ** 2
        total[ends <= starts] = -np.inf
        best = total.max(0)
        choices.append(total.argmax(0))
        agreements.append(agreement)

    path, correlation = [len(cuts) - 1], 0.0
    for choice, agreement in zip(reversed(choices), reversed(agreements), strict=True):
        path.append(choice[path[-1]])
        correlation += agreement[path[-1], path[-2]]
    return cuts[path[::-1]] if correlation >= MIN_CORRELATION else edges
