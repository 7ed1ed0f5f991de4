"""Where two steps meet: in a demonstration, and in each of the robot's runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ae2_ros.recordings import Clip
from ae2_ros.recordings.labels.editing import Start
from ae2_ros.recordings.labels.phases import END
from ae2_ros.recordings.names import name_key
from ae2_ros.task import Model, StepGraph
from ae2_ros.task.references import Reference

Marks = list[dict[str, Any]]  # rows of labels.csv, each with its `step`


@dataclass(frozen=True, eq=False)
class Known:
    """One of the model's clips, and the task's clip with the same content."""

    ONLY_IN_MODEL = "in the model: "

    reference: Reference
    clip: Clip | None
    excluded: bool

    @property
    def name(self) -> str:
        """What the page calls it."""
        return self.clip.recording.name if self.clip else self.ONLY_IN_MODEL + self.reference.name


def marks_of(steps: NDArray[np.int64], stamps: NDArray[np.float64], graph: StepGraph) -> Marks:
    """The rows that would give frames at `stamps` these steps, which are -1 outside the task."""
    inside = np.flatnonzero(steps >= 0)
    firsts = inside[np.diff(steps[inside], prepend=-1) != 0]
    rows = [(int(steps[first]), first) for first in firsts]
    # An end says that the task is done, so a run that was only given up on gets none.
    if rows and inside[-1] + 1 < len(steps) and any(rows[-1][0] == r[-1] for r in graph.routes):
        rows.append((len(graph.phases), inside[-1] + 1))
    names = [*graph.phases, None]
    return [
        Start(names[step], round(float(stamps[row]), 3), True)._asdict() | {"step": step}
        for step, row in rows
    ]


def describe_joins(
    model: Model, known: Sequence[Known], starts: Mapping[str, Sequence[Start]]
) -> dict[str, Any]:
    """Each boundary with the clips to check it in, and the marks of the robot's runs."""
    known = [*{one.name: one for one in known if not one.reference.excluded}.values()]
    marks = {one: _marks(one, model.graph, starts) for one in known}
    joins = {one: _joins(own) for one, own in marks.items()}
    runs = [one for one in known if one.clip and one.reference.view == "ego" and marks[one]]
    shown = [one for one in known if one.reference.is_demonstration]
    good = {model.references[index] for index in model.check.good_runs}
    usual = float(np.median([one.reference.stamps[-1] for one in runs] or [0]))

    def typical_first(one: Known) -> tuple[float, ...]:
        """A labelled run, or a good one with every boundary and the fewest turns to correct."""
        return (
            one.reference.outcome is not None and one.reference.outcome.result == "failed",
            one.reference.labels is None,
            one.reference not in good,
            -len(joins[one].keys() & checked),
            len(marks[one]),
            abs(one.reference.stamps[-1] - usual),
        )

    checked = {(boundary.before, boundary.after) for boundary in model.check.boundaries}
    leads, shown = sorted(runs, key=typical_first), sorted(shown, key=typical_first)
    shown.sort(key=lambda one: one.reference.view == "ego")
    boundaries = []
    for boundary in model.check.boundaries if known else ():
        join = boundary.before, boundary.after
        moments = ({"clip": d.name, "at": joins[d][join]} for d in shown if join in joins[d])
        boundaries.append(
            {
                "before": boundary.before,
                "after": boundary.after,
                "doubt": boundary.doubt,
                "unsure": boundary.unsure,
                "demonstration": next(moments, None),
                "lead": next((run.name for run in leads if join in joins[run]), None),
            }
        )
    return {
        "boundaries": boundaries,
        "runs": [
            {"clip": one.name, "labelled": one.name in starts, "marks": marks[one]} for one in runs
        ],
    }


def _marks(one: Known, graph: StepGraph, starts: Mapping[str, Sequence[Start]]) -> Marks:
    """A labelled clip's own rows, or else those that the model would write."""
    reference = one.reference
    if one.name not in starts:
        return marks_of(reference.steps, reference.stamps, graph)
    keys, marks = [*map(name_key, graph.phases), END], []
    for start in starts[one.name]:  # a name can be that of several steps
        fitted = reference.steps[reference.stamps >= start.start - 0.001].tolist()
        steps = (s for s in (*fitted, *range(len(keys))) if s >= 0 and keys[s] == start.key[0])
        marks.append(start._asdict() | {"step": next(steps, -1)})
    return marks


def _joins(marks: Marks) -> dict[tuple[int, int], float]:
    """The first time of each change from one step to another."""
    return {(a["step"], b["step"]): b["start"] for a, b in reversed(list(pairwise(marks)))}
