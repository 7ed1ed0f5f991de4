"""Both presets' real graphs: in int8, in the GPU's form, and on a GPU where there is one."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from idle_cuda import build, check_capture
from onnx import load_from_string
from onnx.numpy_helper import to_array

from ae2_ros.encoder import Encoder, fit_frame
from ae2_ros.encoder.cuda.provider import has_driver
from ae2_ros.encoder.cuda.runner import GpuRunner
from ae2_ros.encoder.runner import CpuRunner, open_cpu
from ae2_ros.encoder.session import Session
from ae2_ros.encoder.trial import Trial
from ae2_ros.learning.config import PRESETS
from ae2_ros.learning.export import export_encoder
from ae2_ros.learning.network import Network
from ae2_ros.learning.quantise import quantise
from ae2_ros.recordings import open_recording
from ae2_ros.sample import video_path


def sample_images(size):
    frames = open_recording(video_path("sample")).frames()
    return np.stack([fit_frame(frame.rgb, size) for frame in frames])


@pytest.fixture(scope="module", params=["default", "paper"])
def exported(request):
    """Graph, spec and frames. Without a GPU the paper's head gets a small trunk, to save time."""
    config = PRESETS[request.param]
    if config.fine_tune and not has_driver():
        config = replace(config, backbone="resnet10t", pretrained=False, image_size=64, width=32)
    torch.manual_seed(0)
    network, images = Network(config), sample_images(config.image_size)
    if network.box_head:
        network.box_head.propose[-1].bias.data += 0.6  # so that the untrained head finds boxes
    else:
        network.head.memory.data += 0.5  # so that the context counts
    return *export_encoder(network, images[:2]), images


def test_int8_is_close_to_fp32_on_frames_that_it_has_not_seen(exported):
    onnx, spec, images = exported
    int8 = quantise(onnx, spec, images[::8])
    assert int8 == quantise(onnx, spec, images[::8])
    frames = [(image, n / 10) for n, image in enumerate(images[4::8])]
    ours, theirs = (Encoder(Session(g, spec, "cpu"), spec).embed(frames) for g in (int8, onnx))
    assert (ours.descriptors * theirs.descriptors).sum(1).min() > 0.99
    assert (ours.embeddings * theirs.embeddings).sum(1).min() > 0.98


def test_int8_cannot_saturate_a_cpu_without_vnni(exported):
    onnx, spec, images = exported
    tensors = map(to_array, load_from_string(quantise(onnx, spec, images[:2])).graph.initializer)
    largest = max(np.abs(t.astype(int)).max() for t in tensors if t.dtype == np.int8)
    assert 0 < 2 * 255 * largest < 2**15


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_the_gpus_form_of_the_graph_gives_the_same_vectors_on_a_cpu(exported, precision):
    onnx, spec, images = exported
    runner = GpuRunner(onnx, spec, precision == "fp16", False, "cpu", lambda g, *_: open_cpu(g))
    runner.batch_size = 2
    Trial(CpuRunner(onnx, spec), spec, images).checked(runner, precision)


def test_the_cuda_provider_captures_it_over_idle_libraries(exported, tmp_path):
    """This shows neither numbers nor speed."""
    check_capture(build(tmp_path), *exported[:2], tmp_path)


@pytest.mark.skipif(not has_driver(), reason="needs an NVIDIA GPU")
def test_a_gpu_takes_the_quickest_way_and_gives_the_cpus_vectors(exported):
    onnx, spec, images = exported
    gpu, cpu = (Encoder(Session(onnx, spec, d, probes=images), spec) for d in ("cuda", "cpu"))
    assert (gpu.session.precision, gpu.session.captured) == ("fp16", True)
    stamps, stream = np.arange(len(images)) / 10, gpu.stream()
    expected = cpu.embed(zip(images, stamps, strict=True)).embeddings
    parts = np.split(np.arange(len(images)), [*range(1, 10), 73, 74, 75])
    got = np.concatenate([stream.push(images[rows], stamps[rows]).embeddings for rows in parts])
    assert (got * expected).sum(1).min() > 0.999
