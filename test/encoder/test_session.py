import logging

import numpy as np
import pytest
from graphs import PROBES, SPEC, graph

from ae2_ros import Tracker
from ae2_ros.encoder import Encoder
from ae2_ros.encoder.cuda.provider import has_driver
from ae2_ros.encoder.runner import CpuRunner
from ae2_ros.encoder.session import Session
from ae2_ros.encoder.trial import Refused, Trial
from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import open_recording
from ae2_ros.sample import video_path

QUICK, SLOW = graph(), graph(extra_convolutions=200)
FRAMES = [(image, n / 10) for n, image in enumerate(PROBES)]


def with_int8(onnx, int8):
    return Session(onnx, SPEC, "cpu", 1, PROBES, int8)


def test_an_int8_graph_that_is_right_and_quicker_is_used():
    assert with_int8(SLOW, QUICK).precision == "int8"


@pytest.mark.parametrize(
    ("onnx", "int8", "reason"),
    [
        (QUICK, SLOW, "ms a frame on this CPU"),
        (SLOW, graph(gain=-1), "not those of fp32"),
        (SLOW, graph(gain=0), "not those of fp32"),
        (SLOW, graph(gain=np.nan), "not those of fp32"),
        (SLOW, b"no graph", "PROTOBUF"),
    ],
    ids=["slower", "wrong", "zeros", "nan", "unreadable"],
)
def test_any_other_is_left_with_the_reason(onnx, int8, reason, caplog):
    session = with_int8(onnx, int8)
    assert (session.precision, session.graph) == ("fp32", onnx)
    assert "Not using int8" in caplog.text and reason in caplog.text


def test_the_trial_notices_a_stale_frame_in_a_still_scene():
    trusted, first = CpuRunner(QUICK, SPEC), PROBES[0]
    with pytest.raises(Refused):
        Trial(trusted, SPEC, [first]).checked(
            lambda images, *rest: trusted(np.stack([first] * len(images)), *rest), "fp16"
        )


def test_frames_are_embedded_once_for_each_key_and_graph(tmp_path, monkeypatch):
    monkeypatch.setenv("AE2_CACHE", str(tmp_path))
    reads = []

    def embed(key, session):
        return Encoder(session, SPEC).embed_once(key, lambda: reads.append(key) or FRAMES)

    fresh = Encoder(with_int8(SLOW, None), SPEC).embed(FRAMES)
    for _ in range(2):
        np.testing.assert_equal(vars(embed("a", with_int8(SLOW, None))), vars(fresh))
    embed("b", with_int8(SLOW, None))
    embed("a", with_int8(SLOW, QUICK))
    assert reads == ["a", "b", "a"]


def test_auto_says_what_it_chose(caplog):
    with caplog.at_level(logging.INFO, "ae2_ros"):
        session = Session(QUICK, SPEC, "auto")
    assert f"{session.provider} in {session.precision}" in caplog.text


def test_an_unknown_device_lists_the_choices():
    with pytest.raises(Ae2Error, match="auto, cuda, cpu"):
        Session(QUICK, SPEC, "gpu")


@pytest.mark.skipif(has_driver(), reason="this machine has an NVIDIA driver")
def test_cuda_without_a_gpu_says_what_to_install():
    with pytest.raises(Ae2Error, match=r"no NVIDIA driver.*pip install '\.\[gpu\]'"):
        Session(QUICK, SPEC, "cuda")


@pytest.mark.skipif(not has_driver(), reason="needs an NVIDIA GPU")
def test_a_gpu_gives_the_phases_of_fp32_on_the_cpu_live_and_in_batches():
    frames = list(open_recording(video_path("sample")).frames())
    gpu = Tracker.load("sample", "cuda")
    cpu = Tracker.load("sample", "cpu")
    cpu.encoder.session = Session(cpu.model.onnx, cpu.model.spec, "cpu")
    expected = [estimate for _, estimate in cpu.track(frames)]
    live = [gpu.update(*frame) for frame in frames]
    for got in (live, [estimate for _, estimate in gpu.track(frames)]):
        assert [(e.state, e.phase) for e in got] == [(e.state, e.phase) for e in expected]
        assert [e.progress for e in got] == pytest.approx([e.progress for e in expected], abs=0.01)
