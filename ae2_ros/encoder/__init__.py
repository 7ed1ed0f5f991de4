"""Frames to vectors: the ONNX session, its devices and each frame's context. Knows no task."""

from ae2_ros.encoder.frames import context_indices, fit_frame
from ae2_ros.encoder.spec import EncoderSpec
from ae2_ros.encoder.stream import BadEmbedding, Encoder
from ae2_ros.encoder.vectors import Embedded

__all__ = ["BadEmbedding", "Embedded", "Encoder", "EncoderSpec", "context_indices", "fit_frame"]
