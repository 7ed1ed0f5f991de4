"""Progress for learning a policy: labels for recorded episodes, and a reward for live ones."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ae2_ros.imitation.reward import ProgressReward

__all__ = ["ProgressReward"]


def __getattr__(name: str) -> Any:
    """Import the wrapper on first use, so that `ae2 label` needs no Gymnasium."""
    if name in __all__:
        return getattr(import_module("ae2_ros.imitation.reward"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
