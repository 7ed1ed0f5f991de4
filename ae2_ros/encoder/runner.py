"""What it is to run the encoder's graph, and the way to do so on a CPU."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from ae2_ros.encoder.spec import EncoderSpec

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


class Outputs(NamedTuple):
    """One entry a frame."""

    embeddings: NDArray[np.float32]
    features: Sequence[Any]  # left where they were computed, to be handed back as `past`
    descriptors: NDArray[np.float32]


class Runner(Protocol):
    """The graph, on one device and in one precision."""

    batch_size: int  # the most frames to give it at once, at which it is most efficient

    def __call__(self, images: NDArray[np.uint8], past: Sequence[Any], context: NDArray) -> Outputs:
        """Embed (frames, size, size, 3) images.

        `context` (frames, contexts) holds indices into `past` followed by these frames.
        """


class CpuRunner:
    """Features are NumPy rows."""

    batch_size = 8

    def __init__(self, onnx: bytes, spec: EncoderSpec, threads: int | None = None) -> None:
        self._onnx, self._spec, self._threads = onnx, spec, threads
        self._live = open_cpu(onnx, threads, spin=True)
        self._spare = np.zeros(spec.feature_size, np.float32)  # the graph takes no empty past

    def __call__(self, images: NDArray[np.uint8], past: Sequence[Any], context: NDArray) -> Outputs:
        rows = np.array(past or [self._spare])
        feed = self._spec.feed(images, rows, skip_spare_rows(context, len(past), len(rows)))
        session = self._live if len(images) < self.batch_size else self._batches
        return Outputs(*session.run(self._spec.outputs[:3], feed))

    @cached_property
    def _batches(self) -> ort.InferenceSession:
        """Frames are decoded meanwhile, and a thread that spins would take the decoder's core."""
        return open_cpu(self._onnx, self._threads)


def skip_spare_rows(context: NDArray, used: int, rows: int) -> NDArray[np.int64]:
    """`context` for a past that has `used` rows, once that is padded to `rows`."""
    return context + (context >= used) * (rows - used)


def open_cpu(onnx: bytes, threads: int | None = None, spin: bool = False) -> ort.InferenceSession:
    """A CPU session whose threads sleep between frames, leaving the cores to the robot.

    With `spin` they stay awake within a frame, which answers sooner and costs more.
    """
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spin)))
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return ort.InferenceSession(onnx, options, providers=[CPU])
