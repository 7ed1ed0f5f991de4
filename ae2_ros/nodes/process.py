"""Run one node as a process: its signals, its one executor thread and its exit status."""

import os
import signal
import sys
import time
from importlib import import_module
from typing import NoReturn

from ae2_ros.errors import Ae2Error
from ae2_ros.nodes.dds_profile import profile_environment

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_FAREWELL_SECONDS = 0.3  # for the last messages and action results to leave


def note_signals(*numbers: signal.Signals) -> list[int]:
    """A list to which these signals are added as they come, in place of their usual effect.

    rclpy's own handlers would close the context before a node's last message, and a
    KeyboardInterrupt that is raised inside rclpy comes out as another error.
    """
    signals: list[int] = []
    for number in numbers:
        signal.signal(number, lambda received, _: signals.append(received))
    return signals


def run(module: str, node_class: str) -> NoReturn:
    """Spin a `BaseNode` until it finishes, fails or is told to stop.

    The node is given by name so that the signal handlers are in place before the slow imports.
    """
    signals = note_signals(*_STOP_SIGNALS)
    try:
        status = _spin(module, node_class, signals)
    except ModuleNotFoundError as error:
        sys.exit(f"ae2_ros: {error}. Source ROS 2 and the workspace; see docs/install.md.")
    finally:
        for number in _STOP_SIGNALS:  # Python drops its handlers while it exits
            signal.signal(number, signal.SIG_IGN)
    sys.exit(status)


def _spin(module: str, node_class: str, signals: list[int]) -> int:
    import rclpy
    from rclpy.exceptions import ParameterException
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.logging import get_logger
    from rclpy.signals import SignalHandlerOptions

    make_node = getattr(import_module(module), node_class)
    os.environ.update(profile_environment(os.environ))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    executor = SingleThreadedExecutor()
    logger = get_logger("ae2_ros")
    try:
        node = make_node()
        logger = node.get_logger()
        executor.add_node(node)
        try:
            node.start()
            while not signals and not node.finished:
                executor.spin_once()  # returns at least at every tick
        finally:
            node.stop()
            deadline = time.monotonic() + _FAREWELL_SECONDS
            while (left := deadline - time.monotonic()) > 0:
                executor.spin_once(timeout_sec=left)
            node.destroy_node()
    except (Ae2Error, OSError, ParameterException) as error:
        logger.fatal(str(error))
        return 1
    finally:
        executor.shutdown()
        rclpy.shutdown()
    return 0
