"""The GPU's graphs and buffers on the CPU provider, which shows their numbers."""

from types import SimpleNamespace

import numpy as np
import onnxruntime as ort
import pytest
from graphs import PROBES, SPEC, graph
from onnx import helper, load_from_string

from ae2_ros.encoder import Encoder
from ae2_ros.encoder.cuda.rewriting import rewrite
from ae2_ros.encoder.cuda.runner import GpuRunner
from ae2_ros.encoder.runner import CpuRunner, open_cpu
from ae2_ros.encoder.trial import Refused


def on_cpu(onnx, spec, half=False, captured=False):
    return GpuRunner(onnx, spec, half, captured, "cpu", lambda onnx, *_: open_cpu(onnx, 1))


def test_two_streams_of_single_frames_and_batches_give_the_plain_vectors():
    images = np.random.default_rng(0).permutation(np.array(PROBES * 15))
    stamps = np.cumsum(np.random.default_rng(0).uniform(0.01, 0.15, len(images)))
    results = []
    for runner in (on_cpu(graph(), SPEC), CpuRunner(graph(), SPEC)):
        encoder = Encoder(SimpleNamespace(run=runner), SPEC)
        streams = [(encoder.stream(), images), (encoder.stream(), 255 - images)]
        results.append(
            [
                vars(stream.push(own[rows], stamps[rows]))
                for rows in np.split(np.arange(len(images)), [1, 2, 7, 8, 72, 73, 74, 86, 87])
                for stream, own in streams
            ]
        )
    for ours, theirs in zip(*results, strict=True):
        for name in theirs:
            np.testing.assert_allclose(ours[name], theirs[name], atol=1e-6)


def test_a_graph_that_still_sends_tables_is_captured_only_by_a_runtime_that_keeps_them():
    model = load_from_string(graph())
    for node in model.graph.node:
        node.input[:] = ["scattered" if name == "known" else name for name in node.input]
    scatter = helper.make_node("ScatterND", ["known", "context_rows", "features"], ["scattered"])
    rows = helper.make_node("ReduceMax", ["context"], ["context_rows"], axes=[1])
    model.graph.node.insert(7, scatter)
    model.graph.node.insert(0, rows)
    onnx = model.SerializeToString()
    assert rewrite(onnx, {"batch": 1, "rows": 2}, half=False).senders == ["ScatterND"]
    if [int(number) for number in ort.__version__.split(".")[:2]] <= [1, 30]:
        with pytest.raises(Refused, match="cannot replay ScatterND safely"):
            on_cpu(onnx, SPEC, captured=True)
    else:
        on_cpu(onnx, SPEC, captured=True)
