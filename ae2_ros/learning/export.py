"""Turn an encoder into the ONNX graph that a tracker runs, and check that the two agree."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray

from ae2_ros.encoder import EncoderSpec
from ae2_ros.encoder.runner import open_cpu
from ae2_ros.errors import Ae2Error
from ae2_ros.learning.network import Network

OPSET = 18
TOLERANCE = 1e-3  # of an output's largest value


def export_encoder(encoder: Network, images: NDArray[np.uint8]) -> tuple[bytes, EncoderSpec]:
    """Export in fp32, moving `encoder` to the CPU. `images` are a few fitted frames to check on."""
    config = encoder.cpu().eval().config
    spec = EncoderSpec(
        config.image_size,
        config.context_seconds,
        encoder.head.feature_size,
        outputs=EncoderSpec.outputs + (("boxes",) if encoder.box_head else ()),
        close_up=config.close_up,
    )
    batch, past = torch.export.Dim("batch"), torch.export.Dim("past")
    with _quiet(), torch.no_grad():
        program = torch.onnx.export(
            encoder,
            _inputs(spec, images[[0, -1]], torch.zeros(3, spec.feature_size)),
            input_names=spec.inputs,
            output_names=spec.outputs,
            dynamic_shapes=({0: batch}, {0: past}, {0: batch}),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with this computer's paths
    onnx = model.SerializeToString()
    check_export(encoder, onnx, spec, images)
    return onnx, spec


@torch.no_grad()
def check_export(
    encoder: Network, onnx: bytes, spec: EncoderSpec, images: NDArray[np.uint8]
) -> None:
    """Refuse a graph whose outputs are not torch's, for one frame or for a batch."""
    session = open_cpu(onnx)
    past = encoder.head.per_frame(encoder.trunk(torch.tensor(images[-1:])))
    for inputs in (_inputs(spec, images[:1], past), _inputs(spec, images, past)):
        feed = spec.feed(*(value.numpy() for value in inputs))
        outputs = session.run(spec.outputs, feed)
        for name, got, expected in zip(spec.outputs, outputs, encoder(*inputs), strict=True):
            error, scale = np.abs(got - expected.numpy()).max(), expected.abs().max().item()
            if not error <= TOLERANCE * scale + 1e-6:
                raise Ae2Error(
                    f"The exported graph's '{name}' is off torch's by {error:.2g}, where values "
                    f"reach {scale:.2g}; no model was written."
                )


def _inputs(
    spec: EncoderSpec, images: NDArray[np.uint8], past: torch.Tensor
) -> tuple[torch.Tensor, ...]:
    """Inputs in which context frames come both from `past` and from the batch."""
    context = torch.arange(len(images))[:, None] - torch.arange(len(spec.context_seconds))
    return torch.tensor(images), past, context.clamp(min=0)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's notes on its own internals, which a user cannot act on."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)
