"""How the encoder relates the two views (the paper's Figures 2, 4 and 7)."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from ae2_ros.evaluation.report.stills import Still
from ae2_ros.evaluation.warping import cheapest_path, cosine_cost, spread
from ae2_ros.recordings import Clip

MOST_FRAMES = 200  # of a clip
MOST_MAPPED_FRAMES = 24
QUERY_PLACES = (0.125, 0.375, 0.625, 0.875)  # along the clip; fixed, so not chosen to look good
ANSWERS = 4


@dataclass(frozen=True, eq=False)
class ShownClip:
    """Evenly spread frames of the part of a clip that shows the task."""

    clip: Clip
    stamps: NDArray[np.float64]
    embeddings: NDArray[np.float32]
    steps: NDArray[np.int64]  # -1 without labels

    @classmethod
    def of(cls, clip: Clip, stamps: NDArray, embeddings: NDArray) -> "ShownClip":
        steps = clip.labels.step_at(stamps) if clip.labels else np.full(len(stamps), -1)
        inside = np.flatnonzero(steps >= 0) if clip.labels else np.arange(len(stamps))
        rows = inside[spread(len(inside), MOST_FRAMES)]
        return cls(clip, stamps[rows], embeddings[rows], steps[rows])

    def still(self, frame: int, phases: Sequence[str]) -> Still:
        step = self.steps[frame]
        return Still(self.clip.recording, float(self.stamps[frame]), phases[step] * int(step >= 0))


@dataclass(frozen=True, eq=False)
class CostMatrix:
    """Ego frames up, exo frames across. Points are (x, y) from the top left, from 0 to 1."""

    ego: ShownClip
    exo: ShownClip
    jpeg: bytes
    path: NDArray[np.float64]
    starts: dict[int, NDArray[np.float64]]  # where each step starts in both clips

    @classmethod
    def of(cls, ego: ShownClip, exo: ShownClip) -> "CostMatrix":
        cost = cosine_cost(ego.embeddings, exo.embeddings)
        shades = (255 * (cost - cost.min()) / (np.ptp(cost) or 1)).astype(np.uint8)
        _, jpeg = cv2.imencode(".jpg", cv2.applyColorMap(shades[::-1], cv2.COLORMAP_VIRIDIS))

        def points(cells: NDArray) -> NDArray[np.float64]:
            return ((cells + 0.5) / cost.shape)[..., ::-1] * (1, -1) + (0, 1)

        starts = {
            step: points(np.array([(clip.steps == step).argmax() for clip in (ego, exo)]))
            for step in np.intersect1d(ego.steps, exo.steps)[1:].tolist()
        }
        return cls(ego, exo, jpeg.tobytes(), points(cheapest_path(cost)), starts)


def trajectories(clips: Sequence[ShownClip]) -> list[tuple[ShownClip, NDArray[np.float64]]]:
    """Each clip's points in one t-SNE map, from 0 to 1. Empty if there are too few frames."""
    parts = [clip.embeddings[spread(len(clip.stamps), MOST_MAPPED_FRAMES)] for clip in clips]
    ends = np.cumsum([0, *map(len, parts)])
    if ends[-1] < 4:
        return []
    # A random start, because the default one divides by zero for a collapsed encoder.
    mapper = TSNE(perplexity=min(15, ends[-1] - 1), init="random", method="exact", random_state=0)
    points = mapper.fit_transform(np.concatenate(parts))
    points = (points - points.min(0)) / np.ptp(points, axis=0).clip(min=1e-9)
    return list(zip(clips, np.split(points, ends[1:-1]), strict=True))


def retrieve(
    asking: Sequence[ShownClip], answering: Sequence[ShownClip], phases: Sequence[str]
) -> list[list[Still]]:
    """Strips of a query and then the nearest frame in each of the nearest answering clips."""
    strips = []
    for number, place in enumerate(QUERY_PLACES):
        clip = asking[number % len(asking)]
        query = int(place * len(clip.stamps))
        costs = {a: cosine_cost(a.embeddings, clip.embeddings[query]) for a in answering}
        nearest = sorted(costs, key=lambda answer: costs[answer].min())[:ANSWERS]
        answers = [answer.still(int(costs[answer].argmin()), phases) for answer in nearest]
        strips.append([clip.still(query, phases), *answers])
    return strips
