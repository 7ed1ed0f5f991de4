"""Whether a frame's nearest neighbours in other clips show the same phase."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from ae2_ros.evaluation.embedded_clip import SETTINGS, EmbeddedClip, labelled, stack

RANKS = (5, 10, 15)


def mean_average_precision(
    clips: Sequence[EmbeddedClip], ranks: Sequence[int] = RANKS
) -> dict[int, dict[str, float]]:
    """mAP@K, 0 to 1, for each K in `ranks` and each setting; NaN where no other clip answers.

    A query's AP@K is the mean of precision at those of the K ranks that hold its phase.
    """
    hits: dict[str, list[NDArray[np.bool_]]] = {setting: [] for setting in SETTINGS}
    for setting, (asking, answering) in SETTINGS.items():
        for clip in labelled(clips, asking):
            if others := [other for other in labelled(clips, answering) if other is not clip]:
                hits[setting].append(_hits(clip, others, max(ranks)))
    return {k: {setting: _score(rows, k) for setting, rows in hits.items()} for k in ranks}


def _hits(clip: EmbeddedClip, others: Sequence[EmbeddedClip], count: int) -> NDArray[np.bool_]:
    """(frames, count): whether each of a frame's nearest frames, in order, has its phase."""
    (queries, phases), (keys, key_phases) = stack([clip]), stack(others)
    search = NearestNeighbors(n_neighbors=min(count, len(keys)), algorithm="brute").fit(keys)
    hits = key_phases[search.kneighbors(queries, return_distance=False)] == phases[:, None]
    return np.pad(hits, ((0, 0), (0, count - hits.shape[1])))


def _score(rows: list[NDArray[np.bool_]], k: int) -> float:
    if not rows:
        return np.nan
    hits = np.concatenate(rows)[:, :k]
    precision = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return float(((precision * hits).sum(axis=1) / hits.sum(axis=1).clip(min=1)).mean())
