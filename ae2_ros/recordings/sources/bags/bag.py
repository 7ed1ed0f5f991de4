"""One camera's topic in a bag."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import DEFAULT_RATE
from ae2_ros.recordings.recording import Recording, Stored, check_length, hash_files
from ae2_ros.recordings.sources.bags.files import folder_files, missing_part
from ae2_ros.recordings.sources.bags.messages import is_camera, unpack
from ae2_ros.recordings.sources.bags.storage import Topic, read_messages, was_closed
from ae2_ros.recordings.sources.bags.survey import survey
from ae2_ros.recordings.sources.bags.timeline import timeline
from ae2_ros.recordings.sources.bags.topics import choose_topic
from ae2_ros.recordings.sources.bags.video_packets import decode_packets
from ae2_ros.recordings.sources.image_messages import BadFrame, decode_image

logger = logging.getLogger(__name__)


class _Plan(NamedTuple):
    files: list[Path]
    topic: str
    codec: str | None
    order: NDArray[np.int64]  # places in the files, in order of time
    stamps: NDArray[np.float64]


@dataclass(frozen=True)
class Bag(Recording):
    """The images on one topic. Like the node, it passes over a bad frame with a warning."""

    path: Path
    name: str
    camera: str | None  # the topic, or a part of it, if the bag has several cameras
    parts: tuple[Path, ...] = ()  # its files, unless `path` is a folder with metadata.yaml

    @property
    def files(self) -> list[Path]:
        """The files that hold its messages, in order."""
        return self._plan.files

    @property
    def topic(self) -> str:
        """The camera's whole name."""
        return self._plan.topic

    def check(self) -> None:
        check_length(self._plan.stamps[-1], self.path)

    def fingerprint(self) -> str:
        return hash_files(self.files, self.topic)

    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        self.check()
        return self._video(self._plan.codec) if self._plan.codec else self._images()

    def _images(self) -> Iterator[Stored]:
        tried, faults = 0, []

        def convert(topic: Topic, data: bytes) -> NDArray[np.uint8] | None:
            nonlocal tried
            tried += 1
            try:
                return decode_image(unpack(topic, data))
            except BadFrame as error:
                faults.append(str(error))
                return None

        for message, stamp in zip(self._messages(), self._plan.stamps.tolist(), strict=False):
            yield Stored(partial(convert, *message), stamp)
        if faults:
            self._report(len(faults), tried, faults[0], 2 * len(faults) > tried)

    def _video(self, codec: str) -> Iterator[Stored]:
        def packets() -> Iterator[bytes]:
            for message in self._messages():
                try:
                    yield unpack(*message).data.tobytes()
                except BadFrame:
                    yield b""

        lost = total = len(self._plan.stamps)
        for frame in decode_packets(codec, packets(), self._plan.stamps):
            lost -= 1
            yield frame
        if lost > 0:
            cause = f"They come before the first key frame of the {codec} stream, or are damaged."
            self._report(lost, total, cause, lost == total)

    def _report(self, bad: int, total: int, cause: str, refuse: bool) -> None:
        report = f"{self.path}: {bad} of {total} images on {self.topic} are unusable."
        if refuse:
            raise Ae2Error(f"{report} {cause}")
        logger.warning("%s They are left out. %s", report, cause)

    def _messages(self) -> Iterator[tuple[Topic, bytes]]:
        """In order of time. Those that were written early wait in memory."""
        written = enumerate(
            (topic, data)
            for path in self.files
            for topic, _, data in read_messages(
                path, lambda t: t.name == self.topic and is_camera(t)
            )
        )
        waiting: dict[int, tuple[Topic, bytes]] = {}
        for place in self._plan.order.tolist():
            while place not in waiting:
                if (following := next(written, None)) is None:
                    raise Ae2Error(f"{self.path} changed while it was being read.")
                waiting[following[0]] = following[1]
            yield waiting.pop(place)

    @cached_property
    def _plan(self) -> _Plan:
        files, promised = (
            (list(self.parts), Counter[str]()) if self.parts else folder_files(self.path)
        )
        surveys = list(map(survey, files))
        if not any(one.cameras for one in surveys) and False in map(was_closed, files):
            raise Ae2Error(f"{self.path} cannot be read as a bag: it ends before its first image.")
        topic = choose_topic(self.path, surveys, self.camera)
        cameras = [one.cameras[topic] for one in surveys if topic in one.cameras]
        captured = [time for camera in cameras for time in camera.captured]
        received = [time for camera in cameras for time in camera.received]
        self._check_whole(files, len(received), promised[topic])
        order, stamps = timeline(captured, received, bool(cameras[0].codec))
        if stamps is None:
            logger.warning("%s has no usable stamps; taking %g a second.", self.path, DEFAULT_RATE)
            stamps = np.arange(len(order)) / DEFAULT_RATE
        return _Plan(files, topic, cameras[0].codec, order, stamps)

    def _check_whole(self, files: list[Path], count: int, promised: int) -> None:
        closed = list(map(was_closed, files))
        if (part := missing_part(files)) is not None:
            raise Ae2Error(f"{self.path} was recorded in parts, and part {part} is missing.")
        if False in closed[:-1]:
            raise Ae2Error(f"{files[closed.index(False)]} is cut short; copy it again.")
        if count < promised and not all(closed):
            raise Ae2Error(f"{self.path} is cut short: it has {count} of {promised} images.")
        if count < promised:
            logger.warning("%s has %d images, though it lists %d.", self.path, count, promised)
        elif closed[-1] is False:
            logger.warning(
                "%s has no end, as after a killed recorder; reading its %d images.",
                files[-1],
                count,
            )
