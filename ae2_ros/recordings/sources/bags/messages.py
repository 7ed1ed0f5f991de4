"""The message types that carry a camera's frames, and how to unpack them."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ae2_ros.recordings.sources.bags.storage import Topic
from ae2_ros.recordings.sources.pictures import BadFrame

_FOXGLOVE = "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
# For bags that hold no definitions. sensor_msgs' two are the same in every release of ROS.
_DEFINITIONS = {
    "sensor_msgs/Image": None,
    "sensor_msgs/CompressedImage": None,
    "foxglove_msgs/CompressedImage": _FOXGLOVE,
    "foxglove_msgs/CompressedVideo": _FOXGLOVE,
    "ffmpeg_image_transport_msgs/FFMPEGPacket": "std_msgs/Header header\nint32 width\n"
    "int32 height\nstring encoding\nuint64 pts\nuint8 flags\nbool is_bigendian\nuint8[] data",
}


def is_camera(topic: Topic) -> bool:
    """Tell whether `unpack` knows the topic's messages."""
    return _short(topic) in _DEFINITIONS and topic.encoding in ("cdr", "ros1")


def unpack(topic: Topic, data: bytes) -> Any:
    """Give the message, whose arrays share the memory of `data`. Raises `BadFrame`.

    Bytes after its last field are allowed, as they are by ROS: RealSense's SDK writes some.
    """
    store, layout = _layout(topic)
    try:
        if topic.encoding == "ros1":
            return layout.deserialize_ros1(memoryview(data), 0, layout.cls, store)[0]
        read = layout.deserialize_cdr_le if data[1] else layout.deserialize_cdr_be
        return read(memoryview(data)[4:], 0, layout.cls, store)[0]
    except Exception as error:  # the code that rosbags generates checks nothing
        raise BadFrame("corrupt", f"The message is not a whole {topic.type}.") from error


def captured(message: Any) -> int:
    """The camera's own stamp, in nanoseconds."""
    stamp = message.header.stamp if hasattr(message, "header") else message.timestamp
    return stamp.sec * 10**9 + stamp.nanosec


def _short(topic: Topic) -> str:
    return topic.type.replace("/msg/", "/")


@cache
def _layout(topic: Topic) -> tuple[Any, Any]:
    store = get_typestore(Stores.ROS1_NOETIC if topic.encoding == "ros1" else Stores.ROS2_HUMBLE)
    name = _short(topic).replace("/", "/msg/")
    if usual := _DEFINITIONS[_short(topic)]:
        store.register({name: get_types_from_msg(topic.definition or usual, name)[name]})
    return store, store.get_msgdef(name)
