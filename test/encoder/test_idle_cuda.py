"""The real CUDA provider over idle libraries (idle_cuda.py). It shows neither numbers nor speed."""

import re
import shutil

import pytest
from graphs import SPEC, graph
from idle_cuda import build, check_capture, python

from ae2_ros.task import Model

TRACK = ("-m", "ae2_ros.cli", "track", "sample", "sample", "--device")


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    return build(tmp_path_factory.mktemp("idle"))


@pytest.fixture
def without_cudnn(idle, tmp_path):
    shutil.copytree(idle["LD_LIBRARY_PATH"], tmp_path / "idle", symlinks=True)
    (tmp_path / "idle" / "libcudnn.so.9").unlink()
    return {**idle, "LD_LIBRARY_PATH": str(tmp_path / "idle")}


def test_the_sample_model_is_captured_safely(idle, tmp_path):
    model = Model.load("sample")
    check_capture(idle, model.onnx, model.spec, tmp_path)


def test_so_is_an_older_graph_with_two_context_frames(idle, tmp_path):
    check_capture(idle, graph(), SPEC, tmp_path)


def test_wrong_numbers_step_down_to_the_cpu_with_reasons(idle):
    done = python(idle, *TRACK, "auto")
    assert re.findall(r"Not using (.*?):.* not those of fp32 on the CPU", done.stderr) == [
        "fp16 as a CUDA graph",
        "fp32 as a CUDA graph",
        "fp16 with no CUDA graph",
        "the GPU",
    ]
    assert done.returncode == 0 and "Encoding with CPUExecutionProvider" in done.stderr


def test_device_cuda_gives_an_error_in_place_of_the_cpu(idle):
    done = python(idle, *TRACK, "cuda")
    assert done.returncode == 1 and "device 'cuda' cannot be used: even in fp32" in done.stderr


@pytest.mark.parametrize(("device", "status"), [("auto", 0), ("cuda", 1)])
def test_a_missing_cudnn_is_named(without_cudnn, device, status):
    done = python(without_cudnn, *TRACK, device)
    assert done.returncode == status and "cuDNN 9 does not load" in done.stderr
    assert "Failed to load" not in done.stdout
