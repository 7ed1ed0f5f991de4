"""The model folder on disk."""

from ae2_ros.task.folder.folder import (
    BOUNDARIES,
    MANIFEST,
    check_replaceable,
    read_model,
    update_model,
    write_model,
)

__all__ = [
    "BOUNDARIES",
    "MANIFEST",
    "check_replaceable",
    "read_model",
    "update_model",
    "write_model",
]
