"""Move a boundary in all aligned runs at once: by the demonstrations' motion, or by a label."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.fit.clips import FittedClip, even_out
from ae2_ros.task.fit.guides import by_look
from ae2_ros.task.graph import stretches
from ae2_ros.task.places import Places

PROFILE = 12  # values in a step
CUTS = np.linspace(0.04, 0.96, 47)[:, None]  # of two steps' joint work
STAYING = 24.0  # against leaving the place that the pictures chose
NEAR = 0.05  # of two steps' joint work
REST_WEIGHT, ONSET_WEIGHT = 0.25, 0.45
SOFTNESS = 0.02  # cuts whose scores differ by less are averaged
SWEEPS = 2

Join = tuple[int, int]


def match_motion(
    places: Places,
    labelled: Sequence[FittedClip],
    stir: NDArray,
    work: NDArray,
    steps: NDArray[np.int64],
    parts: NDArray[np.float64],
    pictures: float,
    contrast: Mapping[Join, float],
    stiffness: float,
) -> dict[Join, float]:
    """Recut the runs' (runs, frames) `steps` and `parts` in place, to where both views move alike.

    Where the `pictures` have no weight, the motion all through two steps places the boundary
    between them. Where they have, it only goes to a nearby rest or start of motion, as the
    demonstrations' does, and the less far the more `contrast` they show between the two steps.
    Gives the correlation of the two views' motion around each boundary.
    """
    fine = Places(places.graph, [PROFILE] * len(places.parts))
    shown = by_look(fine, labelled, np.concatenate([c.stir[c.steps >= 0] for c in labelled]), 0.06)
    shown = ((shown - shown.mean()) / (shown.std() + 1e-9)).reshape(-1, PROFILE)
    even_out(steps, parts, work)  # type: ignore[arg-type]
    looks = places.look_of(steps, parts).ravel()
    profile = np.bincount(looks, stir.ravel()) / np.maximum(np.bincount(looks), 1)
    stir = (stir - stir.mean()) / (profile[looks].std() + 1e-9)
    padded = np.pad(stir, ((0, 0), (2, 2)), "edge")
    onset = (padded[:, 3:-1] + padded[:, 4:] - padded[:, 1:-3] - padded[:, :-4]) / 2

    agreements = {}
    for before, after in places.step_joins * SWEEPS:
        if not (inside := _around(steps, before, after)).any():
            continue
        is_after, weights = steps[inside] == after, work[inside] / work[inside].sum()
        now = weights[~is_after].sum()
        along = np.where(is_after, now + (1 - now) * parts[inside], now * parts[inside])
        new_steps = np.where(along >= CUTS, after, before)
        new_parts = np.where(along >= CUTS, (along - CUTS) / (1 - CUTS), along / CUTS)
        theirs = shown[new_steps, (new_parts * PROFILE).astype(int).clip(max=PROFILE - 1)]
        agreement = theirs @ (stir[inside] * weights)
        odds = np.log(CUTS / (1 - CUTS) * places.seconds[after] / places.seconds[before])[:, 0]
        whole = agreement - stiffness * odds**2

        near = np.exp(-0.5 * ((along - CUTS) / NEAR) ** 2) * weights
        near /= near.sum(1, keepdims=True) + 1e-12
        rests = max(-(shown[before, -1] + shown[after, 0]) / 2, 0)
        starts = np.clip(shown[after, 1:4].mean() - shown[before, -3:].mean(), -1, 1)
        local = near @ (ONSET_WEIGHT * starts * onset[inside] - REST_WEIGHT * rests * stir[inside])
        local -= STAYING * (1 + contrast.get((before, after), 0.0) ** 2) * (CUTS[:, 0] - now) ** 2
        score = (1 - pictures) * whole + pictures * local
        chances = np.exp((score - score.max()) / SOFTNESS)
        best = round(chances @ np.arange(len(CUTS)) / chances.sum())
        steps[inside], parts[inside] = new_steps[best], new_parts[best]
        agreements[before, after] = float(agreement[best])
    return agreements


def offsets(
    labelled: FittedClip, found: NDArray[np.int64], reach: float
) -> dict[Join, list[float]]:
    """Seconds by which a clip's labels are later than the boundaries `found` in it without them."""
    unlabelled = _crossings(found, labelled.stamps)
    late = defaultdict(list)
    for join, time in _crossings(labelled.steps, labelled.stamps):
        gap = min(
            (time - other for own, other in unlabelled if own == join), key=abs, default=reach
        )
        if abs(gap) < reach:
            late[join].append(gap)
    return late


def shift(clip: FittedClip, seconds: dict[Join, float]) -> None:
    """Move a clip's boundaries by so many seconds. Each step keeps some of its frames."""
    visits = stretches(clip.steps)
    along = clip.parts + np.repeat(np.arange(len(visits)), [f.stop - f.start for _, f in visits])
    starts = [0]
    for (before, _), (after, frames) in pairwise(visits):
        time = clip.stamps[frames.start] + seconds.get((before, after), 0.0)
        starts.append(min(max(int(clip.rows_at(np.array(time))), starts[-1] + 1), frames.stop - 1))
    for (step, _), (start, stop) in zip(visits, pairwise([*starts, len(along)]), strict=True):
        own = along[start:stop]
        clip.steps[start:stop] = step
        clip.parts[start:stop] = (own - own.min() + 0.01) / (np.ptp(own) + 0.02)


def _around(steps: NDArray[np.int64], before: int, after: int) -> NDArray[np.bool_]:
    """The frames of each visit to `before` that `after` follows, and of that visit to `after`."""
    inside = np.zeros(steps.shape, bool)
    for run, own in zip(inside, steps, strict=True):
        for (one, first), (other, second) in pairwise(stretches(own)):
            run[first.start : second.stop] |= (one, other) == (before, after)
    return inside


def _crossings(steps: NDArray[np.int64], stamps: NDArray) -> list[tuple[Join, float]]:
    visits = pairwise(stretches(steps))
    return [((one, other), float(stamps[frames.start])) for (one, _), (other, frames) in visits]
