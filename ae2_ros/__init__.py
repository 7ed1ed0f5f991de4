"""Tell a robot, from its own camera, where it is in a task it has seen demonstrated."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ae2_ros.errors import Ae2Error

if TYPE_CHECKING:
    from ae2_ros.task import Estimate, Fault, State
    from ae2_ros.tracker import Tracker

__all__ = ["Ae2Error", "Estimate", "Fault", "State", "Tracker"]


def __getattr__(name: str) -> Any:
    """Import the runtime on first use, so that `ae2 --help` does not wait for it."""
    if name in __all__:
        return getattr(
            import_module("ae2_ros.tracker" if name == "Tracker" else "ae2_ros.task"), name
        )
    raise AttributeError(f"module 'ae2_ros' has no attribute '{name}'")
