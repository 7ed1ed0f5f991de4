"""One model on one task, with all that is costly kept, so that a stopped benchmark goes on."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ae2_ros import cli
from ae2_ros.atomic import replacing
from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.live import Method, Played, embed, play
from ae2_ros.evaluation.scorable import in_terms_of, require_unseen
from ae2_ros.recordings import Clip, Task, load_task
from ae2_ros.recordings.recording import hash_files
from ae2_ros.tracker import Tracker

from .variant import Variant

KEEP = Path("build/accuracy")


class Trial:
    """Trains with default settings on first use, unless it is given a `model`."""

    def __init__(
        self, task: Path, variant: Variant, seed: int, keep: Path, model: Path | None = None
    ) -> None:
        if model and variant.words:
            raise Ae2Error("--model is trained already, so its training clips cannot be changed.")
        self._root, self._variant, self._seed, self._given = task, variant, seed, model
        self.name = ", ".join([task.resolve().name, *variant.words])
        version = hash_files(sorted(model.glob("*.*")))[:12] if model else seed
        self.folder = keep / f"{self.name}, {version}".replace(", ", "-").replace(" ", "_")

    @cached_property
    def tracker(self) -> Tracker:
        model = self._given or self.folder / "model"
        if not self._given and not model.exists():
            with redirect_stdout(sys.stderr):
                self._train(model)
        return Tracker.load(model)

    @cached_property
    def task(self) -> Task:
        """The task as it is on disk, with its labels in the model's steps."""
        task = load_task(self._root)
        require_unseen(task, "test", self.tracker.model)
        return in_terms_of(task, self.tracker.model.graph.phases)

    @property
    def labelled_runs(self) -> list[Clip]:
        if runs := [clip for clip in self.task.select("test", "ego") if clip.labels]:
            return runs
        raise Ae2Error(f"{self._root} has no labelled clips in test/ego.")

    def warnings(self) -> list[str]:
        """What training told the user to act on."""
        return self.result("warnings", lambda: self.tracker.model.check.warnings)

    def play(
        self, clips: Iterable[Clip], rivals: Mapping[str, Method] = {}, disturbances: int = 0
    ) -> list[Played]:
        tracker, rng = self.tracker, np.random.default_rng(0)
        return [play(tracker, c, embed(tracker, c), rivals, disturbances, rng) for c in clips]

    def result(self, name: str, work: Callable[[], Any]) -> Any:
        """What `work` gives, as plain data. It is done only if no earlier run has done it."""
        path = self.folder / f"{name.replace(' ', '_')}.json"
        if not path.exists():
            text = json.dumps(work(), default=asdict)
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as partial:
                partial.write_text(text)
        return json.loads(path.read_text())

    def _train(self, model: Path) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        task = self._root
        if self._variant.words:
            task = self.folder / "task"
            self._variant.write(load_task(self._root), self._seed, task)
        if status := cli.main(["train", str(task), "--out", str(model), "--seed", str(self._seed)]):
            raise SystemExit(status)
