"""One image topic of a rosbag2 (mcap, sqlite3) or ROS 1 bag."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.names import some, visible
from ae2_ros.recordings.recording import Recording, Stored, hash_files
from ae2_ros.recordings.sources.image_messages import BadFrame, decode_image, is_depth

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_SECOND = 10**9

logger = logging.getLogger(__name__)
_typestore = cache(get_typestore)


@dataclass(frozen=True)
class Bag(Recording):
    """The images on one topic. Like the node, it passes over a bad frame with a warning."""

    path: Path
    name: str
    topic: str

    def fingerprint(self) -> str:
        files = visible(self.path) if self.path.is_dir() else [self.path]
        return hash_files(filter(Path.is_file, files), self.topic)

    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        clock = _Clock()
        count, tried, faults = 0, 0, []

        def convert(message: Any) -> Any:
            nonlocal tried
            tried += 1
            try:
                return decode_image(message)
            except BadFrame as error:
                faults.append(str(error))
                return None

        with _opened(self.path) as reader, closing(_messages(reader, self.topic)) as messages:
            promised = sum(c.msgcount for c in _connections(reader, self.topic))
            for message, received in messages:
                count += 1
                stamp = clock.seconds(message.header.stamp, received)
                yield Stored(partial(convert, message), stamp)
        if count < promised:
            raise Ae2Error(f"{self.path} is cut short: it has {count} of {promised} images.")
        if faults:
            report = f"{self.path}: {len(faults)} of {tried} images on {self.topic} are unusable."
            if 2 * len(faults) > tried:
                raise Ae2Error(f"{report} {faults[0]}")
            logger.warning("%s They are left out. %s", report, faults[0])


def open_bag(path: Path, name: str, camera: str | None) -> Bag:
    """Choose the topic that `camera` names, or the bag's only camera."""
    with _opened(path) as reader:
        topics = sorted({c.topic for c in _connections(reader)})
        if not topics:
            others = some(sorted({c.topic for c in reader.connections if c.msgcount}))
            raise Ae2Error(f"{path} has no Image or CompressedImage messages. It has: {others}.")
        named = [topic for topic in topics if _bounded(topic) == _bounded(camera or "")]
        found = named or [
            topic for topic in topics if not camera or _bounded(camera) in _bounded(topic)
        ]
        if len(found) > 1:
            found = [t for t in found if not is_depth(next(_messages(reader, t))[0])] or found
    if not found:
        raise Ae2Error(f"{path} has no image topic {camera!r}. It has: {', '.join(topics)}.")
    if len(found) > 1:
        raise Ae2Error(
            f"{path} has several image topics; choose one with --camera: {', '.join(found)}."
        )
    return Bag(path, name, found[0])


class _Clock:
    """Header stamps, but the recorder's clock wherever they are zero, repeat or jump."""

    def __init__(self) -> None:
        self._now = self._offset = 0  # nanoseconds
        self._received: int | None = None

    def seconds(self, stamp: Any, received: int) -> float:
        captured = stamp.sec * _SECOND + stamp.nanosec
        expected = 0 if self._received is None else self._now + max(received - self._received, 1000)
        if self._received is None or abs(captured + self._offset - expected) > _SECOND:
            self._offset = expected - captured
        self._now = captured + self._offset if captured + self._offset > self._now else expected
        self._received = received
        return self._now / _SECOND


def _bounded(topic: str) -> str:
    return f"/{topic.strip('/')}/"


def _connections(reader: Any, topic: str | None = None) -> list[Any]:
    return [
        connection
        for connection in reader.connections
        if connection.msgtype in _IMAGE_TYPES
        and connection.msgcount
        and topic in (None, connection.topic)
    ]


def _messages(reader: Any, topic: str) -> Any:
    """Yield (message, time received). Both image types are the same in every ROS release."""
    if isinstance(reader, rosbag1.Reader):
        deserialize = _typestore(Stores.ROS1_NOETIC).deserialize_ros1
    else:
        deserialize = _typestore(Stores.ROS2_HUMBLE).deserialize_cdr
    for connection, received, data in reader.messages(_connections(reader, topic)):
        yield deserialize(data, connection.msgtype), received


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    is_ros1 = path.suffix.lower() == ".bag" and not path.is_dir()
    try:
        with rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path) as reader:
            yield reader
    except Ae2Error:
        raise
    except Exception as error:  # damage surfaces from sqlite, zstd, lz4, bz2 and struct alike
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise Ae2Error(f"{path} cannot be read as a bag: {cause}.") from error
