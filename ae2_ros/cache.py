"""Arrays kept on disk between runs, under a name made from all that they depend on."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import DTypeLike, NDArray


def cache_folder() -> Path:
    """$AE2_CACHE, or ae2_ros in the user's cache. It may be deleted between runs."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("AE2_CACHE") or user_cache / "ae2_ros")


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
    """The folder for `key`, which `fill` writes if no run has yet.

    Only a whole entry gets its name, so a kill leaves nothing that would be read. Of several
    processes that want one entry, one fills it and the others wait.
    """
    entry = cache_folder() / kind / key
    if entry.is_dir():
        return entry
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if not entry.is_dir():
            partial = entry.with_suffix(".partial")
            partial.mkdir(exist_ok=True)
            try:
                fill(partial)
                partial.rename(entry)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return entry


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
