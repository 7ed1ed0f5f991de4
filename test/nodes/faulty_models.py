"""The toy model with its real ONNX graph made slow, or made to fail on a white frame."""

from dataclasses import replace

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from onnx.helper import make_node
from toy_task import build_toy_model

from ae2_ros.task import write_model
from ae2_ros.task.model import Exported

WHITE = np.full((48, 64, 3), 255, np.uint8)


def nan_model(folder):
    nodes = [make_node("Sub", ["limit", "darkest"], ["x"]), make_node("Sqrt", ["x"], ["extra"])]
    return _write(folder, nodes, limit=np.float32(254))


def failing_model(folder):
    nodes = [
        make_node("Cast", ["darkest"], ["index"], to=TensorProto.INT64),
        make_node("Gather", ["table", "index"], ["extra"]),
    ]
    return _write(folder, nodes, table=np.zeros(255, np.float32))


def slow_model(folder):
    nodes = [
        make_node("Expand", ["darkest", "shape"], ["square"]),
        make_node("MatMul", ["square", "square"], ["product"]),
        make_node("ReduceMax", ["product"], ["extra"], keepdims=0),
    ]
    return _write(folder, nodes, shape=np.array([1000, 1000]))


def _write(folder, nodes, **constants):
    """Add 0 x `extra` to the embedding, where `nodes` make `extra` of the darkest pixel."""
    model = build_toy_model()
    graph = (proto := onnx.load_from_string(model.onnx)).graph
    next(node for node in graph.node if "embedding" in node.output).output[0] = "healthy"
    graph.node.extend(
        [
            make_node("ReduceMin", ["pixels"], ["darkest"], keepdims=0),
            *nodes,
            make_node("Mul", ["extra", "zero"], ["nothing"]),
            make_node("Add", ["healthy", "nothing"], ["embedding"]),
        ]
    )
    for name, value in {**constants, "zero": np.float32(0)}.items():
        graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    write_model(replace(model, exported=Exported(proto.SerializeToString(), model.spec)), folder)
    return folder
