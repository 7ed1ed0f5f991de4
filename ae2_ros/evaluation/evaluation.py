"""All that `ae2 evaluate` works out about one model on one task."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ae2_ros.encoder import Embedded
from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.embedded_clip import EmbeddedClip
from ae2_ros.evaluation.live import methods, play, score_methods
from ae2_ros.evaluation.representation import (
    FewShotScore,
    RepresentationScores,
    score_few_shot,
    score_representation,
)
from ae2_ros.evaluation.tables import ScoreTable, few_shot_table, live_table, paper_table
from ae2_ros.recordings import Clip, Task
from ae2_ros.recordings.labels.phases import Mark, label_with
from ae2_ros.recordings.names import name_key
from ae2_ros.recordings.task import Split
from ae2_ros.task import Model
from ae2_ros.tracker import Tracker


class Evaluation:
    """Live scores on a split's ego clips and, if `paper`, the paper's on all of its clips."""

    def __init__(
        self, tracker: Tracker, task: Task, split: Split, disturbances: int, paper: bool
    ) -> None:
        self._tracker = tracker
        _require_unseen(task, split, tracker.model)
        task = _in_terms_of(task, tracker.model.graph.phases)
        self._pictured = task.select(split, "ego")
        self._pictured += task.select(split, "exo") or task.select("train", "exo")
        self._embedded: dict[int, Embedded] = {}
        self._runs, disturbed = [], []
        rng = np.random.default_rng(0)
        for clip in _scorable(task, split, tracker.model.graph.phases):
            straight, replays = play(tracker, clip, disturbances, rng)
            self._embedded[id(clip)] = straight.embedded
            self._runs.append(straight)
            disturbed += replays

        self._methods = methods(tracker, [self._embed(c) for c in task.select("train", "ego")])
        self.live = {"straight": score_methods(self._methods, self._runs)}
        if disturbed:
            self.live["disturbed"] = score_methods(self._methods, disturbed)

        self.paper: dict[str, RepresentationScores] = {}
        self.few_shot: list[FewShotScore] = []
        if paper:
            splits = [clip for clip in task.select("train") if clip.labels], task.select(split)
            train, test = ([self._for_paper(clip) for clip in clips] for clips in splits)
            self.paper["model"] = score_representation(train, test)
            self.few_shot = score_few_shot(train, test)
            train, test = ([self._as_clock(clip) for clip in clips] for clips in splits)
            self.paper["clock"] = score_representation(train, test)

    def tables(self) -> list[ScoreTable]:
        """The figures, laid out."""
        tables = [live_table(f"Live tracking, {kind}", own) for kind, own in self.live.items()]
        if self.paper:
            tables.append(paper_table(self.paper))
        if self.few_shot:
            tables.append(few_shot_table({"model": self.few_shot}))
        return tables

    def figures(self) -> Mapping[str, Any]:
        """The figures as plain data, with None for one that is missing."""
        figures = {"live": self.live, "paper": self.paper, "few_shot": self.few_shot}
        return json.loads(json.dumps(figures, default=asdict), parse_constant=lambda _: None)

    def report(self, title: str) -> str:
        """The HTML page."""
        from ae2_ros.evaluation.report import ProgressCurves, ShownClip, render_report  # slow

        curves = [
            ProgressCurves(
                run.name,
                run.stamps,
                run.progress,
                *(self._methods[name](run.embedded).progress for name in ("tracker", "clock")),
            )
            for run in self._runs
        ]
        graph, shown = self._tracker.model.graph, []
        for clip in self._pictured:
            seen = self._embed(clip)
            named = clip.labels if len(graph.phases) > 1 else None
            steps = named.step_at(seen.stamps) if named else np.full(len(seen.stamps), -1)
            shown.append(ShownClip(clip, seen.stamps, seen.embeddings, steps))
        return render_report(title, self.tables(), graph, curves, shown)

    def _embed(self, clip: Clip) -> Embedded:
        if id(clip) not in self._embedded:
            straight, _ = play(self._tracker, clip, 0, np.random.default_rng(0))
            self._embedded[id(clip)] = straight.embedded
        return self._embedded[id(clip)]

    def _for_paper(self, clip: Clip) -> EmbeddedClip:
        seen = self._embed(clip)
        return EmbeddedClip.of(clip, seen.stamps, seen.embeddings)

    def _as_clock(self, clip: Clip) -> EmbeddedClip:
        """Elapsed seconds in place of each embedding: the score that needs no pictures."""
        stamps = self._embed(clip).stamps
        return replace(self._for_paper(clip), embeddings=(stamps - stamps[0])[:, None])


def _require_unseen(task: Task, split: Split, model: Model) -> None:
    known = {reference.fingerprint: reference.name for reference in model.references}
    for clip in task.select(split):
        if name := known.get(clip.recording.fingerprint()):
            raise Ae2Error(
                f"{clip.recording.name} in {task.root} is a {split} clip, but the model has "
                f"learned from it, as {name}; train again without it."
            )


def _scorable(task: Task, split: Split, phases: tuple[str, ...]) -> list[Clip]:
    """The split's ego clips whose truth is known. With one phase, that takes no labels."""
    clips = [clip for clip in task.select(split, "ego") if clip.labels or len(phases) == 1]
    if not clips:
        raise Ae2Error(f"{task.root} has no labelled clips in {split}/ego to score the model on.")
    return clips


def _in_terms_of(task: Task, phases: tuple[str, ...]) -> Task:
    """Label the clips by the model's steps: on its own, a test run's retry looks like new steps."""
    if len(phases) == 1 or list(map(name_key, task.phases)) == list(map(name_key, phases)):
        return task

    def relabelled(clip: Clip) -> Clip:
        if (old := clip.labels) is None:
            return clip
        rows = zip(old.steps, old.starts, strict=True)
        marks = [Mark(task.phases[step], start, clip.recording.name) for step, start in rows]
        end = [] if old.end is None else [Mark(None, old.end, clip.recording.name)]
        return replace(clip, labels=label_with(marks + end, phases))

    return replace(task, phases=phases, clips=tuple(map(relabelled, task.clips)))
