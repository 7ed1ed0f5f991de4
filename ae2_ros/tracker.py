"""Frames in, estimates out. The node and every command run this same class."""

import math
from collections.abc import Iterable, Iterator
from numbers import Real
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder.frames import fit_frame
from ae2_ros.encoder.session import Session
from ae2_ros.encoder.stream import Embedded, Encoder, Stamped
from ae2_ros.errors import Ae2Error
from ae2_ros.task.estimate import Estimate, State
from ae2_ros.task.following.follower import Follower
from ae2_ros.task.following.smoothing import Smoothed, smooth
from ae2_ros.task.model import Model

RESTART_SECONDS = 1.0  # a stamp this much earlier than the last starts a new attempt
REPEAT_SECONDS = 1 / 30  # what a frame counts for when its stamp repeats the last


class Tracker:
    """Follows one camera through a task. Not to be shared between threads."""

    def __init__(self, model: Model, device: str = "auto", threads: int | None = None) -> None:
        shown = model.demonstrations[0]
        probes = [
            fit_frame(shown.thumbnail(time), model.spec.image_size)
            for time in np.linspace(shown.stamps[0], shown.stamps[-1], 8)
        ]
        self.model = model
        session = Session(model.onnx, model.spec, device, threads, probes, model.int8)
        self.encoder = Encoder(session, model.spec)
        self._filter = Follower(model)
        self.reset()

    @classmethod
    def load(cls, path: Path | str, device: str = "auto", threads: int | None = None) -> "Tracker":
        """Open a model folder, or `sample`. `device` is `auto`, `cuda` or `cpu`."""
        return cls(Model.load(path), device, threads)

    @property
    def provider(self) -> str:
        """The ONNX Runtime execution provider in use."""
        return self.encoder.session.provider

    def reset(self) -> None:
        """Start a new attempt."""
        self._stream = self.encoder.stream()
        self._filter.reset()
        self._stamp = -math.inf
        self._borrowed = 0.0  # seconds given to frames whose stamps repeated
        self._estimate = Estimate(State.WAITING, phase_names=self.model.graph.phases)

    def update(self, rgb: NDArray[np.uint8], stamp: float) -> Estimate:
        """Take in a (height, width, 3) RGB frame that was captured at `stamp` seconds.

        A frame that arrives out of order changes nothing. A stamp that jumps back by more
        than a second, as when a bag loops, starts a new attempt.
        """
        return self._update_fitted(fit_frame(rgb, self.model.spec.image_size), stamp)

    def track(self, frames: Iterable[Stamped]) -> Iterator[tuple[Stamped, Estimate]]:
        """Follow a recording of (rgb, stamp) pairs from its start: `update`, in batches."""
        self.reset()
        for batch, images, stamps in self.encoder.batches(frames):
            if np.isfinite(stamps).all() and (np.diff(stamps, prepend=self._stamp) > 0).all():
                estimates = self._filter_all(self._stream.push(images, stamps + self._borrowed))
                self._stamp = float(stamps[-1])
            else:
                estimates = list(map(self._update_fitted, images, stamps))
            yield from zip(batch, estimates, strict=True)

    def follow(self, embedded: Embedded) -> list[Estimate]:
        """What `track` gives, for a recording that `encoder.embed` has embedded already."""
        return Follower(self.model).follow(embedded)

    def smooth(self, embedded: Embedded) -> Smoothed:
        """Progress through a whole recording from `encoder.embed`, using later frames too."""
        return smooth(self.model, embedded)

    def _update_fitted(self, image: NDArray[np.uint8], stamp: float) -> Estimate:
        if not (isinstance(stamp, Real) and math.isfinite(stamp)):
            raise Ae2Error(f"A frame's stamp must be a number of seconds, not {stamp!r}.")
        if stamp < self._stamp - RESTART_SECONDS:
            self.reset()
        elif stamp < self._stamp:
            return self._estimate
        borrowed = self._borrowed + REPEAT_SECONDS * (stamp == self._stamp)
        embedded = self._stream.push(image[None], np.array([stamp + borrowed]))
        self._stamp, self._borrowed = stamp, borrowed
        return self._filter_all(embedded)[0]

    def _filter_all(self, embedded: Embedded) -> list[Estimate]:
        estimates = self._filter.follow(embedded)
        self._estimate = estimates[-1]
        return estimates
