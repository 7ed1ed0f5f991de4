"""All that `ae2 evaluate` works out about one model on one task."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded
from ae2_ros.evaluation import tables
from ae2_ros.evaluation.embedded_clip import EmbeddedClip
from ae2_ros.evaluation.live import TRACKER, Played, baselines, embed, play, score_played
from ae2_ros.evaluation.mistakes import boundary_errors, confusion
from ae2_ros.evaluation.outcomes import score_outcomes
from ae2_ros.evaluation.representation import (
    FewShotScore,
    RepresentationScores,
    score_few_shot,
    score_representation,
)
from ae2_ros.evaluation.scorable import in_terms_of, require_unseen, scorable
from ae2_ros.evaluation.verdict import judge
from ae2_ros.progress_bar import with_progress
from ae2_ros.recordings import Clip, Task
from ae2_ros.recordings.task import Split
from ae2_ros.tracker import Tracker

CloseUps = Callable[[Sequence[Clip]], Sequence[Embedded]]

logger = logging.getLogger(__name__)


class Evaluation:
    """Live scores and outcomes on a split's ego clips and, if `paper`, the paper's on all of it.

    An encoder that was trained on close-ups of the exo clips needs `close_ups` to embed those.
    """

    def __init__(
        self,
        tracker: Tracker,
        task: Task,
        split: Split,
        disturbances: int,
        paper: bool,
        close_ups: CloseUps,
    ) -> None:
        model = tracker.model
        require_unseen(task, split, model)
        self.tracker, self.split, self._close_ups = tracker, split, close_ups
        self.task = in_terms_of(task, model.graph.phases)
        clips = scorable(self.task, split, model.graph.phases)

        logger.info(f"Following {len(clips)} runs.")
        training = self.task.select("train", "ego")
        rivals = baselines(
            model, (embed(tracker, c) for c in with_progress(training, "Baselines", len(training)))
        )
        rng = np.random.default_rng(0)
        self.played: list[Played] = [
            play(tracker, clip, embed(tracker, clip), rivals, disturbances, rng)
            for clip in with_progress(clips, "Following", len(clips))
        ]
        self.live = score_played(self.played)
        tracked = [run.tracked for run in self.played if run.tracked]
        self.boundaries, self.confusion = boundary_errors(tracked), confusion(tracked)
        self.outcomes = score_outcomes([run.ending for run in self.played])
        self.verdict = judge(self.live.get("straight", {}), self.boundaries, self.outcomes)

        self.paper: dict[str, RepresentationScores] = {}
        self.few_shot: list[FewShotScore] = []
        if paper:
            self._score_embeddings()

    def tracking_tables(self) -> list[tables.ScoreTable]:
        """The tracker's figures, laid out."""
        own = {kind: scores[TRACKER] for kind, scores in self.live.items()}
        laid_out = [
            tables.outcome_table(self.outcomes),
            *(
                tables.live_table(f"Live tracking, {kind}", scores, tables.COMPARED_ROWS)
                for kind, scores in self.live.items()
            ),
            *([tables.live_table("States", own, tables.TRACKER_ROWS)] if own else []),
            tables.boundary_table(self.boundaries),
        ]
        return [table for table in laid_out if table.rows]

    def paper_tables(self) -> list[tables.ScoreTable]:
        """The encoder's figures, laid out."""
        if not self.paper:
            return []
        laid_out = tables.paper_table(self.paper), tables.few_shot_table({"model": self.few_shot})
        return [table for table in laid_out if table.rows]

    def figures(self) -> Mapping[str, Any]:
        """The figures as plain data, with None for one that is missing."""
        figures = {
            "live": self.live,
            "paper": self.paper,
            "few_shot": self.few_shot,
            "outcomes": self.outcomes,
            "runs": [run.ending for run in self.played],
            "boundaries": self.boundaries,
            "confusion": self.confusion,
        }
        return json.loads(json.dumps(figures, default=asdict), parse_constant=lambda _: None)

    def vectors(self, clips: Sequence[Clip]) -> Iterator[tuple[Clip, NDArray, NDArray]]:
        """Each clip, its stamps, and the vectors by which it is compared with the other view."""
        cropped = [c for c in clips if c.view == "exo" and self.tracker.model.spec.close_up]
        found = dict(
            zip(map(id, cropped), self._close_ups(cropped) if cropped else (), strict=True)
        )
        for clip in with_progress(clips, "Embedding", len(clips)):
            seen = found.get(id(clip)) or embed(self.tracker, clip)
            yield clip, seen.stamps, seen.embeddings

    def _score_embeddings(self) -> None:
        logger.info("Working out the paper's metrics.")
        train = [clip for clip in self.task.select("train") if clip.labels]
        test = [clip for clip in self.task.select(self.split) if _went_well(clip)]
        embedded, timed = [], []
        for clip, stamps, embeddings in self.vectors(train + test):
            embedded.append(EmbeddedClip.of(clip, stamps, embeddings))
            start = clip.labels.starts[0] if clip.labels else 0.0
            timed.append(EmbeddedClip.of(clip, stamps, stamps[:, None] - start))
        columns = {"model": embedded, "clock": timed}
        for name, clips in with_progress(columns.items(), "Scoring", len(columns)):
            self.paper[name] = score_representation(clips[: len(train)], clips[len(train) :])
        self.few_shot = score_few_shot(embedded[: len(train)], embedded[len(train) :])


def _went_well(clip: Clip) -> bool:
    """The paper's metrics suppose that every clip shows the whole task."""
    return clip.outcome is None or clip.outcome.result == "succeeded"
