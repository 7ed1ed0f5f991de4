"""The report's plots, as PNG files in memory.

No name from the user's files is drawn here: names stay text, in the page's captions.
"""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from ae2_ros.drawing.canvas import phase_colour
from ae2_ros.evaluation.report.contents import ProgressCurves, ShownClip
from ae2_ros.evaluation.warping import cheapest_path, cosine_cost, spread

MOST_FRAMES = 300  # of a clip, in a cost matrix or a trajectory
TRAJECTORY_SHADES = ("Blues", "Greens", "Oranges", "Purples")


def plot_progress(curves: ProgressCurves, edges: NDArray[np.float64]) -> bytes:
    """Progress against time, over one band for each phase; `edges` are the bands' limits."""
    figure, axes = _figure(3.6, 2.5)
    for step in range(len(edges) - 1):
        axes.axhspan(edges[step], edges[step + 1], color=_colour(step), alpha=0.18, linewidth=0)
    axes.plot(curves.stamps, curves.clock, ":", color="dimgrey", label="clock")
    axes.plot(curves.stamps, curves.truth, color="black", linewidth=1, label="truth")
    axes.plot(curves.stamps, curves.tracker, color="crimson", label="tracker")
    axes.set(xlabel="seconds", ylabel="progress", ylim=(-0.02, 1.02))
    axes.legend(loc="lower right", fontsize=8)
    return _png(figure)


def plot_cost(rows: ShownClip, columns: ShownClip) -> bytes:
    """The cost matrix of two clips and its cheapest path (the paper's Figure 2)."""
    down, across = (spread(len(clip.stamps), MOST_FRAMES) for clip in (rows, columns))
    cost = cosine_cost(rows.embeddings[down], columns.embeddings[across])
    path = cheapest_path(cost)
    x, y = columns.stamps[across], rows.stamps[down]
    figure, axes = _figure(3.6, 3.0)
    figure.colorbar(axes.pcolormesh(x, y, cost, cmap="viridis", shading="nearest"))
    axes.plot(x[path[:, 1]], y[path[:, 0]], color="white")
    for step in np.intersect1d(rows.steps, columns.steps)[1:]:
        start = columns.stamps[columns.steps == step][0], rows.stamps[rows.steps == step][0]
        axes.plot(*start, "o", color=_colour(step), markeredgecolor="white")
    axes.set(xlabel=f"{columns.clip.view}, seconds", ylabel=f"{rows.clip.view}, seconds")
    return _png(figure)


def plot_trajectories(clips: Sequence[ShownClip]) -> bytes:
    """Up to four clips in one t-SNE map, darker with time (the paper's Figure 4, right)."""
    parts = [clip.embeddings[spread(len(clip.stamps), MOST_FRAMES)] for clip in clips]
    frames = np.concatenate(parts)
    # A random start, because the default one divides by zero for a collapsed encoder.
    mapper = TSNE(perplexity=min(30, len(frames) - 1), init="random", random_state=0)
    points = np.split(mapper.fit_transform(frames), np.cumsum([len(part) for part in parts])[:-1])
    figure, axes = _figure(7.2, 4.6)
    for shown, track, shades in zip(clips, points, TRAJECTORY_SHADES, strict=False):
        marker = "o" if shown.clip.view == "ego" else "^"
        time = np.linspace(0.25, 1, len(track))
        axes.plot(*track.T, color="lightgrey", linewidth=0.6, zorder=0)
        axes.scatter(
            track[:, 0], track[:, 1], c=time, cmap=shades, vmin=0, vmax=1, marker=marker, s=22
        )
    axes.set(xticks=[], yticks=[])
    return _png(figure)


def _figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), dpi=130, layout="constrained")
    return figure, figure.add_subplot()


def _colour(step: int) -> tuple[float, float, float]:
    red, green, blue = phase_colour(step)
    return red / 255, green / 255, blue / 255


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", metadata={"Software": None})
    return file.getvalue()
