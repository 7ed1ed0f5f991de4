import ctypes.util
import logging

import numpy as np
import pytest
from toy_task import SIZE, SPEC, toy_frame, toy_graph

from ae2_ros.encoder import fit_frame
from ae2_ros.encoder.session import CUDA, BoundRun, Session, agrees, open_cpu, to_fp16
from ae2_ros.errors import Ae2Error
from ae2_ros.tracker import Tracker

HAS_DRIVER = bool(ctypes.util.find_library("cuda"))
IMAGES = [fit_frame(toy_frame(progress), SIZE) for progress in (0.1, 0.8)]


def test_bound_buffers_take_each_new_frame():
    plain = Session(toy_graph(), SPEC, "cpu")
    bound = BoundRun(open_cpu(toy_graph()), SPEC, "cpu")
    calls = [
        (image[None], np.full((1, SIZE), row, np.float32), np.array([[row]]))
        for row, image in enumerate(IMAGES)
    ]
    results = [bound(*inputs) for inputs in calls]
    for inputs, result in zip(calls, results, strict=True):
        np.testing.assert_array_equal(result, plain.run(*inputs))


def test_fp16_is_accepted_only_if_it_gives_the_same_embeddings():
    full = open_cpu(toy_graph())
    assert agrees(open_cpu(to_fp16(toy_graph())), full, SPEC, IMAGES)
    assert not agrees(open_cpu(toy_graph(gain=-1)), full, SPEC, IMAGES)


def test_the_sample_model_survives_fp16():
    model = Tracker.load("sample", "cpu").model
    image = fit_frame(model.demonstrations[0].thumbnail(1.0), model.spec.image_size)
    assert agrees(open_cpu(to_fp16(model.onnx)), open_cpu(model.onnx), model.spec, [image])


def test_auto_says_what_it_chose(caplog):
    with caplog.at_level(logging.INFO, "ae2_ros"):
        session = Session(toy_graph(), SPEC, "auto")
    assert session.provider in caplog.text


def test_an_unknown_device_lists_the_choices():
    with pytest.raises(Ae2Error, match="auto, cuda, cpu"):
        Session(toy_graph(), SPEC, "gpu")


@pytest.mark.skipif(HAS_DRIVER, reason="this machine has an NVIDIA driver")
def test_cuda_without_a_gpu_says_what_to_install():
    with pytest.raises(Ae2Error, match=r"pip install '\.\[gpu\]'"):
        Session(toy_graph(), SPEC, "cuda")


@pytest.mark.skipif(not HAS_DRIVER, reason="needs an NVIDIA GPU")
def test_the_gpu_gives_the_cpus_embeddings_for_different_frames():
    gpu, cpu = (Tracker.load("sample", device) for device in ("auto", "cpu"))
    if gpu.provider != CUDA:
        pytest.skip("needs the gpu extra")
    streams = [tracker.encoder.stream() for tracker in (gpu, cpu)]
    for stamp in (0.0, 2.0, 4.0):
        image = fit_frame(cpu.model.demonstrations[0].thumbnail(stamp), cpu.model.spec.image_size)
        ours, theirs = (s.push(image[None], np.array([stamp])).embeddings for s in streams)
        np.testing.assert_allclose(ours, theirs, atol=0.02)
