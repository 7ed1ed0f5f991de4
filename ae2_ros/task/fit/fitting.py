"""From embedded clips and their labels to a model. It takes seconds, and no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Task
from ae2_ros.task.fit.check import boundaries_of, verdict
from ae2_ros.task.fit.clips import FittedClip, View, even_out
from ae2_ros.task.fit.limits import (
    Replay,
    best_temperature,
    limits_of,
    open_limits,
    replay,
    usual_scales,
)
from ae2_ros.task.fit.readouts import fit_readouts
from ae2_ros.task.fit.screening import screen_pictures, screen_replays
from ae2_ros.task.fit.steps import Steps, find_steps
from ae2_ros.task.fit.timing import as_performed, usual_seconds
from ae2_ros.task.following.smoothing import hindsight
from ae2_ros.task.graph import StepGraph
from ae2_ros.task.model import Check, Exported, Model
from ae2_ros.task.observation.appearance import Appearance
from ae2_ros.task.observation.readout import Readout
from ae2_ros.task.places import Places
from ae2_ros.task.references import Reference

MOST_REPLAYS = 24
MOST_EXAMPLE_RUNS = 40


@threadpool_limits.wrap(1, "blas")  # the matrices are too small to share out
def fit_model(
    exported: Exported,
    references: Sequence[Reference],
    appearance: Appearance,
    training: Mapping[str, Any],
) -> Model:
    """Find the steps in every clip, learn what they look like, and set the limits of faults."""
    return _Fitting(exported, references, appearance, training).run()


def refit(model: Model, references: Sequence[Reference]) -> Model:
    """The model with other clips or labels, and the same encoder."""
    return fit_model(model.exported, references, model.appearance, model.training)


def relabel(model: Model, task: Task) -> Model:
    """Fit again with the task's present labels and outcomes, for the clips that the model has."""
    said = {clip.recording.fingerprint(): clip for clip in task.select("train")}
    references = []
    for reference in model.references:
        if clip := said.get(reference.fingerprint):
            reference = replace(reference, labels=clip.labels, outcome=clip.outcome, excluded=False)
        elif any(clip.recording.name == reference.name for clip in task.excluded):
            reference = replace(reference, excluded=True)
        references.append(reference)
    return refit(model, references)


class _Fitting:
    def __init__(
        self,
        exported: Exported,
        references: Sequence[Reference],
        appearance: Appearance,
        training: Mapping[str, Any],
    ) -> None:
        self._exported, self._references = exported, references
        self._appearance, self._training = appearance, training
        used = [reference for reference in references if not reference.excluded]
        names = dict.fromkeys(reference.view for reference in used)
        self._views = {name: View([r for r in used if r.view == name]) for name in names}
        self._clips = {c.reference: c for view in self._views.values() for c in view.clips}
        self._robot = "ego" if any(r.view == "ego" for r in references) else "exo"
        self._runs = [c for c in self._clips.values() if c.reference.view == self._robot]

    def run(self) -> Model:
        for reference, clip in self._clips.items():
            if reference.outcome and reference.outcome.result == "failed":
                clip.good_until = reference.outcome.at or 0.0
        warnings = list(screen_pictures([clip for clip in self._clips.values() if clip.good_until]))
        if not any(run.good_until == np.inf for run in self._runs):
            raise Ae2Error(
                " ".join(["No run from the robot's camera is whole and good.", *warnings])
            )
        steps = find_steps(self._views)
        warnings += steps.warnings

        model, replays = self._learn(steps)
        if doubts := list(screen_replays(model.graph, replays)):
            warnings += doubts
            model, replays = self._learn(steps)
        return self._conclude(model, steps, replays, warnings)

    def _learn(self, steps: Steps) -> tuple[Model, list[Replay]]:
        """A model of all that is good in the clips, and the whole runs' left-out replays."""
        model, left_out = self._observe(steps)
        if unplaced := [c for c in self._clips.values() if c.good_until and (c.steps < 0).all()]:
            for clip in unplaced:
                self._place(model, clip)
            model, left_out = self._observe(steps)
        return model, self._replay(model, left_out)

    def _observe(self, steps: Steps) -> tuple[Model, dict]:
        """A model of the clips as they are placed now, and each run's left-out readout."""
        for clip in self._clips.values():
            clip.steps[clip.stamps > clip.good_until] = -1
        placed = [clip for clip in self._clips.values() if (clip.steps >= 0).any()]
        graph = as_performed(steps.graph, self._whole_runs())
        places, readouts = Places(graph, steps.parts), {}
        left_out: dict[FittedClip, Readout] = {}
        for name, view in self._views.items():
            if clips := [clip for clip in placed if clip.view is view]:
                even_out(*zip(*((c.steps, c.parts, c.work(graph)) for c in clips), strict=True))
                guide = steps.grounds.guide if name == self._robot else None
                readouts[name], others = fit_readouts(
                    places, clips, self._appearance.drifts, guide, steps.grounds.pictures
                )
                left_out |= dict(zip(clips, others, strict=True))
        good = [run.reference for run in self._runs if run in placed]
        good = good[:: -(-len(good) // MOST_EXAMPLE_RUNS)]
        model = Model(
            self._exported,
            tuple(self._fitted(reference, graph) for reference in self._references),
            self._appearance,
            places,
            readouts,
            limits=open_limits(places),
            check=Check(good_runs=tuple(map(list(self._references).index, good))),
            training=self._training,
        )
        return replace(model, scales=usual_scales(model)), left_out

    def _place(self, model: Model, clip: FittedClip) -> None:
        """Put a clip on the graph by what the aligned ones have taught, wherever it stops."""
        beliefs, _ = hindsight(model, clip.reference.seen, clip.reference.view, from_start=True)
        clip.steps, clip.parts = model.places.locate(beliefs)

    def _replay(self, model: Model, left_out: Mapping) -> list[Replay]:
        runs = self._whole_runs()
        numbers = {self._references[i]: n for n, i in enumerate(model.check.good_runs)}
        return [
            replay(model, run, left_out[run], numbers.get(run.reference, -1))
            for run in runs[:: -(-len(runs) // MOST_REPLAYS)]
        ]

    def _conclude(
        self, model: Model, steps: Steps, replays: Sequence[Replay], warnings: list[str]
    ) -> Model:
        graph, runs = model.graph, self._whole_runs()
        numbers = {self._references[i]: n for n, i in enumerate(model.check.good_runs)}
        failed = [
            replay(model, run, model.readouts[self._robot], numbers.get(run.reference, -1)).extremes
            for run in self._runs
            if run.reference.outcome and run.reference.outcome.result == "failed"
        ]
        boundaries = boundaries_of(model.places, steps.grounds, replays)
        notes, doubts = verdict(graph.phases, steps.grounds, boundaries, replays, len(runs))
        labelled = [clip for clip in self._clips.values() if clip.reference.labels]
        shown = [clip for clip in labelled if clip not in self._runs] or labelled
        check = replace(
            model.check,
            warnings=(*warnings, *doubts),
            boundaries=tuple(boundaries),
            notes=tuple(notes),
            demonstrated=tuple(usual_seconds(graph, shown, rests=True)[:-1].tolist()),
            performed=tuple(usual_seconds(graph, runs, rests=True)[:-1].tolist()),
        )
        model = replace(
            model,
            trust=replace(model.trust, temperature=best_temperature(replays)),
            limits=limits_of(model.places, [own.extremes for own in replays], failed),
            check=check,
        )
        if not any((shown.steps >= 0).any() for shown in model.demonstrations):
            raise Ae2Error(" ".join(["No demonstration is left to show.", *warnings]))
        return model

    def _whole_runs(self) -> list[FittedClip]:
        return [run for run in self._runs if run.good_until == np.inf and (run.steps >= 0).any()]

    def _fitted(self, reference: Reference, graph: StepGraph) -> Reference:
        clip = self._clips.get(reference) or FittedClip(reference, self._runs[0].view)
        steps = np.where(clip.steps < len(graph.phases), clip.steps, -1)
        progress = graph.progress_at(steps, clip.parts)
        return replace(reference, steps=steps, parts=clip.parts.copy(), progress=progress)
