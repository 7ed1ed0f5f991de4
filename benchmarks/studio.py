"""Time a frame step and a jump on the studio's page, beside seeking with plain PyAV.

python benchmarks/studio.py [--minutes 10] [--key-frames 250]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
import tyro
from playwright.sync_api import Page, sync_playwright

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY))

from ae2_ros.recordings import open_recording  # noqa: E402
from ae2_ros.sample import video_path  # noqa: E402

RATE, TRIES = 30, 15
# From the key or the press until the page has drawn any picture, and then the right one.
STOPWATCH = """() => {
  const stops = [];
  const start = () => {
    const started = performance.now();
    const lap = (n) => new Promise((done) => (stops[n] = () => done(performance.now() - started)));
    window.took = Promise.all([lap(0), lap(1)]);
  };
  for (const kind of ["keydown", "pointerdown"]) addEventListener(kind, start, true);
  [["canvas", "aria-label"], [".picture", "data-at"]].forEach(([selector, name], n) =>
    new MutationObserver(() => stops[n]())
      .observe(document.querySelector(selector), { attributeFilter: [name] }));
}"""


def main(minutes: float = 10, key_frames: int = 250) -> None:
    """Print a Markdown table of milliseconds: the median, and the slowest tenth in brackets.

    Args:
        minutes: The length of the clip: the sample, at 1080p with noise, as H.264.
        key_frames: Frames from one key frame to the next. Phones use 30 to 60, and x264 250.
    """
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        clip, cache = Path(folder, "task/ego/long.mp4"), Path(folder, "cache")
        _write_clip(clip, round(minutes * 60 * RATE), key_frames)
        print("| | Step on | Step back | Jump: a picture | Jump: the exact frame |")
        print("|---|---|---|---|---|")
        print(f"| Seeking with plain PyAV | | | | {_summary(_plain_seeks(clip, minutes * 60))} |")
        command = [sys.executable, "-m", "ae2_ros.cli", "studio", clip.parents[1], "--no-browser"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, environment = browser.new_page(), os.environ | {"AE2_CACHE": str(cache)}
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as studio:
            try:
                page.goto(studio.stdout.readline().split()[-1].decode())
                opened = time.monotonic()
                page.locator(".picture[data-at]").wait_for()
                page.evaluate(STOPWATCH)
                print(f"| The page, on first opening the clip | {_row(page, 1)} |", flush=True)
                while not list(cache.glob(f"studio/{'?' * 32}")):
                    time.sleep(1)
                seconds = time.monotonic() - opened
                print(f"| The page, once it has read the clip | {_row(page, 2)} |")
            finally:
                studio.terminate()
        size = sum(file.stat().st_size for file in cache.glob("studio/*/*"))
        print(f"\nReading the clip took {seconds:.0f} s, and {size / 1e6:.0f} MB of the cache.")


def _write_clip(path: Path, frames: int, key_frames: int) -> None:
    """Encode one group of pictures, and repeat its packets."""
    sample = [rgb for rgb, _ in open_recording(video_path("sample")).frames()]
    noise = np.random.default_rng(0).integers(0, 12, (1180, 1920, 3), np.uint8)
    path.parent.mkdir(parents=True)
    with av.open(str(path), "w") as container:
        settings = {"preset": "veryfast", "x264-params": f"keyint={key_frames}:scenecut=0"}
        stream = container.add_stream("libx264", RATE, settings, bit_rate=8_000_000)
        stream.width, stream.height = 1920, 1080
        packets = []
        for index in range(key_frames):
            large = cv2.resize(sample[index // 3 % len(sample)], (1920, 1080))
            rgb = cv2.add(large, noise[index * 7 % 100 :][:1080])
            packets += stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24"))
        packets += stream.encode()
        group = [(bytes(p), p.pts, p.dts, p.is_keyframe, p.time_base) for p in packets]
        for first in range(0, frames, key_frames):
            for data, pts, dts, is_key, time_base in group:
                packet = av.Packet(data)
                packet.pts, packet.dts, packet.is_keyframe = pts + first, dts + first, is_key
                packet.stream, packet.time_base = stream, time_base
                container.mux(packet)


def _plain_seeks(path: Path, seconds: float) -> list[float]:
    times = []
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        for target in seconds * _places(1):
            started = time.perf_counter()
            container.seek(int(target / stream.time_base), stream=stream)
            next(f for f in container.decode(stream) if f.time >= target).to_ndarray(format="rgb24")
            times.append(1000 * (time.perf_counter() - started))
    return times


def _row(page: Page, seed: int) -> str:
    def took() -> list[float]:
        milliseconds = page.evaluate("window.took")
        page.wait_for_timeout(50)  # about ten presses a second
        return milliseconds

    ruler = page.locator(".ruler").bounding_box()
    jumps, steps = [], {"ArrowRight": [], "ArrowLeft": []}
    for place in _places(seed):
        page.mouse.click(ruler["x"] + place * ruler["width"], ruler["y"] + 5)
        jumps.append(took())
    for place, (key, times) in zip((0.92, 0.96), steps.items(), strict=True):
        page.mouse.click(ruler["x"] + place * ruler["width"], ruler["y"] + 5)
        took()
        for _ in range(TRIES):
            page.keyboard.press(key)
            times.append(took()[1])
    return " | ".join(map(_summary, (*steps.values(), *np.transpose(jumps))))


def _places(seed: int) -> np.ndarray:
    """Parts of the clip, in no order, and later than the studio has read on first opening."""
    return np.random.default_rng(seed).permutation(np.linspace(0.3, 0.89, TRIES)) + seed / 300


def _summary(milliseconds: list[float]) -> str:
    return "{:.0f} ({:.0f})".format(*np.percentile(milliseconds, [50, 90]))


if __name__ == "__main__":
    tyro.cli(main)
