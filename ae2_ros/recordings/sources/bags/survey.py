"""One pass over a bag file that notes its cameras and their stamps, and decodes no picture."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from ae2_ros.recordings.recording import FileState
from ae2_ros.recordings.sources.bags.messages import captured, is_camera, unpack
from ae2_ros.recordings.sources.bags.storage import Topic, naming_damage, read_messages
from ae2_ros.recordings.sources.image_messages import BadFrame, is_depth, video_codec


@dataclass
class Camera:
    """One topic's messages as they were written. Times are in nanoseconds."""

    captured: list[int] = field(default_factory=list)  # 0 where the message is damaged
    received: list[int] = field(default_factory=list)
    is_depth: bool = False
    codec: str | None = None  # FFmpeg's name, if the messages are packets of a video


@dataclass
class Survey:
    """What one file holds."""

    cameras: dict[str, Camera] = field(default_factory=dict)
    others: dict[str, str] = field(default_factory=dict)  # the type of every other topic


def survey(path: Path) -> Survey:
    """It is remembered while the file is unchanged."""
    return _survey(path, FileState.of(path))


@lru_cache(maxsize=1024)
def _survey(path: Path, _: FileState) -> Survey:
    found = Survey()

    def wanted(topic: Topic) -> bool:
        if not is_camera(topic):
            found.others[topic.name] = topic.type
        return is_camera(topic)

    with naming_damage(path):
        for topic, received, data in read_messages(path, wanted):
            camera = found.cameras.setdefault(topic.name, Camera())
            camera.received.append(received)
            try:
                message = unpack(topic, data)
            except BadFrame:
                camera.captured.append(0)
                continue
            camera.captured.append(captured(message))
            camera.is_depth, camera.codec = is_depth(message), camera.codec or video_codec(message)
    return found
