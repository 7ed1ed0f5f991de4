"""The gripper and joints in a bag."""

from collections import defaultdict
from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_typestore

from ae2_ros.recordings.signals import Signal, as_signals, names_gripper
from ae2_ros.recordings.sources.bags.bag import Bag
from ae2_ros.recordings.sources.bags.messages import captured
from ae2_ros.recordings.sources.bags.storage import Topic, naming_damage, read_messages
from ae2_ros.recordings.sources.bags.survey import survey
from ae2_ros.recordings.sources.bags.timeline import JUMP

_JOINTS = "sensor_msgs/msg/JointState"
_NUMBERS = {
    f"std_msgs/msg/{name}"
    for name in ("Bool", "Float32", "Float64", "Int8", "Int16", "Int32", "UInt8", "UInt16")
}
_PERIOD = 0.01  # seconds: controllers publish far faster than a timeline can show


def bag_signals(bag: Bag) -> list[Signal]:
    """Positions on `JointState` topics, and single numbers on topics that name a gripper."""
    cameras = (survey(path).cameras.get(bag.topic) for path in bag.files)
    camera = next(filter(None, cameras))
    series: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for path in bag.files:
        with naming_damage(path):
            for topic, received, data in read_messages(path, _is_signal):
                message = _unpack(topic, data)
                time = (received - camera.received[0]) / 1e9
                if topic.type in _NUMBERS:
                    values = {topic.name: message.data}
                else:
                    stated = (captured(message) - camera.captured[0]) / 1e9
                    time = stated if abs(stated - time) < JUMP else time
                    pairs = zip(message.name, message.position.tolist(), strict=False)
                    values = {f"{topic.name} {joint}": position for joint, position in pairs}
                for name, value in values.items():
                    times, known = series[name]
                    if not times or abs(time - times[-1]) >= _PERIOD:
                        if topic.type in _NUMBERS and times and time - times[-1] > 2 * _PERIOD:
                            times.append(time - _PERIOD)  # a command holds until the next
                            known.append(known[-1])
                        times.append(time)
                        known.append(value)
    return as_signals(series)


def _is_signal(topic: Topic) -> bool:
    return topic.encoding in ("cdr", "ros1") and (
        topic.type == _JOINTS or (topic.type in _NUMBERS and names_gripper(topic.name))
    )


_typestore = cache(get_typestore)


def _unpack(topic: Topic, data: bytes) -> Any:
    if topic.encoding == "ros1":
        return _typestore(Stores.ROS1_NOETIC).deserialize_ros1(data, topic.type)
    return _typestore(Stores.ROS2_HUMBLE).deserialize_cdr(data, topic.type)
