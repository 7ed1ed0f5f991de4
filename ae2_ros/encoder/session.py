"""Run the encoder's graph with ONNX Runtime, on the GPU where there is one."""

import ctypes.util
import logging
import timeit
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from ae2_ros.encoder.runner import CPU, CUDA, open_cpu
from ae2_ros.encoder.spec import EncoderSpec
from ae2_ros.encoder.vectors import unit
from ae2_ros.errors import Ae2Error

Device = Literal["auto", "cuda", "cpu"]
MIN_FP16_COSINE = 0.999

log = logging.getLogger(__name__)


class Session:
    """The graph, ready to run. `probes` are fitted frames on which fp16 is checked."""

    def __init__(
        self,
        onnx: bytes,
        spec: EncoderSpec,
        device: str = "auto",
        threads: int | None = None,
        probes: Sequence[NDArray[np.uint8]] = (),
        int8: bytes | None = None,
    ) -> None:
        if device not in ("auto", "cuda", "cpu"):
            raise Ae2Error(f"No device '{device}'. The choices are: auto, cuda, cpu.")
        if int8 and not len(probes):
            raise ValueError("An int8 graph needs probes to be checked on.")
        self._spec = spec
        self._bound: BoundRun | None = None
        self.precision = "fp32"
        session = None if device == "cpu" else _open_cuda(onnx)
        if session is None and device == "cuda":
            raise Ae2Error(
                "device 'cuda' needs an NVIDIA driver and ONNX Runtime's CUDA libraries, and they "
                "do not load here. In the ae2_ros checkout, run: pip install '.[gpu]'"
            )
        self.provider = CPU if session is None else CUDA
        if session is not None:
            half = _open_fp16(onnx) if len(probes) else None
            if half is not None and agrees(half, session, spec, probes):
                session, self.precision = half, "fp16"
            self._bound = BoundRun(session, spec, "cuda")
        self._session = session or open_cpu(onnx, threads)
        self.graph = onnx
        if session is None and int8:
            quick = open_cpu(int8, threads)
            if agrees(quick, self._session, spec, probes, 0.95) and _faster(
                quick, self._session, spec, probes
            ):
                self._session, self.precision, self.graph = quick, "int8", int8
            else:
                log.warning(
                    "Not using int8: on this CPU it is slower than fp32, or differs from it."
                )
        if device == "auto":
            log.info("Encoding with %s in %s.", self.provider, self.precision)

    def run(self, image: NDArray, past: NDArray, context: NDArray) -> list[NDArray]:
        """Embeddings, features and descriptors of a batch, each (batch, ...)."""
        if self._bound is not None and len(image) == 1:
            return self._bound(image, past, context)
        return _run_unbound(self._session, self._spec, (image, past, context))


class BoundRun:
    """One frame through buffers that never move, which is what a CUDA graph replays."""

    def __init__(self, session: ort.InferenceSession, spec: EncoderSpec, device: str) -> None:
        self._session = session
        self._binding = session.io_binding()
        blank = _single(spec, np.zeros((spec.image_size, spec.image_size, 3), np.uint8))
        self._inputs = [ort.OrtValue.ortvalue_from_numpy(x, device, 0) for x in blank]
        self._outputs = [
            ort.OrtValue.ortvalue_from_numpy(x, device, 0)
            for x in _run_unbound(session, spec, blank)
        ]
        for name, value in zip(spec.inputs, self._inputs, strict=True):
            self._binding.bind_ortvalue_input(name, value)
        for name, value in zip(spec.outputs, self._outputs, strict=False):
            self._binding.bind_ortvalue_output(name, value)
        session.run_with_iobinding(self._binding)  # captures the graph

    def __call__(self, *inputs: NDArray) -> list[NDArray]:
        for buffer, array in zip(self._inputs, inputs, strict=True):
            buffer.update_inplace(array)
        self._session.run_with_iobinding(self._binding)
        return [buffer.numpy().copy() for buffer in self._outputs]


def to_fp16(onnx: bytes) -> bytes:
    """The same graph in half precision, with its inputs and outputs still fp32."""
    from onnx import load_from_string
    from onnxruntime.transformers.float16 import convert_float_to_float16
    from onnxruntime.transformers.onnx_model import OnnxModel

    half = convert_float_to_float16(load_from_string(onnx), keep_io_types=True)
    OnnxModel.graph_topological_sort(half.graph)
    return half.SerializeToString()


def agrees(
    candidate: ort.InferenceSession,
    trusted: ort.InferenceSession,
    spec: EncoderSpec,
    probes: Sequence[NDArray[np.uint8]],
    least: float = MIN_FP16_COSINE,
) -> bool:
    """Whether two sessions give the same embeddings for `probes`."""
    _, past, context = _single(spec, probes[0])
    inputs = (np.stack(probes), past, np.repeat(context, len(probes), axis=0))
    ours, theirs = (unit(_run_unbound(s, spec, inputs)[0]) for s in (candidate, trusted))
    return bool(((ours * theirs).sum(1) >= least).all())


def _single(spec: EncoderSpec, image: NDArray[np.uint8]) -> tuple[NDArray, ...]:
    """Inputs for one frame that is its own context."""
    contexts = len(spec.context_seconds)
    past = np.zeros((max(contexts, 1), spec.feature_size), np.float32)
    return image[None], past, np.full((1, contexts), len(past), np.int64)


def _run_unbound(
    session: ort.InferenceSession, spec: EncoderSpec, inputs: Sequence[NDArray]
) -> list[NDArray]:
    options = ort.RunOptions()
    options.add_run_config_entry("gpu_graph_id", "-1")  # neither capture nor replay
    feed = dict(zip(spec.inputs, inputs, strict=True))
    return list(session.run(list(spec.outputs[:3]), feed, options))


def _open_cuda(onnx: bytes) -> ort.InferenceSession | None:
    if CUDA not in ort.get_available_providers() or not ctypes.util.find_library("cuda"):
        return None
    if hasattr(ort, "preload_dlls"):  # Jetson's builds find their libraries themselves
        ort.preload_dlls()
    # Capture is refused for a graph with an operator that only the CPU has.
    for capture in ("1", "0"):
        settings: dict[str, Any] = {"prefer_nhwc": "1", "enable_cuda_graph": capture}
        try:
            session = ort.InferenceSession(onnx, providers=[(CUDA, settings)], enable_fallback=0)
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base
            log.warning("CUDA with enable_cuda_graph=%s failed: %s", capture, error)
        else:
            return session if session.get_providers()[0] == CUDA else None
    return None


def _open_fp16(onnx: bytes) -> ort.InferenceSession | None:
    try:
        return _open_cuda(to_fp16(onnx))
    except ModuleNotFoundError:
        log.warning("Staying in fp32: fp16 needs onnx, from pip install '.[gpu]'.")
        return None


def _faster(
    candidate: ort.InferenceSession,
    other: ort.InferenceSession,
    spec: EncoderSpec,
    probes: Sequence[NDArray[np.uint8]],
) -> bool:
    runs = [partial(_run_unbound, s, spec, _single(spec, probes[0])) for s in (candidate, other)]
    ours, theirs = (min(timeit.repeat(run, number=1, repeat=8)) for run in runs)
    return ours < theirs
