"""Turn a stream of frames into embeddings, with one backbone pass a frame."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cached_property
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ae2_ros.cache import cached, digest
from ae2_ros.encoder.frames import context_indices, fit_frame
from ae2_ros.encoder.session import Session
from ae2_ros.encoder.spec import EncoderSpec
from ae2_ros.encoder.vectors import Embedded, glance, unit
from ae2_ros.errors import Ae2Error

Stamped = TypeVar("Stamped", bound=tuple[NDArray[np.uint8], float])

GLANCE_ASIDE_FROM = 32  # frames: a GPU embeds a batch about as fast as the host glances at it


class BadEmbedding(Ae2Error):
    """The encoder gave NaN or infinity for a frame."""


class EncoderStream:
    """One camera's frames, with the backbone features that later frames need as context."""

    def __init__(self, session: Session, spec: EncoderSpec) -> None:
        self._session = session
        self._spec = spec
        self._stamps = np.zeros(0)
        self._features: list[Any] = []

    def push(self, images: NDArray[np.uint8], stamps: NDArray[np.float64]) -> Embedded:
        """Embed the next fitted frames, (batch, size, size, 3). On an error, nothing changes."""
        known = len(self._stamps)
        all_stamps = np.concatenate([self._stamps, stamps])
        wanted = context_indices(all_stamps, self._spec.context_seconds)[known:]
        needed = np.unique(wanted[wanted < known])
        context = np.where(
            wanted < known, np.searchsorted(needed, wanted), wanted - known + len(needed)
        )
        past = [self._features[frame] for frame in needed]
        if len(images) < GLANCE_ASIDE_FROM:
            glances, outputs = glance(images), self._session.run(images, past, context)
        else:
            with ThreadPoolExecutor(1) as aside:
                coming = aside.submit(glance, images)
                outputs, glances = self._session.run(images, past, context), coming.result()
        embeddings, features, descriptors = outputs
        if not (np.isfinite(embeddings).all() and np.isfinite(descriptors).all()):
            raise BadEmbedding(f"The encoder gave NaN for the frame at {stamps[0]:.3f} s.")
        oldest = int(wanted[-1].min(initial=len(all_stamps) - 1))
        self._stamps = all_stamps[oldest:]
        self._features = [*self._features, *features][oldest:]
        return Embedded(stamps, unit(embeddings), unit(descriptors), glances)


class Encoder:
    """A session and the way to feed it."""

    def __init__(self, session: Session, spec: EncoderSpec) -> None:
        self.session = session
        self.spec = spec

    def stream(self) -> EncoderStream:
        """Start a recording or an attempt, with no past."""
        return EncoderStream(self.session, self.spec)

    def embed(self, frames: Iterable[tuple[NDArray[np.uint8], float]]) -> Embedded:
        """Embed a whole recording of (rgb, stamp) pairs, whose stamps rise."""
        stream = self.stream()
        parts = [stream.push(images, stamps) for _, images, stamps in self.batches(frames)]
        if not parts:
            raise Ae2Error("There are no frames to embed.")
        return Embedded.joined(parts)

    def embed_once(
        self, key: str, frames: Callable[[], Iterable[tuple[NDArray[np.uint8], float]]]
    ) -> Embedded:
        """`embed(frames())`, kept in the disk cache for this graph and precision.

        `key` names the frames: a recording's fingerprint and the rate that it is read at, say.
        """

        def fill(folder: Path) -> None:
            np.savez(folder / "vectors.npz", **vars(self.embed(frames())))

        entry = cached("vectors", digest(key, self._fingerprint), fill)
        with np.load(entry / "vectors.npz") as arrays:
            return Embedded(**arrays)

    @cached_property
    def _fingerprint(self) -> str:
        graph = sha256(self.session.graph).hexdigest()
        return digest(graph, self.session.precision, asdict(self.spec), [*Embedded.__annotations__])

    def batches(
        self, frames: Iterable[Stamped]
    ) -> Iterator[tuple[list[Stamped], NDArray[np.uint8], NDArray[np.float64]]]:
        """Yield (frames, fitted images, stamps), decoding the next batch while one is in use."""
        source = iter(frames)

        def read() -> tuple[list[Stamped], NDArray[np.uint8], NDArray[np.float64]]:
            batch, images = [], []
            for frame in islice(source, self.session.run.batch_size):
                batch.append(frame)
                images.append(fit_frame(frame[0], self.spec.image_size))  # while it is in cache
            return batch, np.array(images), np.array([frame[1] for frame in batch], np.float64)

        with ThreadPoolExecutor(1) as reader:
            ready = read()
            while ready[0]:
                coming = reader.submit(read)
                yield ready
                ready = coming.result()
