"""The runtime: a model folder, an ONNX session and a filter over progress. No torch, no rclpy."""

from ae2_ros.tracking.encoder import BadEmbedding, Embedded, Encoder
from ae2_ros.tracking.estimate import Estimate, State
from ae2_ros.tracking.frames import context_indices, fit_frame
from ae2_ros.tracking.model import EncoderSpec, Model
from ae2_ros.tracking.model_folder import check_replaceable, write_model
from ae2_ros.tracking.smoothing import Smoothed
from ae2_ros.tracking.timeline import Timeline
from ae2_ros.tracking.tracker import Tracker

__all__ = [
    "BadEmbedding",
    "Embedded",
    "Encoder",
    "EncoderSpec",
    "Estimate",
    "Model",
    "Smoothed",
    "State",
    "Timeline",
    "Tracker",
    "check_replaceable",
    "context_indices",
    "fit_frame",
    "write_model",
]
