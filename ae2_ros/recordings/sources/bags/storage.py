"""Read the messages of one bag file in the order in which they were written.

rosbags' reader of rosbag2 is not used: it sorts by the recorder's clock, which can jump, reads only
what metadata.yaml lists, and refuses the file of a recorder that was killed.
"""

import shutil
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import zstandard
from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader, SeekingReader
from rosbags import rosbag1

from ae2_ros.atomic import naming_full_disk
from ae2_ros.errors import Ae2Error

_MCAP, _ROS1, _SQLITE, _ZSTD = b"\x89MCAP0\r\n", b"#ROSBAG", b"SQLite", b"\x28\xb5\x2f\xfd"


class Topic(NamedTuple):
    """A topic as one file describes it."""

    name: str
    type: str  # such as "sensor_msgs/msg/Image"
    encoding: str  # "cdr" or "ros1", in a bag of ROS
    definition: str = ""  # the text of its .msg files, if the bag holds it


Message = tuple[Topic, int, bytes]  # with the time at which it was received, in nanoseconds
Wanted = Callable[[Topic], bool]


def read_messages(path: Path, wanted: Wanted) -> Iterator[Message]:
    """Yield the messages of the topics that are `wanted`, which is asked of every topic."""
    with naming_damage(path), ExitStack() as stack:
        file = path
        if _start(path).startswith(_ZSTD):
            file = Path(stack.enter_context(NamedTemporaryFile(prefix="ae2_")).name)
            with naming_full_disk(file), zstandard.open(path) as packed, file.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
            if was_closed(file) is False:  # only closed files are compressed
                raise Ae2Error(f"{path} is cut short; copy it again.")
        start = _start(file)
        readers = {_MCAP: _mcap, _ROS1: _ros1, _SQLITE: _sqlite}
        reader = next((read for magic, read in readers.items() if start.startswith(magic)), None)
        if start.startswith(b"version "):
            raise Ae2Error(f"{path} is a Git LFS pointer, not a bag; run git lfs pull.")
        if start and reader is None:
            raise Ae2Error(f"{path} cannot be read as a bag: it is not mcap, sqlite3 or ROS 1.")
        for topic, received, data in reader(file, wanted) if reader else ():
            if data.startswith(_ZSTD):  # rosbag2's compression of each message
                data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
            yield topic, received, data


def was_closed(path: Path) -> bool | None:
    """Whether an mcap file has its end. None for other files, which do not show it."""
    with naming_damage(path), path.open("rb") as file:
        start = file.read(len(_MCAP))
        if start != _MCAP:
            return None if start else False
        file.seek(-len(_MCAP), 2)
        return file.tell() > 0 and file.read() == _MCAP


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """Damage surfaces from sqlite, zstd, lz4, bz2 and struct alike."""
    try:
        yield
    except Ae2Error:
        raise
    except OSError as error:
        raise Ae2Error(f"{path} cannot be read as a bag: {error.strerror or error}.") from error
    except Exception as error:
        cause = "it is damaged or cut short"
        if isinstance(error, rosbag1.ReaderError) and "index" in str(error):
            cause = f"its index is missing; run: rosbag reindex {path}"
        raise Ae2Error(f"{path} cannot be read as a bag: {cause}.") from error


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _mcap(path: Path, wanted: Wanted) -> Iterator[Message]:
    def topic(schema: Any, channel: Any) -> Topic:
        is_msg = schema and schema.encoding in ("ros1msg", "ros2msg")
        name, definition = schema.name if schema else "", schema.data.decode() if is_msg else ""
        return Topic(channel.topic, name, channel.message_encoding, definition)

    is_whole = was_closed(path)
    with path.open("rb") as file:
        reader = (SeekingReader if is_whole else NonSeekingReader)(file, validate_crcs=True)
        names = None
        if is_whole and (summary := reader.get_summary()) and summary.channels:
            listed = (topic(summary.schemas.get(c.schema_id), c) for c in summary.channels.values())
            names = [one.name for one in listed if wanted(one)]
        topics: dict[int, Topic] = {}
        try:
            for schema, channel, message in reader.iter_messages(names, log_time_order=False):
                if channel.id not in topics:
                    topics[channel.id] = topic(schema, channel)
                if wanted(topics[channel.id]):
                    yield topics[channel.id], message.log_time, message.data
        except (McapError, ValueError, struct.error, zstandard.ZstdError, RuntimeError):
            if is_whole or file.read(1):  # else this is where the recorder stopped
                raise


def _sqlite(path: Path, wanted: Wanted) -> Iterator[Message]:
    # A killed recorder leaves its last messages in a log beside the file.
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    address = f"{path.absolute().as_uri()}?{mode}"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
        rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
        topics = {key: Topic(*rest) for key, *rest in rows.fetchall() if wanted(Topic(*rest))}
        for key, received, data in database.execute(
            "SELECT topic_id, timestamp, data FROM messages "
            f"WHERE topic_id IN ({', '.join('?' * len(topics))}) ORDER BY id",
            list(topics),
        ):
            yield topics[key], received, data


def _ros1(path: Path, wanted: Wanted) -> Iterator[Message]:
    with rosbag1.Reader(path) as reader:
        topics = {
            c.id: Topic(c.topic, c.msgtype, "ros1", c.msgdef.data) for c in reader.connections
        }
        if connections := [c for c in reader.connections if wanted(topics[c.id])]:
            for connection, received, data in reader.messages(connections):
                yield topics[connection.id], received, data
