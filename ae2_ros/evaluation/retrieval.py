"""Whether a frame's nearest neighbours in other clips show the same phase."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ae2_ros.evaluation.embedded_clip import SETTINGS, EmbeddedClip, labelled, stack

RANKS = (5, 10, 15)
_QUERIES_AT_ONCE = 256  # memory is this many rows of distances
_GROUP = 32
_NO_PHASE = -1


def mean_average_precision(
    clips: Sequence[EmbeddedClip], ranks: Sequence[int] = RANKS
) -> dict[int, dict[str, float]]:
    """mAP@K, 0 to 1, for each K in `ranks` and each setting; NaN where no other clip answers.

    A query's AP@K is the mean of precision at those of the K ranks that hold its phase.
    """
    clips = labelled(clips)
    galleries = {view: _Gallery(clips, view) for view in {clip.view for clip in clips}}
    hits: dict[str, list[NDArray[np.bool_]]] = {setting: [] for setting in SETTINGS}
    for clip in clips:
        embeddings, phases = stack([clip])
        for start in range(0, len(phases), _QUERIES_AT_ONCE):
            rows = slice(start, start + _QUERIES_AT_ONCE)
            found = {
                view: gallery.nearest(embeddings[rows], max(ranks), without=clip)
                for view, gallery in galleries.items()
            }
            for setting, (asking, answering) in SETTINGS.items():
                answers = [found[view] for view in sorted(found) if answering in (None, view)]
                if asking in (None, clip.view) and answers and len(clips) > 1:
                    distances, answer_phases = map(np.hstack, zip(*answers, strict=True))
                    order = distances.argsort(axis=1, kind="stable")[:, : max(ranks)]
                    ranked = np.take_along_axis(answer_phases, order, axis=1)
                    hits[setting].append(ranked == phases[rows, None])
    return {k: {setting: _score(rows, k) for setting, rows in hits.items()} for k in ranks}


def _score(rows: list[NDArray[np.bool_]], k: int) -> float:
    if not rows:
        return np.nan
    hits = np.concatenate(rows)[:, :k]
    precision = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return float(((precision * hits).sum(axis=1) / hits.sum(axis=1).clip(min=1)).mean())


class _Gallery:
    """One view's frames, laid out for exact nearest-neighbour search."""

    def __init__(self, clips: Sequence[EmbeddedClip], view: str) -> None:
        members = labelled(clips, view)
        ends = np.cumsum([len(clip.embeddings) for clip in members])
        self._columns = {
            id(clip): slice(end - len(clip.embeddings), end)
            for clip, end in zip(members, ends, strict=True)
        }
        embeddings, self._phases = stack(members)
        self._centre = embeddings.mean(axis=0)  # float32 would lose small distances far from 0
        centred = embeddings - self._centre
        # [q, |q|^2, 1] . [-2 k, 1, |k|^2] = |q - k|^2, so one product gives the distances.
        keys = np.column_stack([-2 * centred, np.ones(len(centred)), (centred**2).sum(axis=1)])
        self._keys = np.pad(keys.astype(np.float32), ((0, -len(keys) % _GROUP), (0, 0)))

    def nearest(
        self, queries: NDArray[np.floating], count: int, without: EmbeddedClip
    ) -> tuple[NDArray[np.float32], NDArray[np.integer]]:
        """Squared distances and phases of up to `count` neighbours a query, in no order."""
        centred = queries - self._centre
        rows = np.column_stack([centred, (centred**2).sum(axis=1), np.ones(len(centred))])
        distances = rows.astype(np.float32) @ self._keys.T
        distances[:, len(self._phases) :] = np.inf
        distances[:, self._columns.get(id(without), slice(0))] = np.inf

        # The `count` nearest frames lie in the `count` groups with the least minima, and a
        # minimum costs far less than a partition of the whole row.
        minima = distances.reshape(len(rows), _GROUP, -1).min(axis=1)
        groups = _least(minima, count)
        columns = (groups[..., None] + minima.shape[1] * np.arange(_GROUP)).reshape(len(rows), -1)
        best = _least(np.take_along_axis(distances, columns, axis=1), count)
        columns = np.take_along_axis(columns, best, axis=1)
        distances = np.take_along_axis(distances, columns, axis=1)
        phases = self._phases.take(columns, mode="clip")
        return distances, np.where(np.isfinite(distances), phases, _NO_PHASE)


def _least(values: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    return values.argpartition(min(count, values.shape[1]) - 1, axis=1)[:, :count]
