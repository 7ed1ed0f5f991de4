"""Track a camera or a recording. With no arguments, play the sample."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from ae2_ros.errors import Ae2Error
from ae2_ros.nodes.launch_plan import ARGUMENTS, describe, plan


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value="", description=describe(name))
        for name in ARGUMENTS
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes)])


def _nodes(context):
    processes = plan({name: context.launch_configurations[name] for name in ARGUMENTS})
    return [Node(**options, on_exit=_end if ends else None) for options, ends in processes]


def _end(event, context):
    if context.is_shutdown:
        return None
    if event.returncode:  # raised, because only that makes `ros2 launch` exit non-zero
        raise Ae2Error(f"{event.process_name} failed; its last message says why.")
    return Shutdown(reason=f"{event.process_name} has finished")
