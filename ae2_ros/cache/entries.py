"""Name, fill and check the cache's entries."""

import hashlib
import json
import logging
import os
import shutil
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ae2_ros.atomic import naming_full_disk
from ae2_ros.cache.space import CHECKSUMS, Space, cache_folder, entry_lock

_ADVICE = "Make room, or set AE2_CACHE to a folder on another disk."

logger = logging.getLogger(__name__)
_space = cache(Space)


def digest(*parts: object) -> str:
    """A short hash of arrays and of anything that JSON can hold."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(f"{part.dtype}{part.shape}".encode() + part.tobytes())
        else:
            hashed.update(json.dumps(part, sort_keys=True).encode() + b"\n")
    return hashed.hexdigest()[:32]


def cached(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The folder for `key`, which `fill` writes if no run has yet, or if it was damaged since.

    Only a whole entry gets its name, so a kill leaves nothing that would be read. Of several
    processes that want one entry, one fills it and the others wait.
    """
    entry = cache_folder() / kind / key
    with naming_full_disk(entry, _ADVICE):
        space = _space(cache_folder())
        entry.parent.mkdir(parents=True, exist_ok=True)
        with entry_lock(entry):
            if _is_intact(entry):
                os.utime(entry)  # its last use
                return entry
            if (entry / CHECKSUMS).exists():
                logger.info("The cache entry %s is damaged; making it again.", entry)
            partial = entry.with_suffix(".partial")
            for old in (entry, partial):
                shutil.rmtree(old) if old.is_dir() else old.unlink(missing_ok=True)
            space.make_room()
            partial.mkdir()
            try:
                fill(partial)
                (partial / CHECKSUMS).write_text(json.dumps(_checksums(partial)))
                partial.rename(entry)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
            space.note(entry)
            space.make_room()
    return entry


def _is_intact(entry: Path) -> bool:
    try:
        return json.loads((entry / CHECKSUMS).read_bytes()) == _checksums(entry)
    except (OSError, ValueError):
        return False


def _checksums(entry: Path) -> dict[str, int]:
    sums = dict.fromkeys((path.name for path in entry.iterdir() if path.name != CHECKSUMS), 0)
    for name in sums:
        with (entry / name).open("rb") as file:
            while block := file.read(1 << 20):
                sums[name] = zlib.crc32(block, sums[name])
    return sums


def write_blocks(path: Path, blocks: Iterable[NDArray], dtype: DTypeLike) -> None:
    """Write the concatenation of `blocks` as a .npy file, holding one block at a time."""
    header: dict = {"descr": np.dtype(dtype).str, "fortran_order": False}
    rows = 0
    with path.open("wb") as file:
        for block in blocks:
            rows += len(block)
            # NumPy pads the header so that the first axis can grow in place.
            file.seek(0)
            np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, *block.shape[1:])})
            file.seek(0, os.SEEK_END)
            file.write(block.astype(dtype, copy=False).tobytes())
