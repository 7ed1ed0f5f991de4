"""A toy task of many steps, with a loop and a wait, shown by a faster demonstrator.

Each step has colours of its own, which both views see. A bar crosses the picture during a step:
sideways for the robot, and downwards for the demonstrator, who also divides the time differently.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from toy_task import SIZE, fit_toy, toy_reference

from ae2_ros.encoder import Encoder, EncoderSpec
from ae2_ros.encoder.session import Session
from ae2_ros.task.model import Exported

RATE = 5
CHANNELS = 32
ROBOT = {"open": 6, "take": 3, "put": 5, "wait": 8, "close": 7, "wipe": 3, "home": 4}  # seconds
PERSON = {"open": 1, "take": 2, "put": 1, "wait": 8, "close": 1, "wipe": 3, "home": 2}
HUES = (np.arange(len(ROBOT))[:, None] * 3 + [0, 0.5]) / len(ROBOT)  # at a step's start and end
PALETTE = 128 + 100 * np.cos(2 * np.pi * (HUES[..., None] + np.arange(3) / 3))
COLOURS = dict(zip(ROBOT, PALETTE, strict=True))
SPEC = EncoderSpec(image_size=SIZE, context_seconds=(0.0,), feature_size=CHANNELS)


class Move(NamedTuple):
    """A stretch of a run: a phase, from one part of it to another."""

    phase: str
    start: float = 0.0
    stop: float = 1.0
    seconds: float | None = None
    empty: bool = False  # the gripper has lost what it should hold


def plan(turns=2):
    return ["open", *["take", "put"] * turns, "wait", "close", "wipe", "home"]


def perform(moves, seed=0, person=False):
    """(rgb, stamp) pairs, and a (phase, start) row for each move."""
    rng, frames, marks = np.random.default_rng(seed), [], []
    for move in (Move(move) if isinstance(move, str) else move for move in moves):
        usual = (PERSON if person else ROBOT)[move.phase] * abs(move.stop - move.start)
        pace = 1 if move.phase == "wait" else rng.uniform(0.85, 1.15)
        marks.append((move.phase, len(frames) / RATE))
        for part in np.linspace(
            move.start, move.stop, round((move.seconds or usual * pace) * RATE)
        ):
            picture = _picture(move, part, person) + rng.normal(0, 1.5, (SIZE, SIZE, 3))
            frames.append((picture.clip(0, 255).astype(np.uint8), len(frames) / RATE))
    return frames, marks


def phases_of(frames, marks):
    names, starts = zip(*marks, strict=True)
    return np.array(names)[np.searchsorted(starts, [stamp for _, stamp in frames], "right") - 1]


def _picture(move, part, person):
    part = 0.5 if move.phase == "wait" else part
    first, last = COLOURS[move.phase]
    bar = np.exp(-(((np.linspace(0, 1, SIZE) - part) / 0.15) ** 2))
    picture = np.ones((SIZE, 1, 1)) * (1 - 0.7 * bar)[:, None] * (first + part * (last - first))
    ripple = np.cos(2 * np.pi * (np.linspace(0, 4, SIZE) + 0.6 * part * ROBOT[move.phase]))
    picture *= 1 + 0.25 * ripple[:, None]  # so that a slow step is plainly in motion
    if person:
        return picture.transpose(1, 0, 2)
    picture[24:, 12:20] = (240, 30, 30) if move.phase == "put" and not move.empty else 60
    return picture


def _graph():
    """Random features of each pixel's colour, pooled over the picture and over a 4 x 4 grid."""
    rng = np.random.default_rng(0)
    weights = rng.normal(0, 1 / 128, (CHANNELS, 3, 1, 1))
    offsets = rng.normal(0, 0.3, CHANNELS) - 100 * weights.sum((1, 2, 3))
    cell = [SIZE // 4] * 2
    nodes = [
        helper.make_node("Cast", ["image"], ["pixels"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["pixels"], ["planes"], perm=[0, 3, 1, 2]),
        helper.make_node("Conv", ["planes", "weights", "offsets"], ["mixed"]),
        helper.make_node("Relu", ["mixed"], ["maps"]),
        helper.make_node("AveragePool", ["maps"], ["grid"], kernel_shape=cell, strides=cell),
        helper.make_node("Transpose", ["grid"], ["cells"], perm=[0, 2, 3, 1]),
        helper.make_node("Flatten", ["cells"], ["descriptor"]),
        helper.make_node("ReduceMean", ["maps"], ["features"], axes=[2, 3], keepdims=0),
        helper.make_node("Concat", ["past", "features"], ["known"], axis=0),
        helper.make_node("Gather", ["known", "context"], ["earlier"], axis=0),
        helper.make_node("ReduceMean", ["earlier"], ["embedding"], axes=[1], keepdims=0),
    ]
    inputs = [
        helper.make_tensor_value_info("image", TensorProto.UINT8, ["batch", SIZE, SIZE, 3]),
        helper.make_tensor_value_info("past", TensorProto.FLOAT, ["rows", CHANNELS]),
        helper.make_tensor_value_info("context", TensorProto.INT64, ["batch", 1]),
    ]
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size * CHANNELS])
        for name, size in zip(SPEC.outputs, (1, 1, 16), strict=True)
    ]
    constants = [
        numpy_helper.from_array(values.astype(np.float32), name)
        for name, values in (("weights", weights), ("offsets", offsets))
    ]
    graph = helper.make_graph(nodes, "colours", inputs, outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()


EXPORTED = Exported(_graph(), SPEC)
ENCODER = Encoder(Session(EXPORTED.onnx, SPEC, "cpu"), SPEC)


def demonstration(number, moves, grey=False):
    frames, marks = perform(moves, 100 + number, person=True)
    frames = [(np.full_like(rgb, 128) if grey else rgb, stamp) for rgb, stamp in frames]
    return toy_reference(ENCODER, f"exo/{number}.mp4", frames, marks)


def robot_run(number, moves, labelled=False, **facts):
    frames, marks = perform(moves, 200 + number)
    return toy_reference(ENCODER, f"ego/{number}.mp4", frames, marks * labelled, **facts)


@cache
def demonstrations():
    return tuple(demonstration(number, plan(number + 1)) for number in range(3))


@cache
def robot_runs():
    return tuple(robot_run(number, plan(number % 3 + 1)) for number in range(9))


def fit(*references):
    return fit_toy(EXPORTED, references)


@cache
def long_model():
    """Labels on the demonstrations only."""
    return fit(*demonstrations(), *robot_runs())
