"""Vectors to steps: the task's graph, how a run moves through it, and the model folder."""

from ae2_ros.task.estimate import Estimate, Fault, State
from ae2_ros.task.folder import check_replaceable, update_model, write_model
from ae2_ros.task.following.smoothing import Smoothed
from ae2_ros.task.graph import StepGraph
from ae2_ros.task.model import Model

__all__ = [
    "Estimate",
    "Fault",
    "Model",
    "Smoothed",
    "State",
    "StepGraph",
    "check_replaceable",
    "update_model",
    "write_model",
]
