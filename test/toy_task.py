"""A task small enough to reason about: a bright bar slides from left to right.

Its encoder is a real ONNX graph, written by hand, so the runtime's tests need no torch.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ae2_ros.encoder import Encoder, EncoderSpec
from ae2_ros.encoder.session import Session
from ae2_ros.task import Model, StepGraph
from ae2_ros.task.appearance import Appearance, motion
from ae2_ros.task.references import Reference, encode_thumbnail

PHASES = ("reach", "carry", "retreat")
SECONDS = 6.0
SIZE = 32
SPEC = EncoderSpec(image_size=SIZE, context_seconds=(0.3,), feature_size=SIZE)


def toy_frame(progress, height=48, width=64):
    bar = np.exp(-(((np.linspace(0, 1, width) - 0.1 - 0.8 * progress) / 0.08) ** 2))
    return np.tile((10 + 240 * bar).astype(np.uint8)[None, :, None], (height, 1, 3))


def toy_run(*waypoints, rate=10):
    """(rgb, stamp) pairs through (seconds, progress) waypoints; by default, one plain run."""
    times, progress = zip(*(waypoints or [(0, 0), (SECONDS, 1)]), strict=True)
    stamps = np.arange(round(times[-1] * rate) + 1) / rate
    return [(toy_frame(np.interp(stamp, times, progress)), float(stamp)) for stamp in stamps]


def toy_graph(gain=1.0):
    """Features are column means; the embedding adds a little of the context frame's."""
    nodes = [
        helper.make_node("Cast", ["image"], ["pixels"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["pixels"], ["columns"], axes=[1, 3], keepdims=0),
        helper.make_node("Mul", ["columns", "gain"], ["features"]),
        helper.make_node("Identity", ["features"], ["descriptor"]),
        helper.make_node("Concat", ["past", "features"], ["known"], axis=0),
        helper.make_node("Gather", ["known", "context"], ["earlier"], axis=0),
        helper.make_node("ReduceMean", ["earlier"], ["before"], axes=[1], keepdims=0),
        helper.make_node("Sum", ["features", "features", "features", "before"], ["embedding"]),
    ]
    inputs = [
        helper.make_tensor_value_info("image", TensorProto.UINT8, ["batch", SIZE, SIZE, 3]),
        helper.make_tensor_value_info("past", TensorProto.FLOAT, ["rows", SIZE]),
        helper.make_tensor_value_info("context", TensorProto.INT64, ["batch", 1]),
    ]
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", SIZE])
        for name in SPEC.outputs
    ]
    constants = [numpy_helper.from_array(np.array(gain / 255, np.float32), "gain")]
    graph = helper.make_graph(nodes, "toy", inputs, outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()


def build_toy_model(phases=PHASES):
    onnx = toy_graph()
    run = toy_run()
    seen = Encoder(Session(onnx, SPEC, "cpu"), SPEC).embed(run)
    thumbnails = [encode_thumbnail(rgb, 4 / 3) for rgb, _ in run]
    progress = seen.stamps / SECONDS
    demonstration = Reference(
        "exo/a.mp4", "exo", seen.stamps, progress, seen.embeddings, thumbnails
    )
    count = len(phases)
    graph = StepGraph(phases, (1 / count,) * count, (SECONDS / count,) * count)
    moved = motion(seen.descriptors, seen.stamps)
    blank = np.full((1, SIZE), SIZE**-0.5, np.float32)
    appearance = Appearance.fit({"exo": [seen.descriptors]}, blank, moved)
    return Model(onnx, SPEC, graph, (demonstration,), appearance)
