"""Choose what the report shows, and fill its template."""

import base64
import itertools
from typing import Any

import jinja2
from numpy.typing import NDArray

from ae2_ros.drawing.canvas import phase_colour
from ae2_ros.evaluation.evaluation import Evaluation
from ae2_ros.evaluation.mistakes import NO_PHASE
from ae2_ros.evaluation.report.stills import photograph
from ae2_ros.evaluation.report.timeline import Timeline
from ae2_ros.evaluation.report.views import CostMatrix, ShownClip, retrieve, trajectories
from ae2_ros.evaluation.report.worst import wrong_outcomes, wrong_phases
from ae2_ros.evaluation.warping import spread
from ae2_ros.output_files import REPORT

MOST_TIMELINES = 24
MOST_CLIPS = 6  # of each view, in the pictures of the encoder


def render_report(title: str, evaluation: Evaluation) -> str:
    """The whole page. A section that these clips cannot fill is left out."""
    played, phases = evaluation.played, evaluation.tracker.model.graph.phases
    timelines = [Timeline(run.clip.recording.name, *run.tracked) for run in played if run.tracked]
    worst = {"Wrong outcomes": wrong_outcomes(played), "Wrong phases": wrong_phases(played)}
    views = _views(evaluation)
    retrieved = [still for rows in views["strips"].values() for row in rows for still in row]
    said = {name for row in evaluation.confusion.values() for name in row}
    columns = [*dict.fromkeys(phases), *said & {NO_PHASE}]

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["points"] = _points
    return environment.get_template("report.html").render(
        generator=REPORT.tag,
        title=title,
        evaluation=evaluation,
        phases=phases,
        phase_colour=phase_colour,
        columns=columns,
        worst={kind: stills for kind, stills in worst.items() if stills},
        runs=len(timelines),
        timelines=[timelines[index] for index in spread(len(timelines), MOST_TIMELINES)],
        jpegs=photograph(itertools.chain(retrieved, *worst.values())),
        **views,
    )


def _views(evaluation: Evaluation) -> dict[str, Any]:
    """The pictures of the encoder. If the split has no exo clips, the training ones stand in."""
    task, split = evaluation.task, evaluation.split
    runs = [run.clip for run in evaluation.played if not run.ending.failed]
    demonstrations = task.select(split, "exo") or task.select("train", "exo")
    ego, exo = (
        [ShownClip.of(*shown) for shown in evaluation.vectors(clips[:MOST_CLIPS])]
        for clips in (runs, demonstrations)
    )
    pairs = list(zip(ego, itertools.cycle(exo), strict=False))
    directions = {"Ego to exo": (ego, exo), "Exo to ego": (exo, ego)} if pairs else {}
    return {
        "matrices": [CostMatrix.of(*pair) for pair in pairs],
        "trajectories": trajectories(ego[:2] + exo[:2]),
        "strips": {name: retrieve(*sides, task.phases) for name, sides in directions.items()},
    }


def _points(points: NDArray, width: float, height: float) -> str:
    """(points, 2) from 0 to 1, as the `points` of an SVG line."""
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points * (width, height))
