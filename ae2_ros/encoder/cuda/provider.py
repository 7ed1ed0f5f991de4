"""Load the CUDA provider's libraries, and open sessions on it."""

import ctypes
import io
from collections.abc import Mapping
from contextlib import redirect_stdout
from functools import cache

import onnxruntime as ort

from ae2_ros.encoder.runner import CUDA
from ae2_ros.encoder.trial import Refused

ADVICE = (
    "In the ae2_ros checkout, run: pip install '.[gpu]' (docs/install.md has the driver's version)"
)


class NoCuda(Refused):
    """The provider does not start, whatever the graph."""


def has_driver() -> bool:
    """Whether NVIDIA's driver is installed."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def open_cuda(
    onnx: bytes, sizes: Mapping[str, int] | None = None, captured: bool = False
) -> ort.InferenceSession:
    """A session that never drops to the CPU unasked. `sizes` fixes dimensions, by name.

    With all of them fixed, what is computed from shapes becomes a constant. Otherwise it runs on
    the CPU, and a graph that needs the CPU's results cannot be captured.
    """
    _load_libraries()
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # the same words come as an exception
    for name, size in (sizes or {}).items():
        options.add_free_dimension_override_by_name(name, size)
    session = ort.InferenceSession(
        onnx,
        options,
        providers=[(CUDA, {"prefer_nhwc": "1", "enable_cuda_graph": str(int(captured))})],
        disabled_optimizers=["GatherSliceToSplitFusion"],  # it would undo `rewriting`
        enable_fallback=0,
    )
    if session.get_providers()[0] != CUDA:
        raise NoCuda(f"ONNX Runtime's CUDA libraries do not load. {ADVICE}")
    return session


@cache
def _load_libraries() -> None:
    if not has_driver():
        raise NoCuda(f"there is no NVIDIA driver. Install one. {ADVICE}")
    if CUDA not in ort.get_available_providers():
        raise NoCuda("this build of ONNX Runtime has no CUDA provider; see docs/install.md.")
    if hasattr(ort, "preload_dlls"):  # Jetson's builds find their libraries themselves
        with redirect_stdout(io.StringIO()):  # it prints what it misses into a command's output
            ort.preload_dlls()
    try:
        ctypes.CDLL("libcudnn.so.9")  # newer providers miss it only at the first convolution
    except OSError as error:
        raise NoCuda(f"cuDNN 9 does not load. {ADVICE}") from error
