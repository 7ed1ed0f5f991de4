"""Vectors to steps: the task's graph, how a run moves through it, and the model folder."""

from ae2_ros.task.estimate import Estimate, Fault, State
from ae2_ros.task.graph import StepGraph
from ae2_ros.task.model import Model
from ae2_ros.task.model_folder import check_replaceable, write_model
from ae2_ros.task.smoothing import Smoothed

__all__ = [
    "Estimate",
    "Fault",
    "Model",
    "Smoothed",
    "State",
    "StepGraph",
    "check_replaceable",
    "write_model",
]
