"""Conversions between the library's values and ROS messages, and the topics' QoS."""

import array
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ae2_ros.task import Estimate, State

try:
    from ae2_msgs.msg import Estimate as EstimateMessage
except ImportError:  # a plain `colcon build` does not find it
    EstimateMessage = None

OUTPUT_QOS = QoSProfile(depth=10)  # reliable and volatile
LATCHED_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_FIELDS = [field.name for field in fields(Estimate) if field.name != "state"]


def estimate_message(estimate: Estimate, header: Header) -> Any:
    """An `ae2_msgs/Estimate`."""
    return EstimateMessage(
        header=header,
        state=getattr(EstimateMessage, estimate.state.name),
        **{name: getattr(estimate, name) for name in _FIELDS},
    )


def estimate_from(message: Any) -> Estimate:
    """The inverse of `estimate_message`."""
    state = next(state for state in State if getattr(message, state.name) == message.state)
    values = {name: getattr(message, name) for name in _FIELDS}
    sequences = {k: tuple(v) for k, v in values.items() if not isinstance(v, str | int | float)}
    return Estimate(state, **{**values, **sequences})


def image_message(rgb: NDArray[np.uint8], header: Header) -> Image:
    """An rgb8 image. Its data is an `array.array`, which rclpy takes without a loop."""
    height, width = rgb.shape[:2]
    message = Image(header=header, height=height, width=width, encoding="rgb8", step=3 * width)
    message.data = array.array("B", rgb.tobytes())
    return message
