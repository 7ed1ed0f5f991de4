"""Play a task's ego clips to the tracker and its baselines, straight and disturbed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ae2_ros.encoder import Embedded
from ae2_ros.evaluation.live_baselines import TimingProbe, clock, nearest_neighbour, online_dtw
from ae2_ros.evaluation.live_metrics import LiveScores, score_live
from ae2_ros.evaluation.live_runs import disturb
from ae2_ros.evaluation.outcomes import Ending
from ae2_ros.evaluation.truth import Answered, Answers, Truth
from ae2_ros.recordings import Clip, Outcome
from ae2_ros.task import Model
from ae2_ros.tracker import Tracker

Method = Callable[[Embedded], Answers]
TRACKER = "tracker"


@dataclass(frozen=True, eq=False)
class Played:
    """One clip's result. A clip that has only an outcome has no truth to score phases by."""

    clip: Clip
    ending: Ending
    straight: tuple[Truth, Mapping[str, Answers]] | None = None  # answers by method
    disturbed: tuple[tuple[Truth, Mapping[str, Answers]], ...] = ()

    @property
    def tracked(self) -> Answered | None:
        """The truth of the straight run, and the tracker's answers."""
        return (self.straight[0], self.straight[1][TRACKER]) if self.straight else None


def embed(tracker: Tracker, clip: Clip) -> Embedded:
    """The vectors of a clip from its first label on. A clip is embedded once for an encoder."""
    seen = tracker.encoder.embed_once(clip.recording.fingerprint(), clip.recording.frames)
    if clip.labels is None:
        return seen
    clip.labels.check_within(seen.stamps)
    frames = np.arange((clip.labels.step_at(seen.stamps) >= 0).argmax(), len(seen.stamps))
    return seen.take(frames, seen.stamps[frames])


def baselines(model: Model, training_runs: Iterable[Embedded]) -> dict[str, Method]:
    """The baselines, by name. The probe needs the robot's training runs, and several phases."""
    named: dict[str, Method] = {"clock": partial(clock, model.graph)}
    if len(model.graph.phases) > 1 and (runs := list(training_runs)):
        named["timing probe"] = TimingProbe(model.graph, runs)
    named["nearest neighbour"] = partial(nearest_neighbour, model)
    named["online DTW"] = partial(online_dtw, model)
    return named


def play(
    tracker: Tracker,
    clip: Clip,
    seen: Embedded,
    rivals: Mapping[str, Method],
    disturbances: int,
    rng: np.random.Generator,
) -> Played:
    """Follow a clip to its last frame, past any `end` row, and then its disturbed replays."""
    graph, outcome = tracker.model.graph, clip.outcome or Outcome("succeeded")
    estimates = tracker.follow(seen)
    name = clip.recording.name
    if clip.labels is None and len(graph.phases) > 1:
        return Played(clip, Ending.of(name, outcome, seen.stamps, estimates))

    truth = Truth.of(clip.labels, seen.stamps, graph, outcome.result == "failed")
    if clip.outcome is None and len(truth.retries):
        outcome = Outcome("succeeded", float(truth.stamps[truth.retries[0]]))

    def answers(run: Embedded, tracked: Answers) -> dict[str, Answers]:
        return {TRACKER: tracked} | {rival: method(run) for rival, method in rivals.items()}

    disturbed = []
    for _ in range(disturbances if truth.length > 1 else 0):
        frames, stamps = disturb(seen.stamps, rng, truth.length)
        run = seen.take(frames, stamps)  # each frame keeps the context that it was filmed with
        tracked = Answers.of(tracker.follow(run))
        disturbed.append((truth.replayed(frames, stamps), answers(run, tracked)))
    straight = truth, answers(seen, Answers.of(estimates))
    return Played(clip, Ending.of(name, outcome, seen.stamps, estimates), straight, (*disturbed,))


def score_played(played: Sequence[Played]) -> dict[str, dict[str, LiveScores]]:
    """Scores by the kind of run, straight or disturbed, and then by method."""
    kinds = {
        "straight": [run.straight for run in played if run.straight],
        "disturbed": [replay for run in played for replay in run.disturbed],
    }
    return {
        kind: {name: score_live([(truth, own[name]) for truth, own in runs]) for name in runs[0][1]}
        for kind, runs in kinds.items()
        if runs
    }
