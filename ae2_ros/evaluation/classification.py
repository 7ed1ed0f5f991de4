"""How well a classifier on the embeddings tells the phases apart."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from ae2_ros.evaluation.embedded_clip import EmbeddedClip, labelled, stack

MOST_AT_ONCE = 4000  # frames a side of a kernel matrix


def phase_f1(train: Sequence[EmbeddedClip], test: Sequence[EmbeddedClip]) -> float:
    """Weighted F1, 0 to 1, of scikit-learn's default SVC. NaN if either side has no labels."""
    if not labelled(train) or not labelled(test):
        return np.nan
    known, known_phases = stack(train)
    asked, truth = stack(test)
    if (known_phases == known_phases[0]).all():  # SVC refuses a single class
        guesses = np.full_like(truth, known_phases[0])
    else:
        classifier = _default_svc(known).fit(known.astype(np.float64), known_phases)
        parts = gen_batches(len(asked), MOST_AT_ONCE)
        guesses = np.concatenate([classifier.predict(asked[p].astype(np.float64)) for p in parts])
    return float(f1_score(truth, guesses, average="weighted"))


def few_shot_f1(
    train: Sequence[EmbeddedClip], test: Sequence[EmbeddedClip], count: int, draws: int = 10
) -> tuple[float, float]:
    """Mean and standard deviation of `phase_f1` over draws of `count` labelled clips.

    The draws are the same on every call. NaN if there are not so many clips.
    """
    pool = labelled(train)
    if not 0 < count <= len(pool):
        return np.nan, np.nan
    rng = np.random.default_rng(0)
    chosen = [tuple(np.sort(rng.choice(len(pool), count, replace=False))) for _ in range(draws)]
    f1 = {draw: phase_f1([pool[index] for index in draw], test) for draw in set(chosen)}
    scores = [f1[draw] for draw in chosen]
    return float(np.mean(scores)), float(np.std(scores))


def _default_svc(known: NDArray) -> SVC:
    """`SVC()`. Its kernel is several times faster as a matrix product, if that fits in memory."""
    variance = known.var(dtype=np.float64)
    if len(known) > MOST_AT_ONCE or not variance:
        return SVC()
    return SVC(kernel=partial(rbf_kernel, gamma=1 / (known.shape[1] * variance)))
