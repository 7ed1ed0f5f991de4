"""Choose what the report shows, and fill its template."""

import base64
import itertools
from collections.abc import Sequence

import jinja2

from ae2_ros.drawing.canvas import phase_colour
from ae2_ros.evaluation.report import plots
from ae2_ros.evaluation.report.contents import ProgressCurves, ShownClip
from ae2_ros.evaluation.report.strips import retrieve, thumbnails
from ae2_ros.evaluation.tables import ScoreTable
from ae2_ros.evaluation.warping import spread
from ae2_ros.output_files import REPORT
from ae2_ros.task import StepGraph

MOST_CURVES = 24
MOST_MATRICES = 6
FEWEST_MAPPED_FRAMES = 4  # t-SNE needs some neighbours


def render_report(
    title: str,
    tables: Sequence[ScoreTable],
    graph: StepGraph,
    curves: Sequence[ProgressCurves],
    clips: Sequence[ShownClip],
) -> str:
    """The whole page. A section that these clips cannot fill is left out."""
    ego, exo = ([shown for shown in clips if shown.clip.view == view] for view in ("ego", "exo"))
    pairs = list(zip(ego, itertools.cycle(exo), strict=False))[:MOST_MATRICES]
    mapped = ego[:2] + exo[:2]
    can_map = sum(len(shown.stamps) for shown in mapped) >= FEWEST_MAPPED_FRAMES
    strips = {"Ego to exo": retrieve(ego, exo), "Exo to ego": retrieve(exo, ego)} if pairs else {}
    plotted = [curves[index] for index in spread(len(curves), MOST_CURVES)]

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("report.html").render(
        generator=REPORT.tag,
        title=title,
        tables=tables,
        phases=graph.phases,
        phase_colour=phase_colour,
        runs=len(curves),
        curves=[(run.name, plots.plot_progress(run, graph.edges)) for run in plotted],
        matrices=[(a.name, b.name, plots.plot_cost(a, b)) for a, b in pairs],
        trajectories=plots.plot_trajectories(mapped) if can_map else None,
        mapped=list(zip(mapped, plots.TRAJECTORY_SHADES, strict=False)),
        strips=strips,
        thumbnails=thumbnails([m for rows in strips.values() for row in rows for m in row]),
    )
