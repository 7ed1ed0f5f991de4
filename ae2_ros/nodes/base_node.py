"""What the three nodes share: a namespace, declared parameters, and a steady tick."""

from collections.abc import Mapping
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from ae2_ros.errors import Ae2Error
from ae2_ros.nodes.settings import NAMESPACE, Setting

TICK_SECONDS = 0.1


class BaseNode(Node):
    """A node for `process.run`, which calls `start`, spins until `finished`, and calls `stop`."""

    def __init__(self, name: str, settings: Mapping[str, Setting]) -> None:
        super().__init__(name, namespace=NAMESPACE)
        self.finished = False
        for key, setting in settings.items():
            value = self.declare_parameter(key, setting.default, _describe(setting)).value
            if setting.choices and value not in setting.choices:
                choices = ", ".join(setting.choices)
                raise Ae2Error(f"No {key} '{value}'. The choices are: {choices}.")
        # Steady, because simulated time stops when the simulator or the bag does.
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(TICK_SECONDS, self.tick, clock=self.steady_clock)

    def setting(self, key: str) -> Any:
        """A parameter's value."""
        return self.get_parameter(key).value

    def seconds(self) -> float:
        """The time on the node's own clock, which follows `use_sim_time`."""
        return self.get_clock().now().nanoseconds / 1e9

    def start(self) -> None:
        """Begin work."""

    def tick(self) -> None:
        """Do whatever does not wait for a message."""

    def stop(self) -> None:
        """End work, after a failure too. The node can still publish."""


def _describe(setting: Setting) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=setting.description, read_only=not setting.changeable
    )
    if setting.choices:
        descriptor.additional_constraints = f"One of: {', '.join(setting.choices)}"
    if setting.limits:
        low, high = setting.limits
        if isinstance(setting.default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor
