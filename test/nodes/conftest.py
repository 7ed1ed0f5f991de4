"""Fixtures that start the installed nodes as processes, and talk to them over DDS on loopback."""

import itertools
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from ros_workspace import Workspace, build_messages, colcon_build, load_messages

from ae2_ros.nodes.loopback import loopback_environment

rclpy = pytest.importorskip("rclpy", reason="no ROS 2 is sourced, nor are its wheels installed")
os.environ.update(loopback_environment())
_numbers = itertools.count()


@pytest.fixture(scope="session")
def plain_workspace(tmp_path_factory):
    """What a plain `colcon build` gives: ae2_ros without ae2_msgs."""
    root = tmp_path_factory.mktemp("workspace")
    (root / "src").mkdir()
    (root / "src" / "ae2_ros").symlink_to(Path(__file__).parents[2])
    return Workspace([colcon_build(root)])


@pytest.fixture(scope="session")
def workspace(plain_workspace):
    """Both packages. ae2_msgs is built inside the environment, so a second run reuses it."""
    messages = build_messages(Path(sys.prefix) / "ae2_msgs_workspace")
    load_messages(messages)
    return Workspace([*plain_workspace.prefixes, messages])


@pytest.fixture(scope="session")
def ros_context(workspace):
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


def _rigs(workspace, toy_model, tmp_path_factory):
    from ros_rig import Rig  # needs ae2_msgs, which `workspace` builds

    with ExitStack() as stack:

        def make(namespace=None, workspace=workspace):
            namespace = namespace or f"/test_{next(_numbers)}"
            rig = Rig(namespace, workspace, toy_model, tmp_path_factory.mktemp("rig"))
            stack.callback(rig.close)
            return rig

        yield make


@pytest.fixture
def make_rig(ros_context, workspace, toy_model, tmp_path_factory):
    yield from _rigs(workspace, toy_model, tmp_path_factory)


@pytest.fixture
def rig(make_rig):
    """A namespace of its own, with no node started in it yet."""
    return make_rig()


@pytest.fixture(scope="session")
def _shared_rig(ros_context, workspace, toy_model, tmp_path_factory):
    for make in _rigs(workspace, toy_model, tmp_path_factory):
        rig = make()
        rig.start_tracker()
        yield rig


@pytest.fixture
def running(_shared_rig):
    """A rig whose tracker runs with default settings, at a new attempt and with no camera."""
    _shared_rig.reset()
    yield _shared_rig
    _shared_rig.remove_cameras()
