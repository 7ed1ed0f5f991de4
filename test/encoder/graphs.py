"""Small ONNX graphs with the parts that matter to a device: convolutions, and tables."""

from itertools import pairwise

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ae2_ros.encoder import EncoderSpec
from ae2_ros.encoder.trial import patterns

SIZE, CHANNELS = 32, 16
SPEC = EncoderSpec(image_size=SIZE, context_seconds=(0.2, 0.5), feature_size=CHANNELS)
PROBES = patterns(SIZE)


def graph(gain=1.0, extra_convolutions=0):
    """Two context frames, picked by GatherND as in models of format 1, and an unequal Split.

    `extra_convolutions` cost time and change nothing.
    """
    rng, node = np.random.default_rng(0), helper.make_node
    constants = {
        "first": gain * rng.normal(size=(CHANNELS, 3, 3, 3)).astype(np.float32) / 255,
        "same": np.eye(CHANNELS, dtype=np.float32)[..., None, None],
        "last": np.array([-1]),
        "parts": np.array([3, CHANNELS - 3]),
    }
    maps = [f"maps{n}" for n in range(extra_convolutions + 1)]
    nodes = [
        node("Cast", ["image"], ["pixels"], to=TensorProto.FLOAT),
        node("Transpose", ["pixels"], ["planes"], perm=[0, 3, 1, 2]),
        node("Conv", ["planes", "first"], maps[:1]),
        *(node("Conv", [a, "same"], [b]) for a, b in pairwise(maps)),
        node("MaxPool", maps[-1:], ["pooled"], kernel_shape=[2, 2], strides=[15, 15]),
        node("Flatten", ["pooled"], ["descriptor"]),
        node("ReduceMean", ["pooled"], ["features"], axes=[2, 3], keepdims=0),
        node("Concat", ["past", "features"], ["known"], axis=0),
        node("Unsqueeze", ["context", "last"], ["indices"]),
        node("GatherND", ["known", "indices"], ["earlier"]),
        node("Flatten", ["earlier"], ["before"]),
        node("Split", ["features", "parts"], ["few", "many"], axis=-1),
        node("Concat", ["many", "before", "few"], ["embedding"], axis=1),
    ]
    for number, each in enumerate(nodes):
        each.name = f"node{number}"
    value = helper.make_tensor_value_info
    inputs = [
        value("image", TensorProto.UINT8, ["batch", SIZE, SIZE, 3]),
        value("past", TensorProto.FLOAT, ["rows", CHANNELS]),
        value("context", TensorProto.INT64, ["batch", 2]),
    ]
    widths = zip(SPEC.outputs, (3, 1, 4), strict=True)
    outputs = [value(name, TensorProto.FLOAT, ["batch", n * CHANNELS]) for name, n in widths]
    used = {name for each in nodes for name in each.input}
    tensors = [numpy_helper.from_array(a, name) for name, a in constants.items() if name in used]
    whole = helper.make_graph(nodes, "small", inputs, outputs, tensors)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()
