"""Run the graph on a GPU. Images go up, embeddings and descriptors come down, features stay."""

from collections.abc import Callable, Sequence

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray
from onnx import load_from_string

from ae2_ros.encoder.cuda.provider import open_cuda
from ae2_ros.encoder.cuda.rewriting import rewrite
from ae2_ros.encoder.cuda.rows import Row, Rows
from ae2_ros.encoder.runner import Outputs, skip_spare_rows
from ae2_ros.encoder.spec import EncoderSpec
from ae2_ros.encoder.trial import Refused

FIRST_TO_KEEP_TABLES = (1, 31)  # the ONNX Runtime from which any capture is safe to replay


class GpuRunner:
    """A session for single frames, which may be captured as a CUDA graph, and one for batches.

    They must be two: a replay writes to memory that its session believes to be free.
    `device` and `open_session` let the same steps run on a CPU, where results can be checked.
    """

    batch_size = 64  # shorter batches are padded, since cuDNN plans anew for each size

    def __init__(
        self,
        onnx: bytes,
        spec: EncoderSpec,
        half: bool,
        captured: bool,
        device: str = "cuda",
        open_session: Callable[..., ort.InferenceSession] = open_cuda,
    ) -> None:
        self._spec, self._device = spec, device
        self._rows = Rows(spec.feature_size, device, open_session)
        contexts = len(spec.context_seconds)
        first = {
            i.name: i.type.tensor_type.shape.dim[0] for i in load_from_string(onnx).graph.input
        }
        sizes = {first[name].dim_param: n for name, n in spec.feed(1, contexts, 1).items()}
        single = rewrite(onnx, sizes, half)
        version = tuple(int(number) for number in ort.__version__.split(".")[:2])
        if captured and single.senders and version < FIRST_TO_KEEP_TABLES:
            raise Refused(
                f"ONNX Runtime {ort.__version__} cannot replay {single.senders[0]} safely"
            )
        self._single = open_session(single.onnx, sizes, captured)
        frames = {first[spec.inputs[0]].dim_param: self.batch_size}
        self._batches = open_session(rewrite(onnx, frames, half).onnx, frames)

        # A replay reads and writes the addresses that it was captured with.
        side = spec.image_size
        self._image = self._zeros((1, side, side, 3), np.uint8)
        self._past = self._zeros((contexts, spec.feature_size), np.float32)
        self._context = self._zeros((1, contexts), np.int64)
        shapes = {output.name: (1, *output.shape[1:]) for output in self._single.get_outputs()}
        self._outputs = [self._zeros(shapes[name], np.float32) for name in spec.outputs[:3]]
        self._binding = self._single.io_binding()
        for name, value in spec.feed(self._image, self._past, self._context).items():
            self._binding.bind_ortvalue_input(name, value)
        for name, value in zip(spec.outputs, self._outputs, strict=False):
            self._binding.bind_ortvalue_output(name, value)
        self._batch_past = self._zeros((contexts, spec.feature_size), np.float32)

    def __call__(self, images: NDArray[np.uint8], past: Sequence[Row], context: NDArray) -> Outputs:
        run = self._run_single if len(images) == 1 else self._run_batch
        return run(np.ascontiguousarray(images), past, context)

    def _run_single(self, images: NDArray, past: Sequence[Row], context: NDArray) -> Outputs:
        self._image.update_inplace(images)
        self._context.update_inplace(skip_spare_rows(context, len(past), context.shape[1]))
        self._rows.write(past, self._past)
        self._single.run_with_iobinding(self._binding)
        embedding, features, descriptor = self._outputs
        kept = self._rows.copy(*self._rows.of(features, 1))
        return Outputs(embedding.numpy().copy(), [kept], descriptor.numpy().copy())

    def _run_batch(self, images: NDArray, past: Sequence[Row], context: NDArray) -> Outputs:
        count = len(images)
        if len(past) > self._batch_past.shape()[0]:
            self._batch_past = self._zeros((len(past), self._spec.feature_size), np.float32)
        self._rows.write(past, self._batch_past)
        context = skip_spare_rows(context, len(past), self._batch_past.shape()[0])
        if count < self.batch_size:
            repeated = np.arange(self.batch_size) % count
            images, context = images[repeated], context[repeated]
        binding = self._batches.io_binding()
        image_name, past_name, context_name = self._spec.inputs
        binding.bind_cpu_input(image_name, images)
        binding.bind_ortvalue_input(past_name, self._batch_past)
        binding.bind_cpu_input(context_name, context)
        for name, device in zip(self._spec.outputs, ("cpu", self._device, "cpu"), strict=False):
            binding.bind_output(name, device)
        self._batches.run_with_iobinding(binding)
        embeddings, features, descriptors = binding.get_outputs()
        return Outputs(
            embeddings.numpy()[:count].copy(),
            self._rows.of(features, count),
            descriptors.numpy()[:count].copy(),
        )

    def _zeros(self, shape: Sequence[int], dtype: type) -> ort.OrtValue:
        return ort.OrtValue.ortvalue_from_numpy(np.zeros(shape, dtype), self._device, 0)
