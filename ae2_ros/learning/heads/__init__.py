"""Heads, by the name that `TrainConfig.head` gives."""

from collections.abc import Callable

from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.heads.base import Head
from ae2_ros.learning.heads.paper import PaperHead
from ae2_ros.learning.heads.pooled import PooledHead
from ae2_ros.learning.trunk import Trunk

HEADS: dict[str, Callable[[TrainConfig, Trunk], Head]] = {
    "pooled": PooledHead,
    "paper": PaperHead,
}
