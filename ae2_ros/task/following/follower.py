"""The forward filter: vectors in, estimates out, from past frames only."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ae2_ros.encoder import Embedded
from ae2_ros.task.dynamics import weigh
from ae2_ros.task.estimate import Estimate, Fault, State
from ae2_ros.task.following.outcome import Judge
from ae2_ros.task.model import Model
from ae2_ros.task.observation.observer import Observer, Sight
from ae2_ros.task.observation.oddness import Oddness
from ae2_ros.task.observation.readout import Readout

SWITCH_ODDS = 1.3  # how much likelier another step must be to take over
LIKENESS_SECONDS = 3.0  # the demonstration that is shown is the best over about this long
CLOSE_LOOK_SECONDS = 0.19  # between comparisons of a frame with the stored ones


class Watch:
    """Judges one run, given the step and the part of it at each frame.

    The examples of run number `without` are left out, so that a training run can be judged.
    """

    def __init__(self, model: Model, without: int = -1) -> None:
        self._model, self._without = model, without
        self._view = model.references[model.check.good_runs[0]].view if model.scales else None
        self._moments = model.moments if model.scales else None
        self.judge = Judge(model.places, model.limits)
        self._oddness = Oddness(model.places)
        self._unwatched, self.odd = 0.0, 0.0
        self.region: tuple[float, ...] = ()

    def update(self, step: int, part: float, sight: Sight, descriptor: NDArray) -> None:
        """Note one frame that is not lost."""
        self._unwatched += sight.elapsed
        if self._moments and self._unwatched >= CLOSE_LOOK_SECONDS:
            self.odd = 0.0
            if sight.view == self._view and step < len(self._model.graph.phases):
                distances = self._moments.distances(
                    descriptor, sight.glance, step, part, self._without
                )
                self.odd = self._oddness.update(*distances, min(self._unwatched, 1.0))
            self._unwatched = 0.0
            is_odd = self.odd > self._model.limits.oddness
            self.region = self._oddness.region() if is_odd else ()
        attempt = self.judge.attempt
        self.judge.update(step, part, sight, 0.0 if self.judge.done else self.odd)
        if self.judge.attempt != attempt:
            self._oddness, self.odd = Oddness(self._model.places), 0.0


class Follower:
    """A belief over the places of the task, driven by the frames' stamps."""

    def __init__(
        self, model: Model, without: int = -1, readouts: Mapping[str, Readout] | None = None
    ) -> None:
        """`without` and `readouts` make it blind to one of the training runs."""
        self._model, self._without, self._readouts = model, without, readouts or model.readouts
        self._waiting = model.places.waiting.astype(np.float32)
        self.reset()

    def reset(self) -> None:
        """Start a new attempt."""
        model = self._model
        self.belief = model.dynamics.start
        self.watch = Watch(model, self._without)
        self._observer = Observer(model.places, self._readouts, model.appearance, model.trust)
        self._likeness = np.zeros(len(model.shown))
        self._step, self._unmatched, self._unseen = 0, math.inf, 0.0

    @threadpool_limits.wrap(1, "blas")  # its idle threads would spin on the encoder's cores
    def follow(self, seen: Embedded) -> list[Estimate]:
        """Take in the next frames. Their vectors are finite, and their stamps rise."""
        return list(map(self._update, self._observer.see(seen), seen.embeddings, seen.descriptors))

    def _update(self, sight: Sight, embedding: NDArray, descriptor: NDArray) -> Estimate:
        model, judge = self._model, self.watch.judge
        places, graph = model.places, model.graph
        moved = model.dynamics.move(self.belief, sight.elapsed, sight.activity)
        looks = sight.looks + (sight.looks_in_wait - sight.looks) * float(moved @ self._waiting)
        self.belief = weigh(moved, looks * sight.fit)
        if sight.lost:
            self._unseen += sight.elapsed
            nothing = (0.0,) * len(graph.phases)
            return Estimate(
                State.LOST, phase_names=graph.phases, phase_probabilities=nothing, fault=judge.fault
            )
        if self._unseen:
            sight = sight._replace(elapsed=sight.elapsed + self._unseen, activity=1.0)
            self._unseen = 0.0

        chances = self.belief @ places.in_step
        if chances.max() > SWITCH_ODDS * chances[self._step]:
            self._step = int(chances.argmax())
        part = float(places.locate(self.belief, np.array(self._step))[1])
        self.watch.update(self._step, part, sight, descriptor)

        route = judge.route
        step, part = route.steps[-1], route.part
        chances[step] += chances[len(graph.phases) :].sum()
        chances = chances[: len(graph.phases)].astype(np.float64) ** (1 / model.trust.temperature)
        chances /= chances.sum()
        demonstration, time = self._match(embedding, step, part, sight)
        return Estimate(
            state=State.DONE if judge.done else State.TRACKING,
            phase=graph.phases[step],
            progress=judge.progress,
            confidence=float(chances[step]),
            step=step,
            phase_names=graph.phases,
            phase_probabilities=tuple(chances.tolist()),
            phase_progress=part,
            seconds_left=0.0 if judge.done else graph.seconds_left(judge.progress),
            demonstration=demonstration,
            demonstration_time=time,
            repetition=route.repetition,
            fault=judge.fault,
            fault_region=self.watch.region if judge.fault == Fault.DEVIATION else (),
        )

    def _match(self, embedding: NDArray, step: int, part: float, sight: Sight) -> tuple[str, float]:
        shown = self._model.shown
        self._unmatched += sight.elapsed
        if self._unmatched >= CLOSE_LOOK_SECONDS:
            look = int(self._model.places.look_of(np.array(step), np.array(part)))
            gain = -math.expm1(-self._unmatched / LIKENESS_SECONDS)
            self._likeness += gain * (shown.likeness(embedding, look) - self._likeness)
            self._unmatched = 0.0
        return shown.moment(
            int(self._likeness.argmax()), step, self.watch.judge.route.repetition, part
        )
