"""Score the tracker and its baselines on a task's ego clips, straight and disturbed."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ae2_ros.encoder import Embedded, fit_frame
from ae2_ros.evaluation.live_baselines import TimingProbe, clock, nearest_neighbour, online_dtw
from ae2_ros.evaluation.live_metrics import Answers, LiveScores, score_live
from ae2_ros.evaluation.live_runs import Run, disturb
from ae2_ros.recordings import Clip
from ae2_ros.tracker import Tracker

Method = Callable[[Embedded], Answers]


def play(
    tracker: Tracker, clip: Clip, disturbances: int, rng: np.random.Generator
) -> tuple[Run, list[Run]]:
    """Embed the frames of `clip` that show the task: once straight, and in disturbed replays."""
    graph, size = tracker.model.graph, tracker.model.spec.image_size
    frames = [(fit_frame(rgb, size), stamp) for rgb, stamp in clip.recording.frames()]
    stamps = np.array([stamp for _, stamp in frames])
    steps = np.zeros(len(stamps), np.int64)
    if clip.labels:
        clip.labels.check_within(stamps)
        steps = clip.labels.step_at(stamps).clip(max=len(graph.phases) - 1)
    progress = graph.progress_of(steps, stamps)

    def run(rows: np.ndarray, times: np.ndarray) -> Run:
        played = zip((frames[row][0] for row in rows), times, strict=True)
        return Run(clip.recording.name, tracker.encoder.embed(played), steps[rows], progress[rows])

    inside = np.flatnonzero(steps >= 0)
    replays = [disturb(stamps[inside], rng) for _ in range(disturbances if len(inside) > 1 else 0)]
    return run(inside, stamps[inside]), [run(inside[rows], times) for rows, times in replays]


def methods(tracker: Tracker, training_runs: Sequence[Embedded]) -> dict[str, Method]:
    """The tracker and its baselines, by name. The probe needs the robot's training runs."""
    model = tracker.model
    named: dict[str, Method] = {
        "tracker": lambda run: Answers.of(tracker.follow(run)),
        "clock": partial(clock, model.graph),
    }
    if training_runs and len(model.graph.phases) > 1:
        named["timing probe"] = TimingProbe(model.graph, training_runs)
    named["nearest neighbour"] = partial(nearest_neighbour, model)
    named["online DTW"] = partial(online_dtw, model)
    return named


def score_methods(named: dict[str, Method], runs: Sequence[Run]) -> dict[str, LiveScores]:
    """Each method's scores on the same runs."""
    return {
        name: score_live(runs, [method(run.embedded) for run in runs])
        for name, method in named.items()
    }
