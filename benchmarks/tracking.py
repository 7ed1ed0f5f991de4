"""Time the Python API beside plain torch, live and in batches, and the filter as a model grows.

python benchmarks/tracking.py [--device cuda]
"""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import torch
import tyro

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ae2_ros.encoder import Embedded, fit_frame
from ae2_ros.encoder.session import Device
from ae2_ros.encoder.vectors import unit
from ae2_ros.learning.config import PRESETS
from ae2_ros.learning.export import export_encoder
from ae2_ros.learning.network import Network
from ae2_ros.recordings import open_recording
from ae2_ros.sample import video_path
from ae2_ros.task import Model
from ae2_ros.task.progress_filter import ProgressFilter
from ae2_ros.tracker import Tracker

BATCHES = (1, 4, 16, 64)  # plain torch is given the size at which it is fastest


def main(device: Device = "cpu") -> None:
    """Print Markdown tables of median times."""
    clip = list(open_recording(video_path("sample")).frames())
    frames = [cv2.resize(rgb, (1280, 720)) for rgb, _ in clip]
    sample = Model.load("sample")
    paper = Network(replace(PRESETS["paper"], pretrained=False)).eval()
    pair = np.stack([fit_frame(rgb, paper.config.image_size) for rgb in frames[:2]])
    paper_model = _around(paper, pair, sample)

    where = torch.device("cuda" if device == "cuda" else "cpu")
    paper.to(where)

    @torch.inference_mode()
    def trunk(pairs: np.ndarray) -> object:
        return paper.trunk(torch.tensor(pairs, device=where)).deep.sum().item()

    @torch.inference_mode()
    def whole(pairs: np.ndarray) -> object:
        maps = paper.trunk(torch.tensor(pairs, device=where))
        features = paper.head.per_frame(maps)
        return paper.head(
            features[1::2], features[::2, None], paper.box_head(maps.deep[1::2])
        ).cpu()

    default = Tracker(sample, device)
    rows = [
        ("default preset", default, "ResNet-50's trunk", trunk),
        ("paper preset", Tracker(paper_model, device), "the same model", whole),
    ]
    print("| `Tracker.update`, 720p | ms | Plain torch, a frame and its context | ms | Ratio |")
    print("|---|---|---|---|---|")
    for name, tracker, baseline_name, baseline in rows:
        ours = _median_ms(lambda n, t=tracker: t.update(frames[n % len(frames)], n / 30), 200)
        theirs = _median_ms(lambda _, run=baseline: run(pair), 30)
        print(f"| {name} | {ours:.1f} | {baseline_name} | {theirs:.0f} | {theirs / ours:.1f} |")

    print("\n| `encoder.embed` | Frames/s | Plain torch, in batches | Frames/s | Ratio |")
    print("|---|---|---|---|---|")
    for name, tracker, baseline_name, baseline in rows:
        ours = _embedding_rate(tracker, frames, 2048 if device == "cuda" else 256)
        theirs = max(_torch_rate(baseline, pair, size) for size in BATCHES)
        print(f"| {name} | {ours:.0f} | {baseline_name} | {theirs:.0f} | {ours / theirs:.1f} |")

    _time_filter(sample, default.encoder.embed(clip))


def _embedding_rate(tracker: Tracker, frames: list[np.ndarray], length: int) -> float:
    """Frames a second through a recording that is decoded and at the model's size already."""
    fitted = [fit_frame(rgb, tracker.model.spec.image_size) for rgb in frames]
    recording = [(fitted[n % len(fitted)], n / 30) for n in range(length)]
    return 1000 * length / _median_ms(lambda _: tracker.encoder.embed(recording), 3)


def _torch_rate(run: Callable[[np.ndarray], object], pair: np.ndarray, size: int) -> float:
    pairs = np.tile(pair, (size, 1, 1, 1))
    return 1000 * size / _median_ms(lambda _: run(pairs), max(32 // size, 3))


def _time_filter(sample: Model, seen: Embedded) -> None:
    print("\n| Demonstrations | Filter, ms a frame | After 20,000 frames |\n|---|---|---|")
    for size in (len(sample.demonstrations), 500):
        shown = [sample.demonstrations[n % len(sample.demonstrations)] for n in range(size)]
        runs = [reference for reference in sample.references if not reference.is_demonstration]
        tracked, stamps = ProgressFilter(replace(sample, references=(*runs, *shown))), count(0, 0.1)

        def step(n: int, tracked: ProgressFilter = tracked, stamps: count = stamps) -> object:
            row = n % len(seen.stamps)
            return tracked.update(seen.embeddings[row], seen.descriptors[row], next(stamps))

        early, _, late = (_median_ms(step, frames) for frames in (1000, 19_000, 1000))
        print(f"| {size} | {early:.2f} | {late:.2f} |")


def _around(encoder: Network, images: np.ndarray, sample: Model) -> Model:
    """A model of the right shapes around an untrained encoder; weights do not change the cost."""
    onnx, spec = export_encoder(encoder, images)
    rng = np.random.default_rng(0)
    references = tuple(
        replace(r, embeddings=unit(rng.normal(size=(len(r.stamps), encoder.config.embedding_size))))
        for r in sample.references
    )
    size = 4 * encoder.trunk.channels
    appearance = replace(
        sample.appearance,
        limits=(2.0,) * len(sample.appearance.views),  # never lost, so the whole filter runs
        bases=unit(rng.normal(size=(*sample.appearance.bases.shape[:2], size))),
        blanks=np.zeros((len(sample.appearance.blanks), size), np.float32),
    )
    return replace(sample, onnx=onnx, spec=spec, references=references, appearance=appearance)


def _median_ms(call: Callable[[int], object], repeats: int) -> float:
    times = []
    for index in range(repeats):
        started = time.perf_counter()
        call(index)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


if __name__ == "__main__":
    tyro.cli(main)
