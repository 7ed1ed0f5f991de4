"""What pip has installed here fits together. `make test-humble` runs this over older packages."""

import re
from importlib import import_module
from importlib.metadata import distributions, requires
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "ae2_ros"


def test_torch_and_onnx_runtime_want_the_same_cudnn():
    installed = {distribution.name.replace("_", "-") for distribution in distributions()}
    if not {"torch", "onnxruntime-gpu"} <= installed:
        pytest.skip("needs torch and onnxruntime-gpu")
    wanted = " ".join([*requires("torch"), *requires("onnxruntime-gpu"), *installed])
    assert len(set(re.findall(r"nvidia-cudnn-cu\d+", wanted))) == 1


def test_every_module_that_needs_no_extra_but_train_imports():
    pytest.importorskip("torch")
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        if {"nodes", "studio"}.isdisjoint(parts):
            import_module(".".join(parts).removesuffix(".__init__"))
        else:
            compile(path.read_text("utf-8"), path, "exec")


def test_the_detectors_classes_load():
    """transformers imports them on first use, and some need more of Pillow than it asks for."""
    transformers = pytest.importorskip("transformers")
    assert transformers.AutoProcessor and transformers.Owlv2ImageProcessor
