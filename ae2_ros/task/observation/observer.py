"""What each frame tells the filter: where it fits, how much it counts, whether it is the task."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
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


class Observer:
    """One camera's frames. Evidence counts by time and motion, so frame rate and rests do not."""

    def __init__(
        self, places: Places, readouts: Mapping[str, Readout], appearance: Appearance, trust: Trust
    ) -> None:
        self._places, self._readouts, self._appearance = places, readouts, appearance
        self._trust, self._waiting = trust, places.waiting.astype(np.float32)
        self._looks_per_second = trust.looks / places.usual_step
        self._settling = trust.settling * places.usual_step
        self._past: Embedded | None = None
        self._novelty, self._fresh, self._in_view = 0.0, 0.0, False

    def see(self, seen: Embedded) -> list[Sight]:
        """Judge the next frames, whose stamps rise."""
        known = 0 if self._past is None else len(self._past.stamps)
        stamps = seen.stamps if self._past is None else np.append(self._past.stamps, seen.stamps)
        earlier = earlier_frames(stamps, self._trust.lag)[known:]
        elapsed = stamps[known:] - stamps[max(known - 1, 0)]
        elapsed[1:] = np.diff(seen.stamps)
        views, novelty = self._appearance.judge(seen.descriptors)
        names = [self._view(index) for index in views.tolist()]

        every = seen if self._past is None else Embedded.joined([self._past, seen])
        self._past = every.take(slice(earlier[-1], None))
        before = every.take(earlier)
        moved = change(seen.glances, before.glances)
        fits, active = {}, {}
        for view in set(names):
            readout = self._readouts[view]
            active[view] = activity(moved, readout.rest)
            fit = readout(readout.codes(seen)[0] + readout.codes(before)[1], seen.embeddings)
            fits[view] = self._tempered(fit, active[view])
        facts = zip(names, elapsed.tolist(), moved.tolist(), novelty.tolist(), strict=True)
        return [
            self._sight(fits[view][frame], view, float(active[view][frame]), *others)
            for frame, (view, *others) in enumerate(facts)
        ]

    def _view(self, index: int) -> str:
        view = self._appearance.views[index]
        return view if view in self._readouts else next(iter(self._readouts))

    def _tempered(self, fit: NDArray, active: NDArray) -> NDArray[np.float32]:
        """No one look is certain, whatever the Gaussians say."""
        trust = self._trust
        misfit = np.hypot(fit.max(1, keepdims=True) - fit, trust.leniency) - trust.leniency
        bounded = -trust.most * np.tanh(misfit / trust.most)[:, self._places.look]
        return bounded + trust.stillness * (1 - 2 * active[:, None]) * self._waiting

    def _sight(
        self, fit: NDArray, view: str, active: float, elapsed: float, moved: float, novelty: float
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
        return Sight(fit, looks, in_wait, elapsed, active, not moved, lost, view)
