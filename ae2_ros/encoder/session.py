"""Choose how to run the encoder's graph: the quickest way that gives the right vectors here."""

import logging
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder.cuda.provider import NoCuda, has_driver
from ae2_ros.encoder.runner import CPU, CUDA, CpuRunner, Runner
from ae2_ros.encoder.spec import EncoderSpec
from ae2_ros.encoder.trial import Refused, Trial, patterns
from ae2_ros.errors import Ae2Error

Device = Literal["auto", "cuda", "cpu"]
GPU_WAYS = (("fp16", True), ("fp32", True), ("fp16", False), ("fp32", False))  # with a capture?

log = logging.getLogger(__name__)


class Session:
    """The graph, ready to run.

    `probes` are real fitted frames. fp16 and the `int8` graph are used only if they pass on them.
    """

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
        self.run: Runner = CpuRunner(onnx, spec, threads)
        self.graph, self.provider, self.precision, self.captured = onnx, CPU, "fp32", False
        if device == "cuda" or (device == "auto" and has_driver()):
            try:
                self._take_gpu(spec, probes)
            except Refused as reason:
                if device == "cuda":
                    raise Ae2Error(f"device 'cuda' cannot be used: {reason}") from reason
                log.warning("Not using the GPU: %s", reason)
        if self.provider == CPU and int8 and int8 != onnx:
            self._take_int8(int8, spec, threads, probes)
        if device == "auto":
            how = ", as a CUDA graph" if self.captured else ""
            log.info("Encoding with %s in %s%s.", self.provider, self.precision, how)

    def _take_gpu(self, spec: EncoderSpec, probes: Sequence[NDArray[np.uint8]]) -> None:
        from ae2_ros.encoder.cuda.runner import GpuRunner  # onnx takes 0.1 s to import

        trial = Trial(self.run, spec, probes if len(probes) else patterns(spec.image_size))
        for precision, captured in GPU_WAYS:
            if precision == "fp16" and not len(probes):
                continue
            try:
                half = precision == "fp16"
                self.run = trial.checked(GpuRunner(self.graph, spec, half, captured), precision)
            except NoCuda:
                raise
            except Exception as error:  # ONNX Runtime's exceptions share no narrower base
                reason = " ".join(str(error).split())
                if (precision, captured) == GPU_WAYS[-1]:
                    raise Refused(f"even in fp32 with no CUDA graph, {reason}") from error
                how = "as a CUDA graph" if captured else "with no CUDA graph"
                log.warning("Not using %s %s: %s", precision, how, reason)
            else:
                self.provider, self.precision, self.captured = CUDA, precision, captured
                return

    def _take_int8(
        self,
        int8: bytes,
        spec: EncoderSpec,
        threads: int | None,
        probes: Sequence[NDArray[np.uint8]],
    ) -> None:
        trial = Trial(self.run, spec, probes)
        try:
            runner = trial.checked(CpuRunner(int8, spec, threads), "int8")
            trial.check_speed(runner)
        except Exception as error:  # as above
            log.warning("Not using int8: %s", error)
        else:
            self.run, self.graph, self.precision = runner, int8, "int8"
