"""Run the encoder's graph with ONNX Runtime."""

import onnxruntime as ort

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


def open_cpu(onnx: bytes, threads: int | None = None) -> ort.InferenceSession:
    """A CPU session whose threads sleep between frames, leaving the cores to the robot."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return ort.InferenceSession(onnx, options, providers=[CPU])
