"""Vectors and labels to steps, dynamics, observation and limits."""

from ae2_ros.task.fit.fitting import fit_model, refit, relabel

__all__ = ["fit_model", "refit", "relabel"]
