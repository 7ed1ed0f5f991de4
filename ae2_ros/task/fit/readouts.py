"""Learn what each place looks like, from the aligned clips of one view."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.fit.clips import FittedClip
from ae2_ros.task.fit.guides import Guide
from ae2_ros.task.fit.regression import CrossFit, blurred, gaussians, look_codes
from ae2_ros.task.observation.motion import earlier_frames
from ae2_ros.task.observation.readout import Readout
from ae2_ros.task.places import Places

FRAMES = 8000  # of all the clips are learned from
FOLDS = 6
RIDGES = (3e-4, 2e-3, 1e-2)  # for each frame; the one that does best on left-out clips is taken
DRIFT_WEIGHT = 0.3
EARLIER_WEIGHT = 0.7
CODE_SPREAD, LOOK_SPREAD = 0.25, 0.15  # of a step


def fit_readouts(
    places: Places,
    clips: Sequence[FittedClip],
    drifts: NDArray,
    guide: Guide | None = None,
    weight: float = 0.0,
) -> tuple[Readout, list[Readout]]:
    """The readout, and for each clip one that has not learned from it.

    `drifts` are changes that must not matter. `guide` has the demonstrations' pictures.
    """
    view, work = clips[0].view, [clip.work(places.graph) * (clip.steps >= 0) for clip in clips]
    period = max(sum(own.sum() for own in work) / FRAMES, np.median(clips[0].periods))
    features, looks, embeddings = [], [], []
    for clip, own in zip(clips, work, strict=True):
        total = np.cumsum(own + 0.1 * clip.periods * (own > 0))
        rows = np.searchsorted(total, np.arange(min(period, total[-1]) / 2, total[-1], period))
        earlier = clip.components[earlier_frames(clip.stamps)[rows]]
        features.append(np.hstack([clip.components[rows], EARLIER_WEIGHT * earlier]))
        looks.append(places.look_of(clip.steps[rows], clip.parts[rows]))
        embeddings.append(clip.reference.seen.embeddings[rows[::4]])
    all_looks = np.concatenate(looks)
    targets = look_codes(places, True, CODE_SPREAD)[all_looks]
    drift = drifts[:, : len(view.basis)] @ view.basis
    drift = np.hstack([drift, EARLIER_WEIGHT * drift])
    drifting = DRIFT_WEIGHT * drift.T @ drift / max(len(drift), 1)

    cross_fit, trials = CrossFit(features, FOLDS), []
    for ridge in RIDGES if len(clips) > 1 else RIDGES[1:2]:
        cross_fit.penalise(len(targets) * (drifting + ridge * np.eye(len(drifting))))
        weights = cross_fit.weights(targets)
        seen = cross_fit.predict(weights)
        trials.append((np.square(seen - targets).sum(), weights, seen))
    _, weights, seen = min(trials, key=lambda trial: trial[0])
    drift_scatter = weights[-1][:-1].T @ drifting @ weights[-1][:-1]
    to_looks, offsets = gaussians(
        seen, blurred(places, True, LOOK_SPREAD)[all_looks], drift_scatter
    )
    demonstrated = np.zeros((0, len(offsets)), np.float32)
    if guide and weight:
        demonstrated, shift = guide.live(np.concatenate(embeddings, dtype=np.float32))
        demonstrated, offsets = weight * demonstrated, offsets + weight * shift

    def readout(weights: NDArray) -> Readout:
        now, earlier = np.split(weights[:-1], 2)
        to_codes = view.basis @ np.hstack([now, EARLIER_WEIGHT * earlier])
        intercept = weights[-1] - np.sum(np.split(view.mean @ to_codes, 2), 0)
        return Readout(to_codes, to_looks, offsets + intercept @ to_looks, demonstrated, view.rest)

    *left_out, whole = map(readout, weights)
    return whole, [left_out[fold] for fold in cross_fit.fold_of]
