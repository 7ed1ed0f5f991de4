"""How a belief moves between frames: for fitting, live tracking and hindsight alike."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.places import OUTSIDE, Places

TICK = 1 / 120  # seconds
DOUBLINGS = 9  # of the tick, each with its transition worked out beforehand
LONGEST = 16  # times the last of them: a longer gap between two frames counts as this long
FLOOR = 1e-18  # of any chance; products of smaller ones leave the range in which floats are fast

Belief = NDArray[np.float32]  # (..., places)


@dataclass(frozen=True)
class Habits:
    """How often a run leaves its route, in the time of one usual step."""

    setbacks: float = 0.1  # to somewhere earlier, most likely near
    leaps: float = 3e-4  # to anywhere later
    restarts: float = 0.3  # from the end to the start; with 0, the end leads nowhere
    late_start: float = 0.1  # the chance that the first frame is not at the task's start


class Dynamics:
    """A robot moves on at its usual pace while it works. Only a wait goes on while it rests."""

    def __init__(self, places: Places, habits: Habits, tick: float = TICK) -> None:
        self._tick, self._waiting = tick, places.waiting.astype(np.float32)
        dwell = (places.seconds / places.parts)[places.step]
        early = places.joins[OUTSIDE, places.node] * np.exp(
            places.first[places.node] - _all(places)
        )
        late = (
            dwell
            / dwell.sum()
            * np.minimum(4 * (1 - places.seconds_in / places.seconds.sum()), 1) ** 4
        )
        start = (
            1 - habits.late_start
        ) * early / early.sum() + habits.late_start * late / late.sum()
        self.start: Belief = start.astype(np.float32) + FLOOR
        end = places.joins[places.node, OUTSIDE] * np.exp(_all(places) - places.last[places.node])
        self.end: Belief = end.astype(np.float32) + 1e-12

        rates = _rates(places, habits, dwell, early / early.sum())
        halvings = max(int(np.ceil(np.log2(-8 * tick * rates.min()))), 0)
        step = np.eye(len(places)) + rates * tick / 2**halvings
        self._powers = [np.linalg.matrix_power(step, 2**halvings).astype(np.float32) + FLOOR]
        while tick == TICK and len(self._powers) < DOUBLINGS:
            self._powers.append(self._powers[-1] @ self._powers[-1] + FLOOR)

    def move(self, belief: Belief, seconds: float, activity: float | NDArray) -> Belief:
        """The belief `seconds` later. `activity` is from 0 at rest to 1 at work."""
        moving = belief * np.maximum(activity, self._waiting)
        belief = belief - moving
        for transition in self._transitions(seconds):
            moving = moving @ transition
        return belief + moving

    def posteriors(
        self, evidence: NDArray, elapsed: NDArray, activity: NDArray, end: NDArray | None = None
    ) -> Belief:
        """The beliefs given all frames, later ones too: (runs, frames, places), like `evidence`.

        `evidence` is log-likelihoods, `elapsed` (frames,) and `activity` (runs, frames). `end`
        weighs the places at the last frame; without it, a run may stop anywhere.
        """
        beliefs, _ = self.forward(evidence, elapsed, activity)
        likelihoods = _likelihoods(evidence)
        later = np.ones_like(beliefs[:, 0]) * (1 if end is None else end)
        for frame in range(evidence.shape[1] - 1, -1, -1):
            beliefs[:, frame] *= later
            later = moved = later * likelihoods[:, frame]
            for transition in self._transitions(elapsed[frame]):
                moved = moved @ transition.T
            later = later + (moved - later) * np.maximum(activity[:, frame, None], self._waiting)
            later = later / later.max(1, keepdims=True) + FLOOR
        return beliefs / beliefs.sum(2, keepdims=True)

    def forward(
        self, evidence: NDArray, elapsed: NDArray, activity: NDArray
    ) -> tuple[Belief, NDArray[np.float64]]:
        """The beliefs given the frames so far, and each run's log-likelihood as a whole task."""
        beliefs = _likelihoods(evidence)
        totals = np.empty(evidence.shape[:2])
        belief = self.start
        for frame, seconds in enumerate(elapsed):
            if frame:
                belief = self.move(belief, seconds, activity[:, frame, None])
            belief = belief * beliefs[:, frame]
            totals[:, frame] = total = belief.sum(1)
            beliefs[:, frame] = belief = belief / total[:, None] + FLOOR
        return beliefs, (np.log(totals) + evidence.max(2)).sum(1) + np.log(belief @ self.end)

    def _transitions(self, seconds: float) -> list[Belief]:
        """Matrices whose product is the transition over `seconds`."""
        last = len(self._powers) - 1
        ticks = max(round(min(seconds / self._tick, LONGEST << last)), int(seconds > 0))
        smaller = [self._powers[bit] for bit in range(last) if ticks >> bit & 1]
        return smaller + self._powers[-1:] * (ticks >> last)


def weigh(belief: Belief, evidence: NDArray) -> Belief:
    """Bayes' rule, for log-likelihoods `evidence` of shape (places,)."""
    weighed = belief * _likelihoods(evidence)
    return weighed / weighed.sum() + FLOOR


def _likelihoods(evidence: NDArray) -> Belief:
    return np.exp(np.maximum(evidence - evidence.max(-1, keepdims=True), -25), dtype=np.float32)


def _all(places: Places) -> NDArray[np.int64]:
    return np.arange(len(places))


def _rates(places: Places, habits: Habits, dwell: NDArray, start: NDArray) -> NDArray[np.float64]:
    """Moves (from, to) a second, with minus each row's sum on the diagonal."""
    rates = np.diag((np.diff(places.node) == 0) / dwell[:-1], k=1)
    rates[np.ix_(places.last, places.first)] += places.joins[:-1, :-1] / dwell[places.last, None]
    ending = np.zeros(len(places))
    ending[places.last] = places.joins[:-1, OUTSIDE]

    step = places.usual_step
    ahead = (places.seconds_in - places.seconds_in[:, None]) / step
    behind = (ahead < 0) & places.leads_to[np.ix_(places.node, places.node)].T
    back = habits.setbacks / step * behind * dwell / step / (1 - ahead.clip(max=0)) ** 2
    count = len(places.graph.phases)  # in a whole run, what looks like a late retry is the way home
    back[places.step >= (count if habits.restarts or count == 1 else count - 1)] = 0
    rates += back
    rates += habits.leaps / step * ~behind * dwell / step
    rates += habits.restarts / step * np.outer(ending, start)
    np.fill_diagonal(rates, 0)
    leak = 0 if habits.restarts else ending / dwell  # so that lingering at the end costs
    return rates - np.diag(rates.sum(1) + leak)
