"""What one model makes of whole runs, with hindsight."""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ae2_ros.cache import digest
from ae2_ros.errors import Ae2Error
from ae2_ros.imitation.frame_labels import RATE
from ae2_ros.recordings import Frame, Recording
from ae2_ros.studio.joins import marks_of
from ae2_ros.task import Model, Smoothed
from ae2_ros.tracker import Tracker

_CURVE_POINTS = 150


class Following:
    """Each run is followed once: in the background, or at once when the user opens it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._lock = threading.Lock()  # a tracker is for one thread at a time
        self._smoothed: dict[str, tuple[NDArray[np.float64], Smoothed]] = {}  # by edition
        self._summaries: dict[str, Future[dict[str, Any]]] = {}
        self._background = ThreadPoolExecutor(1)
        self._closed = False

    def so_far(self, clips: Mapping[str, tuple[str, Recording]]) -> dict[str, dict[str, Any]]:
        """The summaries that are ready, by name. The others are started."""
        ready = {}
        for name, (edition, recording) in clips.items():
            if edition not in self._summaries:
                self._summaries[edition] = self._background.submit(self.summary, edition, recording)
            if (summary := self._summaries[edition]).done():
                error = summary.exception()
                ready[name] = {"problem": str(error)} if error else summary.result()
        return ready

    def summary(self, edition: str, recording: Recording) -> dict[str, Any]:
        """A run's row in the table."""
        stamps, run = self._follow(edition, recording)
        progress = np.interp(np.linspace(0, stamps[-1], _CURVE_POINTS), stamps, run.progress)
        marks = marks_of(run.step, stamps, self.model.graph)
        return {
            "duration": float(stamps[-1]) + 1 / RATE,
            "progress": progress.round(3).tolist(),
            "marks": [mark | {"guessed": False} for mark in marks],
            "done": bool(run.done),
            "lost": bool(run.lost.mean() > 0.5),
            "faults": [{"fault": f, "at": at, "cleared": bool(over)} for f, at, over in run.faults],
        }

    def match(self, edition: str, recording: Recording) -> dict[str, Any]:
        """The demonstration that has most of a run's steps, and its time at each of `stamps`."""
        stamps, run = self._follow(edition, recording)
        shown = self.model.demonstrations
        ranks = [(r.view == "exo", np.isin(run.step, r.steps).sum(), bool(r.labels)) for r in shown]
        best = ranks.index(max(ranks))
        work = np.maximum(np.diff(run.progress, prepend=run.progress[0]), 1e-9)
        places = zip(
            run.step, run.repetition, self.model.graph.parts_of(run.step, work), strict=True
        )
        times = [round(self.model.shown.moment(best, *place)[1], 3) for place in places]
        return {
            "demonstration": shown[best].name,
            "stamps": stamps.round(3).tolist(),
            "times": [None if lost else time for time, lost in zip(times, run.lost, strict=True)],
        }

    def close(self) -> None:
        """Give up what is under way."""
        self._closed = True
        self._background.shutdown(wait=False, cancel_futures=True)

    @cached_property
    def _tracker(self) -> Tracker:
        return Tracker(self.model)

    def _follow(self, edition: str, recording: Recording) -> tuple[NDArray[np.float64], Smoothed]:
        def frames() -> Iterator[Frame]:
            for frame in recording.frames(RATE):
                if self._closed:
                    raise Ae2Error("The model has changed meanwhile.")
                yield frame

        if edition not in self._smoothed:
            with self._lock:
                key = digest(recording.fingerprint(), RATE)
                seen = self._tracker.encoder.embed_once(key, frames)
                self._smoothed[edition] = seen.stamps, self._tracker.smooth(seen)
        return self._smoothed[edition]
