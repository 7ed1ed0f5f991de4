"""What each frame tells the filter: where it fits, how much it counts, whether it is the task."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded
from ae2_ros.task.observation.appearance import BLANK_NOVELTY, Appearance
from ae2_ros.task.observation.motion import LAG, activity, change, earlier_frames
from ae2_ros.task.observation.readout import Readout
from ae2_ros.task.places import Places

NOVELTY_SECONDS = 0.3  # novelty is averaged over about this long
FOREIGN = 1.5  # a frame of more novelty says nothing, even before the view counts as lost


@dataclass(frozen=True)
class Trust:
    """How much frames are believed."""

    looks: float = 12.0  # independent looks in a usual step: close frames repeat their mistakes
    leniency: float = 1.5  # nats; a smaller misfit may be the scene's doing, and hardly adds up
    most: float = 8.0  # nats that one look can speak against a place
    stillness: float = 1.0  # nats a look for a wait while at rest, and against it while at work
    settling: float = 0.15  # of a usual step: frames count for this long into a rest
    lag: float = LAG
    temperature: float = 1.0  # softens the phases' probabilities, which the filter overstates


class Sight(NamedTuple):
    """One frame's word."""

    fit: NDArray[np.float32]  # (places,) log-likelihoods, for one look
    looks: float  # that the frame is worth, if the robot is not in a wait
    looks_in_wait: float
    elapsed: float  # seconds since the last frame
    activity: float  # from 0 at rest to 1 at work
    frozen: bool  # the picture has not changed at all
    lost: bool
    view: str
    glance: NDArray[np.uint8]


class Observer:
    """One camera's frames. Evidence counts by time and motion, so frame rate and rests do not."""

    def __init__(
        self, places: Places, readouts: Mapping[str, Readout], appearance: Appearance, trust: Trust
    ) -> None:
        self._places, self._readouts, self._appearance = places, readouts, appearance
        self._trust, self._waiting = trust, places.waiting.astype(np.float32)
        self._looks_per_second = trust.looks / places.usual_step
        self._settling = trust.settling * places.usual_step
        self._views = [v if v in readouts else next(iter(readouts)) for v in appearance.views]
        self._past: tuple[NDArray, ...] = ()  # stamps, glances, and shares of later frames' codes
        self._novelty, self._fresh, self._in_view = 0.0, 0.0, False

    def see(self, seen: Embedded) -> list[Sight]:
        """Judge the next frames, whose stamps rise."""
        views, novelty = self._appearance.judge(seen.descriptors)
        names = [self._views[index] for index in views.tolist()]
        codes = _by_view(names, {v: self._readouts[v].codes(seen) for v in set(names)})
        size = codes.shape[1] // 2
        every: tuple[NDArray, ...] = seen.stamps, seen.glances, codes[:, size:]
        if self._past:
            every = tuple(map(np.concatenate, zip(self._past, every, strict=True)))
        stamps, glances, shares = every
        earlier = earlier_frames(stamps, self._trust.lag)[-len(names) :]
        self._past = tuple(own[earlier[-1] :] for own in every)
        times = [stamps[0], *stamps[-len(names) - 1 :].tolist()][-len(names) - 1 :]

        codes, moved = codes[:, :size] + shares[earlier], change(seen.glances, glances[earlier])
        active = activity(moved, np.array([self._readouts[view].rest for view in names]))
        fits = _by_view(names, {v: self._readouts[v](codes, seen.embeddings) for v in set(names)})
        elapsed = [float(now - before) for before, now in pairwise(times)]
        facts = names, active.tolist(), elapsed, moved.tolist(), novelty.tolist(), seen.glances
        return list(map(self._sight, self._tempered(fits, active), *facts))

    def _tempered(self, fit: NDArray, active: NDArray) -> NDArray[np.float32]:
        """No one look is certain, whatever the Gaussians say."""
        trust = self._trust
        misfit = np.hypot(fit.max(1, keepdims=True) - fit, trust.leniency) - trust.leniency
        bounded = -trust.most * np.tanh(misfit / trust.most)[:, self._places.look]
        if not self._places.graph.waits:
            return bounded
        return bounded + trust.stillness * (1 - 2 * active[:, None]) * self._waiting

    def _sight(
        self,
        fit: NDArray,
        view: str,
        active: float,
        elapsed: float,
        moved: float,
        novelty: float,
        glance: NDArray,
    ) -> Sight:
        gain = -math.expm1(-elapsed / NOVELTY_SECONDS) if elapsed else float(not self._novelty)
        self._novelty += gain * (min(novelty, BLANK_NOVELTY) - self._novelty)
        self._fresh = max(active, self._fresh * math.exp(-elapsed / self._settling))
        lost = self._novelty > 1
        looks = in_wait = min(elapsed * self._looks_per_second, 2.0)
        if lost or novelty > FOREIGN:
            looks, in_wait, self._in_view = 0.0, 0.0, False
        elif self._in_view:
            looks *= self._fresh
        else:  # a view that has just appeared counts in full, moving or not
            looks, in_wait, self._in_view = 1.0, 1.0, True
        return Sight(fit, looks, in_wait, elapsed, active, not moved, lost, view, glance)


def _by_view(views: list[str], values: Mapping[str, NDArray]) -> NDArray:
    """Each frame's row of the values for its own view."""
    if len(values) == 1:
        return values[views[0]]
    return np.array([values[view][frame] for frame, view in enumerate(views)])
