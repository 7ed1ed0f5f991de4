"""A task small enough to reason about: a bright bar slides from left to right.

Its encoder is a real ONNX graph, written by hand, so the runtime's tests need no torch.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ae2_ros.encoder import Encoder, EncoderSpec
from ae2_ros.encoder.session import Session
from ae2_ros.recordings.labels.labels import Mark
from ae2_ros.recordings.labels.phases import labels_as_written
from ae2_ros.task.fit import fit_model
from ae2_ros.task.model import Exported
from ae2_ros.task.observation.appearance import Appearance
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


def toy_reference(encoder, name, run, marks=(), **facts):
    """A clip as training embeds it. `marks` are (phase, start) rows; a phase of None is `end`."""
    view = name.partition("/")[0]
    labels = labels_as_written([Mark(*mark, name) for mark in marks]) if marks else None
    thumbnails = [encode_thumbnail(rgb, 4 / 3) for rgb, _ in run]
    seen, shown = encoder.embed(run), view == "exo" or bool(marks)
    return Reference(name, view, seen, None, thumbnails, shown, name, labels=labels, **facts)


def fit_toy(exported, references):
    encoder, rng = Encoder(Session(*exported[:2], "cpu"), exported.spec), np.random.default_rng(0)
    pairs = {}
    for reference in references:
        frames = [(reference.thumbnail(stamp), stamp) for stamp in reference.stamps[::2]]
        noisy = [(rgb + rng.integers(0, 4, rgb.shape, np.uint8), stamp) for rgb, stamp in frames]
        pair = reference.seen.take(slice(None, None, 2)), encoder.embed(noisy)
        pairs.setdefault(reference.view, []).append(pair)
    blank = encoder.embed([(np.full((48, 64, 3), 120, np.uint8), 0.0)])
    return fit_model(exported, references, Appearance.fit(pairs, blank), {})


@cache
def build_toy_model(phases=PHASES):
    """One labelled demonstration, and five robot runs at about its pace."""
    encoder = Encoder(Session(toy_graph(), SPEC, "cpu"), SPEC)
    marks = [(phase, step * SECONDS / len(phases)) for step, phase in enumerate(phases)]
    references = [toy_reference(encoder, "exo/a.mp4", toy_run(), marks)]
    for number, pace in enumerate((1.0, 0.9, 1.1, 0.95, 1.05)):
        run = toy_run((0, 0), (pace * SECONDS, 1))
        references.append(toy_reference(encoder, f"ego/{number}.mp4", run))
    return fit_toy(Exported(toy_graph(), SPEC), references)


def with_encoder(model, onnx):
    return replace(model, exported=model.exported._replace(onnx=onnx))
