"""Write a file so that a failure leaves the old one in place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ae2_ros.errors import Ae2Error


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path beside `target`, with its suffix, that becomes `target` on success."""
    if target.is_dir():
        raise Ae2Error(f"{target} is a folder; name a file to write.")
    if target.exists() and not target.is_file():  # /dev/stdout, a pipe
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.stem}.{os.getpid()}.partial{target.suffix}")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
