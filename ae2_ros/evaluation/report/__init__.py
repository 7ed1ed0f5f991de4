"""One HTML file, which needs no network, with an evaluation's tables and pictures."""

from ae2_ros.evaluation.report.contents import ProgressCurves, ShownClip
from ae2_ros.evaluation.report.page import render_report

__all__ = ["ProgressCurves", "ShownClip", "render_report"]
