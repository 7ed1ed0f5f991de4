"""Try a quicker way of running the graph beside fp32 on the CPU, before trusting it."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder.runner import Outputs, Runner
from ae2_ros.encoder.spec import EncoderSpec
from ae2_ros.encoder.vectors import unit
from ae2_ros.errors import Ae2Error

# Rounding costs fp16 about 0.00001 and int8 about 0.005. A broken kernel costs far more.
LEAST_COSINE = {"fp32": 0.999, "fp16": 0.999, "int8": 0.95}
FEWEST_ROUNDS, MOST_ROUNDS = 3, 30


class Refused(Ae2Error):
    """A way of running the graph is not to be used here, for the reason given."""


class Trial:
    """Runs `probes` as a camera and as a recording would: four one by one, then a batch."""

    def __init__(
        self, trusted: Runner, spec: EncoderSpec, probes: Sequence[NDArray[np.uint8]]
    ) -> None:
        self._trusted = trusted
        self._back = np.arange(1, len(spec.context_seconds) + 1)
        # Every other one is upside down, so that a stale frame shows even in a still scene.
        images = [probes[n * len(probes) // 6][:: (-1) ** n] for n in range(6)]
        self._images = np.stack(images)
        self._expected = self._vectors(trusted)

    def checked(self, runner: Runner, precision: str) -> Runner:
        """`runner`, unless its embeddings or descriptors are not the trusted ones."""
        pairs = zip(self._vectors(runner), self._expected, strict=True)
        # All zeros, as a head may give for a frame, agree only with all zeros.
        cosine = np.min([np.where((a == b).all(1), 1, (a * b).sum(1)) for a, b in pairs])
        if not cosine >= LEAST_COSINE[precision]:
            raise Refused(f"its vectors are not those of fp32 on the CPU (cosine {cosine:.4f})")
        return runner

    def check_speed(self, runner: Runner) -> None:
        """Refuse a runner that is slower. Best times count, since other programs only add."""
        best = np.full(2, np.inf)
        for rounds in range(1, MOST_ROUNDS + 1):
            best = np.minimum(best, [self._seconds(runner), self._seconds(self._trusted)])
            if rounds >= FEWEST_ROUNDS and best[0] < best[1]:
                return
        ours, theirs = 1000 * best
        raise Refused(f"it takes {ours:.2f} ms a frame on this CPU, and fp32 takes {theirs:.2f}")

    def _vectors(self, runner: Runner) -> list[NDArray[np.float32]]:
        past: list[Any] = []
        parts = []
        for images in np.split(self._images, [1, 2, 3, 4]):
            parts.append(self._run(runner, images, past))
            past = [*past, *parts[-1].features][-len(self._back) :]
        embeddings, _, descriptors = zip(*parts, strict=True)
        with np.errstate(all="ignore"):  # a broken runner may give anything
            return [unit(np.concatenate(vectors)) for vectors in (embeddings, descriptors)]

    def _seconds(self, runner: Runner) -> float:
        started = time.perf_counter()
        self._run(runner, self._images[:1], [])
        return time.perf_counter() - started

    def _run(self, runner: Runner, images: NDArray[np.uint8], past: list[Any]) -> Outputs:
        frames = len(past) + np.arange(len(images))
        return runner(images, past, np.maximum(frames[:, None] - self._back, 0))


def patterns(size: int) -> list[NDArray[np.uint8]]:
    """Probes for a graph that comes with none: squares of random colours."""
    squares = np.random.default_rng(0).integers(0, 256, (6, 8, 8, 3), np.uint8)
    pixels = np.arange(size) * 8 // size
    return list(squares[:, pixels][:, :, pixels])
