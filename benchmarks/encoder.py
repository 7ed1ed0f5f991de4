"""Time each preset's network here, and the same network in plain torch and in OpenVINO.

    python benchmarks/encoder.py [--device cuda]

OpenVINO's rows appear if it is installed. Frames are decoded and resized already, and every row
keeps earlier features as context, so a frame costs one pass. The heads are untrained. On a CPU,
every runtime gets one thread, and times are CPU time.
"""

import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import numpy as np
import torch
import tyro
from timing import median_ms
from trials.markdown import header, row

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ae2_ros.encoder import Encoder, EncoderSpec, fit_frame
from ae2_ros.encoder.session import Session
from ae2_ros.learning.config import PRESETS
from ae2_ros.learning.export import export_encoder
from ae2_ros.learning.network import Network
from ae2_ros.learning.quantise import quantise
from ae2_ros.recordings import open_recording
from ae2_ros.sample import video_path

BATCHES = {"cpu": (1, 8), "cuda": (64, 256)}  # the others get the size at which they are fastest
Run = Callable[[np.ndarray], object]
Timed = tuple[str, float, float]  # a name, ms for a live frame, and frames a second in batches


def main(
    device: Literal["cpu", "cuda"] = "cpu", presets: tuple[str, ...] = ("default", "paper")
) -> None:
    """Print a Markdown table of medians."""
    if device == "cpu":
        torch.set_num_threads(1)
    clip = [frame.rgb for frame in open_recording(video_path("sample")).frames()]
    header("Preset", "Runtime", "A live frame, ms", "In batches, frames a second")
    for preset in presets:
        network = Network(PRESETS[preset]).eval()
        images = np.stack([fit_frame(rgb, network.config.image_size) for rgb in clip])
        for name, live, rate in _runtimes(network, images, device):
            row(preset, name, f"{live:.2f}", f"{rate:.0f}")


def _runtimes(network: Network, images: np.ndarray, device: str) -> Iterator[Timed]:
    onnx, spec = export_encoder(network, images[:2])
    graphs = {"fp32": onnx}
    if device == "cpu":
        graphs["int8"] = quantise(onnx, spec, images[::4])
        yield _ours(Session(onnx, spec, device, 1, images, graphs["int8"]), spec, images, device)
    threads = 1 if device == "cpu" else None
    yield _ours(Session(onnx, spec, device, threads, images), spec, images, device)
    for half in (False, True) if device == "cuda" else (False,):
        run = _torch(network.to(device), spec, half)
        yield _other(f"torch, {'fp16' if half else 'fp32'}", run, images, device)
    if device == "cpu" and find_spec("openvino"):
        for precision, graph in graphs.items():
            yield _other(f"OpenVINO, {precision}", _openvino(graph, spec), images, device)


def _ours(session: Session, spec: EncoderSpec, images: np.ndarray, device: str) -> Timed:
    encoder = Encoder(session, spec)
    stream = encoder.stream()
    live = median_ms(
        lambda n: stream.push(images[n % len(images), None], np.array([n / 30])), device
    )
    length = (2 if device == "cpu" else 32) * session.run.batch_size
    recording = [(images[n % len(images)], n / 30) for n in range(length)]
    rate = 1000 * length / median_ms(lambda _: encoder.embed(recording), device)
    return f"ae2_ros, {session.precision}{', CUDA graph' * session.captured}", live, rate


def _other(name: str, run: Run, images: np.ndarray, device: str) -> Timed:
    def each_ms(size: int) -> float:
        batch = np.resize(images, (size, *images.shape[1:]))
        return median_ms(lambda _: run(batch), device) / size

    times = {size: each_ms(size) for size in sorted({1, *BATCHES[device]})}
    return name, times[1], 1000 / min(times.values())


def _torch(network: Network, spec: EncoderSpec, half: bool) -> Run:
    device = network.device
    past = torch.zeros(1, spec.feature_size, device=device)

    @torch.inference_mode()
    @torch.autocast(device.type, torch.float16, enabled=half)
    def run(images: np.ndarray) -> object:
        context = past.new_zeros((len(images), len(spec.context_seconds)), dtype=torch.long)
        embedding, _, descriptor, *_ = network(torch.from_numpy(images).to(device), past, context)
        return embedding.cpu(), descriptor.cpu()

    return run


def _openvino(graph: bytes, spec: EncoderSpec) -> Run:
    import openvino

    core = openvino.Core()
    # Without the hint it would take bfloat16 where it can.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    compiled = core.compile_model(core.read_model(graph), "CPU", settings)
    past, contexts = np.zeros((1, spec.feature_size), np.float32), len(spec.context_seconds)
    return lambda images: compiled([images, past, np.zeros((len(images), contexts), np.int64)])


if __name__ == "__main__":
    tyro.cli(main)
