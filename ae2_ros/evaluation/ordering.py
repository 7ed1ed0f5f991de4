"""Whether the embeddings follow the order of the task."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.stats import kendalltau
from sklearn.linear_model import LinearRegression

from ae2_ros.evaluation.embedded_clip import EmbeddedClip, labelled, stack

_TAU_STRIDE = 5  # frames
_TIME_SCALE = 0.001  # a frame


def phase_progression(
    train: Sequence[EmbeddedClip], test: Sequence[EmbeddedClip], time_column: bool = False
) -> float:
    """Mean R^2, over phases, of a linear fit to (frame - the phase's last frame) / clip length.

    `time_column` adds the frame number as an input, as the paper does for Pour Liquid.
    NaN if no phase is labelled on both sides.
    """
    if not labelled(train) or not labelled(test):
        return np.nan
    scores = [
        LinearRegression()
        .fit(*_time_to_end(train, phase, time_column))
        .score(*_time_to_end(test, phase, time_column))
        for phase in np.intersect1d(stack(train)[1], stack(test)[1])
    ]
    return float(np.mean(scores)) if scores else np.nan


def kendalls_tau(clips: Sequence[EmbeddedClip]) -> float:
    """How well nearest neighbours keep frames in order, -1 to 1, over all ordered pairs of clips.

    It needs no labels. A pair whose frames all match one frame has no tau and is left out.
    """
    taus = []
    for asking, answering in itertools.permutations(clips, 2):
        cost = cdist(asking.embeddings[::_TAU_STRIDE], answering.embeddings[::_TAU_STRIDE])
        matches = cost.argmin(axis=1)
        if (matches != matches[0]).any():
            taus.append(kendalltau(np.arange(len(matches)), matches)[0])
    return float(np.mean(taus)) if taus else np.nan


def _time_to_end(
    clips: Sequence[EmbeddedClip], phase: int, time_column: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    inputs, targets = [], []
    for clip in clips:
        if clip.phases is not None and phase in clip.phases:
            frames = np.arange(len(clip.phases))
            extra = [_TIME_SCALE * frames] if time_column else []
            inputs.append(np.column_stack([clip.embeddings, *extra]))
            targets.append((frames - frames[clip.phases == phase][-1]) / len(frames))
    return np.concatenate(inputs, dtype=np.float64), np.concatenate(targets)
