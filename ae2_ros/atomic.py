"""Write a file so that a failure leaves the old one in place."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ae2_ros.errors import Ae2Error

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path beside `target`, with its suffix, that becomes `target` on success.

    It replaces whatever is there. For a path that a user names, see `output_files.writing`.
    """
    if target.is_dir():
        raise Ae2Error(f"{target} is a folder; name a file to write.")
    with naming_full_disk(target):
        if target.exists() and not target.is_file():  # /dev/stdout, a pipe
            yield target
            return
        place = target.resolve()
        partial = place.with_name(f".{place.stem}.{os.getpid()}.partial{place.suffix}")
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            partial.touch()
        except OSError as error:
            raise Ae2Error(f"{target} cannot be written: {error.strerror}.") from error
        try:
            yield partial
            with partial.open("rb") as file:  # or a power cut could leave an empty file
                os.fsync(file.fileno())
            partial.replace(place)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def naming_full_disk(path: Path, advice: str = "") -> Iterator[None]:
    """Name `path` when there is no room to write it: the system's error names no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        cause = os.strerror(error.errno)
        raise Ae2Error(f"{path} cannot be written: {cause}. {advice}".rstrip()) from error
