"""Whether a model is any good, and how sure it may be, with no labels on the robot's clips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ae2_ros.evaluation.live_baselines import clock
from ae2_ros.evaluation.live_metrics import score_live
from ae2_ros.evaluation.live_runs import Run, disturb
from ae2_ros.evaluation.truth import Answers, Truth
from ae2_ros.task import Estimate, Model
from ae2_ros.task.belief import tempered
from ae2_ros.task.progress_filter import ProgressFilter

MOST_RUNS = 20
REPLAYS = 20  # in all
GOOD = 0.6  # of the clock's error
TEMPERATURES = np.geomspace(1, 20, 60)


@dataclass(frozen=True)
class SelfCheck:
    """Mean progress errors on disturbed replays of the robot's training runs."""

    error: float
    clock_error: float
    left_out: bool  # whether each run was embedded by weights that had not seen it
    temperature: float  # at which the phases' probabilities fit those runs best

    @property
    def is_good(self) -> bool:
        """Whether the tracker is clearly better than guessing from elapsed time."""
        return self.error < GOOD * self.clock_error

    def verdict(self) -> str:
        """The result, for the person who trained the model."""
        runs = "left-out runs" if self.left_out else "runs that it trained on, which flatters it"
        figures = (
            f"With late starts, pauses and setbacks on {runs}, progress is off by "
            f"{self.error:.2f}, and a clock's by {self.clock_error:.2f}."
        )
        if self.is_good:
            return f"This model beats a clock. {figures}"
        return (
            f"WARNING: this model does not clearly beat a clock. {figures} Record more runs "
            "from the robot's camera, each showing the whole task once."
        )


def self_check(model: Model, runs: Sequence[Run], left_out: bool) -> SelfCheck:
    """Replay `runs` out of step with time. Only a model that knows the frames can follow them."""
    rng = np.random.default_rng(0)
    replays = []
    for index in range(REPLAYS):
        run = runs[index % len(runs)]
        frames, stamps = disturb(run.stamps, rng)
        seen = run.embedded.take(frames, stamps)
        replays.append(Run(run.name, seen, run.steps[frames], run.progress[frames]))
    judges = {run.name: _without(model, run.name) if left_out else model for run in runs}
    tracked = [ProgressFilter(judges[run.name]).update_all(run.embedded) for run in replays]
    timed = [clock(model.graph, run.embedded) for run in replays]
    truths = [Truth(model.graph.phases, r.stamps, r.steps, r.progress) for r in replays]
    return SelfCheck(
        score_live(list(zip(truths, map(Answers.of, tracked), strict=True))).progress_error,
        score_live(list(zip(truths, timed, strict=True))).progress_error,
        left_out,
        model.temperature * _best_temperature(replays, tracked),
    )


def _best_temperature(runs: Sequence[Run], tracked: Sequence[Sequence[Estimate]]) -> float:
    """The temperature under which the runs' phases are likeliest."""
    said = np.array([estimate.phase_probabilities for run in tracked for estimate in run])
    answered = said.any(1)
    said, steps = said[answered], np.concatenate([run.steps for run in runs])[answered, None]
    chances = (np.take_along_axis(tempered(said, t), steps, 1) for t in TEMPERATURES)
    return float(TEMPERATURES[np.argmax([np.log(chance + 1e-9).sum() for chance in chances])])


def _without(model: Model, name: str) -> Model:
    """The model less one run and its copies, which would otherwise be scored against itself."""
    content = {reference.fingerprint for reference in model.references if reference.name == name}
    others = (reference for reference in model.references if reference.fingerprint not in content)
    return replace(model, references=tuple(others))
