"""Match the moments of two clips by dynamic time warping."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from ae2_ros.encoder import Embedded
from ae2_ros.task import Model
from ae2_ros.task.following.smoothing import hindsight

MOST_FRAMES = 2000  # of a clip; time and memory grow with the product of the two lengths
SMOOTHING_SECONDS = 0.5
LIKENESS = 0.5  # the weight of cosine distance, beside distance as a part of the task


def spread(total: int, most: int) -> NDArray[np.int64]:
    """Up to `most` indices, evenly from the first to the last of `total`."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(np.int64)


def cosine_cost(a: NDArray[np.floating], b: NDArray[np.floating]) -> NDArray[np.float64]:
    """(len(a), len(b)) distances, from 0 to 2, between unit embeddings."""
    return 1 - (a @ b.T).astype(np.float64)


def cheapest_path(cost: NDArray[np.float64]) -> NDArray[np.int64]:
    """(steps, 2) rows and columns, from the first corner to the last, that never go back."""
    total = np.full((cost.shape[0] + 1, cost.shape[1] + 1), np.inf)
    total[0, 0] = 0
    for row, costs in enumerate(cost):
        # A cell is reached by entering its row at some earlier column, and then moving along.
        entering = costs + np.minimum(total[row, 1:], total[row, :-1])
        along = costs.cumsum()
        total[row + 1, 1:] = along + np.minimum.accumulate(entering - along)
    path = [cost.shape]
    while path[-1] != (1, 1):
        i, j = path[-1]
        path.append(min((i - 1, j - 1), (i - 1, j), (i, j - 1), key=lambda cell: total[cell]))
    return np.array(path[::-1]) - 1


def matching_times(model: Model, leader: Embedded, follower: Embedded) -> NDArray[np.float64]:
    """For each of the leader's frames, the follower's time that shows the same moment.

    Frames match by where the model puts them in the task, which holds across views, and by their
    embeddings, which tell near moments of one view apart.
    """
    rows, columns = (spread(len(clip.stamps), MOST_FRAMES) for clip in (leader, follower))
    led, followed = (
        hindsight(model, clip, from_start=True)[0] @ model.places.look
        for clip in (leader, follower)
    )
    apart = np.abs(led[rows, None] - followed[columns]) / len(model.places.look_step)
    unlike = cosine_cost(leader.embeddings[rows], follower.embeddings[columns])
    path = cheapest_path(apart + LIKENESS * unlike)
    times = np.bincount(path[:, 0], follower.stamps[columns][path[:, 1]]) / np.bincount(path[:, 0])
    # The path is a staircase, which would play as stops and jumps.
    rate = (len(rows) - 1) / max(leader.stamps[-1] - leader.stamps[0], SMOOTHING_SECONDS)
    times = uniform_filter1d(times, 2 * int(rate * SMOOTHING_SECONDS / 2) + 1, mode="nearest")
    return np.interp(leader.stamps, leader.stamps[rows], times)
