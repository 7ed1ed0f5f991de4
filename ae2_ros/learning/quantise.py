"""Derive the int8 graph that a CPU runs: the trunk in integers, the head as it was.

The graph is in ONNX's QDQ form, which runtimes fuse into their integer kernels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper, load_from_string
from onnx.numpy_helper import from_array, to_array

from ae2_ros.encoder import EncoderSpec
from ae2_ros.encoder.runner import open_cpu

# x86 without VNNI adds two products in 16 bits. 2 * 255 * 63 fits; 2 * 255 * 127 would saturate.
LARGEST_WEIGHT = 63
LARGEST_ACTIVATION = 255
CALIBRATION_FRAMES = 96


class _Seen(NamedTuple):
    """What a tensor held over the calibration frames."""

    scale: np.float32  # of one integer step
    zero: np.uint8  # the integer that stands for 0
    means: NDArray[np.float64]  # (channels,)


def quantise(
    onnx: bytes, spec: EncoderSpec, images: NDArray[np.uint8] | Sequence[NDArray[np.uint8]]
) -> bytes:
    """The int8 graph, with ranges from up to 96 of `images`, fitted frames of every view.

    The same frames give the same trunk, whatever the head.
    """
    model = load_from_string(onnx)
    graph = model.graph
    _fold_pixels(graph)
    trunk = _ancestors(graph, spec.outputs[2])
    tensors = _integer_tensors(trunk)
    if not tensors:
        return onnx
    chosen = np.unique(np.linspace(0, len(images) - 1, CALIBRATION_FRAMES).round().astype(int))
    seen = _calibrate(model, spec, tensors, [images[index] for index in chosen])

    constants = {constant.name: to_array(constant) for constant in graph.initializer}
    _widen_normalisation(trunk, constants, spec.image_size)
    nodes = []
    for node in graph.node:
        if node.op_type == "Conv" and node in trunk:
            nodes += _round_weights(node, constants, seen[node.input[0]])
        nodes.append(node)
        if node.output[0] in seen:
            nodes += _round_output(node, constants, seen[node.output[0]])
    used = {name for node in nodes for name in node.input}
    kept = [from_array(value, name) for name, value in constants.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    return model.SerializeToString()


def _fold_pixels(graph: GraphProto) -> None:
    """Give the first convolution each 2 x 2 block of pixels as 12 channels, at stride 1.

    The sums are the same. Integer kernels are several times slower on three channels.
    """
    constants = {constant.name: constant for constant in graph.initializer}
    index = next((n for n, node in enumerate(graph.node) if node.op_type == "Conv"), None)
    if index is None:
        return
    conv = graph.node[index]
    settings = {a.name: helper.get_attribute_value(a) for a in conv.attribute}
    weights = to_array(constants[conv.input[1]])
    reach = weights.shape[2] // 2
    if reach % 2 == 0 or (settings.get("strides"), settings.get("pads")) != ([2] * 2, [reach] * 4):
        return
    side = reach + 1  # in blocks, once a row and a column of zeros come first
    blocks = np.pad(weights, [(0, 0), (0, 0), (1, 0), (1, 0)]).reshape(-1, 3, side, 2, side, 2)
    folded = blocks.transpose(0, 3, 5, 1, 2, 4).reshape(-1, 12, side, side)
    constants[conv.input[1]].CopyFrom(from_array(folded, conv.input[1]))
    pixels, name = conv.input[0], f"{conv.input[0]}.blocks"
    pads = [side // 2] * 2 + [side // 2 - 1] * 2
    conv.CopyFrom(helper.make_node("Conv", [name, *conv.input[1:]], conv.output, pads=pads))
    graph.node.insert(index, helper.make_node("SpaceToDepth", [pixels], [name], blocksize=2))


def _ancestors(graph: GraphProto, output: str) -> list[NodeProto]:
    """The nodes that `output` depends on, in order. Those of the descriptor are the trunk."""
    wanted, found = {output}, []
    for node in reversed(graph.node):
        if wanted.intersection(node.output):
            wanted.update(node.input)
            found.append(node)
    return found[::-1]


def _integer_tensors(trunk: Sequence[NodeProto]) -> list[str]:
    """What enters and leaves each convolution and residual sum. A ReLU joins the step before it."""
    rectified = {node.input[0]: node.output[0] for node in trunk if node.op_type == "Relu"}
    tensors: set[str] = set()
    for node in trunk:
        if node.op_type == "Conv" or (node.op_type == "Add" and tensors.issuperset(node.input)):
            tensors |= {node.input[0], rectified.get(node.output[0], node.output[0])}
    return sorted(tensors)


def _calibrate(
    model: ModelProto, spec: EncoderSpec, tensors: list[str], images: Sequence[NDArray[np.uint8]]
) -> dict[str, _Seen]:
    opened = ModelProto()
    opened.CopyFrom(model)
    opened.graph.output.extend(ValueInfoProto(name=name) for name in tensors)
    session = open_cpu(opened.SerializeToString(), threads=1)  # sums in one order on any machine
    past = np.zeros((1, spec.feature_size), np.float32)
    context = np.ones((1, len(spec.context_seconds)), np.int64)
    frames = []
    for image in images:
        maps = session.run(tensors, spec.feed(image[None], past, context))
        frames.append([(map_.min(), map_.max(), map_.mean((0, 2, 3))) for map_ in maps])
    seen = {}
    for name, records in zip(tensors, zip(*frames, strict=True), strict=True):
        lows, highs, means = zip(*records, strict=True)
        low, high = min(0, *lows), max(1e-6, *highs)
        scale = np.float32((high - low) / LARGEST_ACTIVATION)
        seen[name] = _Seen(scale, np.uint8(round(-low / scale)), np.mean(means, 0, np.float64))
    return seen


def _widen_normalisation(
    trunk: Sequence[NodeProto], constants: dict[str, NDArray], size: int
) -> None:
    """Repeat the colours' means and scales along a row of pixels.

    Integer convolutions keep colours last, and three numbers at a time are a fifth of a frame's
    cost.
    """
    for name in {name for node in trunk for name in node.input} & constants.keys():
        if constants[name].shape == (3, 1, 1):
            constants[name] = constants[name].repeat(size, axis=2)


def _round_weights(conv: NodeProto, constants: dict[str, NDArray], source: _Seen) -> list:
    """Give `conv` integer weights, scaled by channel, and a bias that cancels their mean error."""
    weights = constants[conv.input[1]].astype(np.float64)
    bias = constants[conv.input[2]] if len(conv.input) > 2 else np.zeros(len(weights))
    # A channel that training has all but switched off keeps a scale at which its bias fits 32 bits.
    least = np.maximum(np.abs(bias) / source.scale / 2**30, 1e-12)
    scales = np.maximum(np.abs(weights).max((1, 2, 3)) / LARGEST_WEIGHT, least).astype(np.float32)
    steps = scales[:, None, None, None]
    rounded = (weights / steps).round()
    means = source.means.reshape(-1, weights.shape[1])  # (groups, channels of a group)
    error = (weights - rounded * steps).sum((2, 3)) * means.repeat(len(weights) // len(means), 0)
    bias_scales = scales * source.scale
    parts: dict[str, tuple[NDArray, NDArray]] = {
        "weights": (rounded.astype(np.int8), scales),
        "bias": (((bias + error.sum(1)) / bias_scales).round().astype(np.int32), bias_scales),
    }
    nodes = []
    del conv.input[1:]
    for part, (integers, scale) in parts.items():
        name = f"{conv.output[0]}.{part}"
        zero = np.zeros(len(integers), integers.dtype)
        inputs = {f"{name}.integers": integers, f"{name}.scale": scale, f"{name}.zero": zero}
        constants.update(inputs)
        nodes.append(helper.make_node("DequantizeLinear", list(inputs), [name], axis=0))
        conv.input.append(name)
    return nodes


def _round_output(node: NodeProto, constants: dict[str, NDArray], seen: _Seen) -> list:
    name = node.output[0]
    node.output[0] = f"{name}.exact"
    grid: dict[str, NDArray] = {
        f"{name}.scale": np.array(seen.scale),
        f"{name}.zero": np.array(seen.zero),
    }
    constants.update(grid)
    return [
        helper.make_node("QuantizeLinear", [node.output[0], *grid], [f"{name}.integers"]),
        helper.make_node("DequantizeLinear", [f"{name}.integers", *grid], [name]),
    ]
