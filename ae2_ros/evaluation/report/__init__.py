"""One HTML file, which needs no network, with an evaluation's verdict, tables and pictures."""

from ae2_ros.evaluation.report.page import render_report

__all__ = ["render_report"]
