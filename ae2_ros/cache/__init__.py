"""Arrays kept on disk between runs, under a name made from all that they depend on."""

from ae2_ros.cache.entries import cached, digest, write_blocks
from ae2_ros.cache.space import cache_folder

__all__ = ["cache_folder", "cached", "digest", "write_blocks"]
