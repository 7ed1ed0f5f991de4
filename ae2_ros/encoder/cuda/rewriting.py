"""Rewrite the encoder's graph for a GPU, keeping what it computes.

GatherND, and Concat and Split with parts of unequal size, send tables from the host at every run:
megabytes, for the paper's features. Up to ONNX Runtime 1.30 the tables are then freed, and the
replay of a CUDA graph reads whatever has taken their place. Other operators do the same work.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, load_from_string, shape_inference
from onnx.numpy_helper import from_array
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

SEND_TABLES = {"Concat", "Split", "GatherND", "MatMul", "ScatterND", "GRU", "LSTM", "RNN"}
Shape = list[int | str]


class Rewritten(NamedTuple):
    onnx: bytes
    senders: list[str]  # the operators that still send tables


def rewrite(onnx: bytes, sizes: Mapping[str, int], half: bool) -> Rewritten:
    """The graph for inputs whose named dimensions have `sizes`. With `half`, fp16 inside."""
    model = shape_inference.infer_shapes(load_from_string(onnx))
    graph = model.graph
    shapes: dict[str, Shape] = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    integers = {
        tensor.name for tensor in graph.initializer if tensor.data_type == TensorProto.INT64
    }
    for value in (*graph.input, *graph.value_info, *graph.output):
        tensor = value.type.tensor_type
        shapes[value.name] = [
            d.dim_value or sizes.get(d.dim_param, d.dim_param or value.name)
            for d in tensor.shape.dim
        ]
        if tensor.elem_type == TensorProto.INT64:
            integers.add(value.name)
    nodes: list[NodeProto] = []
    senders: list[str] = []
    for node in graph.node:
        # Integers that are joined are shapes, which stay on the host.
        is_plain = node.op_type not in SEND_TABLES or node.output[0] in integers
        replaced = [node] if is_plain else _without_tables(node, shapes)
        nodes += replaced or [node]
        senders += [] if replaced else [node.op_type]
    del graph.node[:]
    graph.node.extend(nodes)
    return Rewritten((_in_fp16(model) if half else model).SerializeToString(), senders)


def _without_tables(node: NodeProto, shapes: Mapping[str, Shape]) -> list[NodeProto]:
    """Nodes that give the same result and send nothing, or none if there are none."""
    settings = {a.name: helper.get_attribute_value(a) for a in node.attribute}
    if node.op_type == "GatherND":
        picks_rows = shapes.get(node.input[1], [])[-1:] == [1] and not settings.get("batch_dims")
        return _gather(node) if picks_rows else []
    if node.op_type == "MatMul":  # only one that broadcasts, or takes a vector, sends a table
        left, right = (shapes.get(name, []) for name in node.input)
        if len(left) < 2 or not right or right[:-2] not in ([], left[:-2]):
            return []
        return _times_column(node) if len(right) == 1 else [node]
    parts = {"Concat": node.input, "Split": node.output}.get(node.op_type, [])
    if not parts or not all(shapes.get(part) for part in parts):
        return []
    rank = len(shapes[parts[0]])
    axis = settings.get("axis", 0) % rank
    lengths = [shapes[part][axis] for part in parts]
    if len(set(lengths)) == 1:
        return [node]
    known = [length for length in lengths if isinstance(length, int)]
    if known != lengths:
        return []
    edges = [0, *accumulate(known)]
    return (
        _sum_of_padded(node, edges, axis, rank)
        if node.op_type == "Concat"
        else _slices(node, edges, axis)
    )


def _gather(node: NodeProto) -> list[NodeProto]:
    rows = f"{node.output[0]}.rows"
    return [
        *_with_constants("Squeeze", node.input[1], rows, [-1]),
        helper.make_node("Gather", [node.input[0], rows], node.output, f"{rows}.gather"),
    ]


def _times_column(node: NodeProto) -> list[NodeProto]:
    column, product = (f"{node.output[0]}.{name}" for name in ("column", "product"))
    return [
        *_with_constants("Unsqueeze", node.input[1], column, [-1]),
        helper.make_node("MatMul", [node.input[0], column], [product], f"{product}.MatMul"),
        *_with_constants("Squeeze", product, node.output[0], [-1]),
    ]


def _slices(node: NodeProto, edges: Sequence[int], axis: int) -> list[NodeProto]:
    nodes = []
    for part, start, stop in zip(node.output, edges, edges[1:], strict=False):
        nodes += _with_constants("Slice", node.input[0], part, [start], [stop], [axis])
    return nodes


def _sum_of_padded(node: NodeProto, edges: Sequence[int], axis: int, rank: int) -> list[NodeProto]:
    nodes, padded = [], [f"{node.output[0]}.part{n}" for n in range(len(node.input))]
    for part, name, start, stop in zip(node.input, padded, edges, edges[1:], strict=False):
        pads = [0] * 2 * rank
        pads[axis], pads[rank + axis] = start, edges[-1] - stop
        nodes += _with_constants("Pad", part, name, pads)
    return [*nodes, helper.make_node("Sum", padded, node.output, f"{node.output[0]}.sum")]


def _with_constants(kind: str, source: str, target: str, *constants: list[int]) -> list[NodeProto]:
    names = [f"{target}.constant{n}" for n in range(len(constants))]
    nodes = [
        helper.make_node("Constant", [], [name], name, value=from_array(np.array(value, np.int64)))
        for name, value in zip(names, constants, strict=True)
    ]
    return [*nodes, helper.make_node(kind, [source, *names], [target], f"{target}.{kind}")]


def _in_fp16(model: ModelProto) -> ModelProto:
    half = convert_float_to_float16(model, keep_io_types=True)
    OnnxModel.graph_topological_sort(half.graph)
    return half
