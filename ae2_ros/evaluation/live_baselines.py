"""Simpler ways to say where a robot is, which the tracker has to beat."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ae2_ros.encoder import Embedded
from ae2_ros.evaluation.truth import Answers
from ae2_ros.evaluation.warping import cosine_cost, spread
from ae2_ros.task import Model, StepGraph
from ae2_ros.task.dynamics import Dynamics, Habits, weigh
from ae2_ros.task.places import Places

MOST_DEMONSTRATIONS = 30
MOST_FRAMES = 200  # of a demonstration, or of a clip that the probe learns from
PROBE_RIDGE = 1000.0
PROBE_SHARPNESS = 10.0  # nats a second for each unit of the classifier's score
DTW_LONGEST_STEP = 3


def clock(graph: StepGraph, run: Embedded) -> Answers:
    """Elapsed time over the length of a usual run."""
    return _at(graph, (run.stamps - run.stamps[0]) / graph.duration)


class TimingProbe:
    """Never looks at a demonstration: it cuts the robot's clips at the phases' mean shares.

    A ridge classifier learns these labels from the trunk's features, and its scores are filtered.
    """

    def __init__(self, graph: StepGraph, clips: Sequence[Embedded]) -> None:
        self._places = Places(
            StepGraph(graph.phases, graph.shares, tuple(graph.visits * graph.seconds))
        )
        self._dynamics = Dynamics(self._places, Habits())
        rows = [spread(len(clip.stamps), MOST_FRAMES) for clip in clips]
        features = [clip.descriptors[own] for clip, own in zip(clips, rows, strict=True)]
        steps = [graph.step_of(np.linspace(0, 1, len(own))) for own in rows]
        self._classifier = make_pipeline(StandardScaler(), RidgeClassifier(PROBE_RIDGE))
        self._classifier.fit(np.concatenate(features), np.concatenate(steps))

    def __call__(self, run: Embedded) -> Answers:
        places, graph = self._places, self._places.graph
        decided = self._classifier.decision_function(run.descriptors).reshape(len(run.stamps), -1)
        classes = self._classifier.classes_
        scores = np.full((len(decided), len(graph.phases)), -1.0)
        scores[:, classes] = np.hstack([-decided, decided]) if len(classes) == 2 else decided
        belief, beliefs = self._dynamics.start, []
        for elapsed, score in zip(np.diff(run.stamps, prepend=run.stamps[0]), scores, strict=True):
            evidence = PROBE_SHARPNESS * elapsed * score[places.step]
            belief = weigh(self._dynamics.move(belief, elapsed, 1.0), evidence)
            beliefs.append(belief)
        phases = beliefs @ places.in_step
        progress = graph.edges[places.step] + places.part * np.take(graph.shares, places.step)
        return Answers(phases.argmax(1), beliefs @ progress, phases.max(1))


def nearest_neighbour(model: Model, run: Embedded) -> Answers:
    """The progress of the demonstration frame with the most similar embedding."""
    embeddings, progress = map(np.concatenate, zip(*_demonstrations(model), strict=True))
    return _at(model.graph, progress[(run.embeddings @ embeddings.T).argmax(1)])


def online_dtw(model: Model, run: Embedded) -> Answers:
    """The end of the cheapest path that only moves forward: the median over demonstrations."""
    shown = _demonstrations(model)
    longest = max(len(progress) for _, progress in shown)
    # All are followed at once. Padding repeats a clip's last frame, where a path may stay anyway.
    keys = np.concatenate([np.pad(e, ((0, longest - len(e)), (0, 0)), "edge") for e, _ in shown])
    places = np.stack([np.pad(p, (0, longest - len(p)), "edge") for _, p in shown])
    total = np.full(places.shape, np.inf)
    total[:, 0] = 0
    ends = []
    for embedding in run.embeddings:
        reachable = total.copy()
        for step in range(1, DTW_LONGEST_STEP + 1):
            np.minimum(reachable[:, step:], total[:, :-step], out=reachable[:, step:])
        total = reachable + cosine_cost(keys, embedding).reshape(places.shape)
        ends.append(total.argmin(1))
    return _at(model.graph, np.median(places[np.arange(len(shown)), ends], axis=1))


def _demonstrations(model: Model) -> list[tuple[NDArray, NDArray]]:
    shown = model.demonstrations
    chosen = [shown[index] for index in spread(len(shown), MOST_DEMONSTRATIONS)]
    inside = [np.flatnonzero(clip.steps >= 0) for clip in chosen]
    rows = [own[spread(len(own), MOST_FRAMES)] for own in inside]
    return [
        (c.embeddings[own].astype(np.float32), c.progress[own])
        for c, own in zip(chosen, rows, strict=True)
    ]


def _at(graph: StepGraph, progress: NDArray) -> Answers:
    progress = progress.clip(0, 1)
    return Answers(graph.step_of(progress), progress)
