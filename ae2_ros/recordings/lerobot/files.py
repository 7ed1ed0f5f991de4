"""Find and read a data set's files, whose names and columns converters often get wrong."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error

_PLURALS = {"video": "videos", "videos": "video"}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name `path` if what is read from it is missing or malformed."""
    try:
        yield
    except FileNotFoundError as error:
        raise Ae2Error(f"{path} is missing from the data set.") from error
    except KeyError as error:
        raise Ae2Error(f"{path} lacks the entry {error}.") from error
    except (OSError, ValueError, TypeError, AttributeError, ArithmeticError, IndexError) as error:
        raise Ae2Error(f"{path} cannot be read: {_cause(path, error)}.") from error


def first_existing(root: Path, names: Sequence[str]) -> Path:
    """The first of `names` that is there, under `video` or `videos`; else the very first."""
    for name in names:
        top, slash, rest = name.partition("/")
        for spelt in (name, _PLURALS.get(top, top) + slash + rest):
            if (root / spelt).is_file():
                return root / spelt
    return root / names[0]


def read_rows(path: Path, columns: Sequence[str], episode: int | None = None) -> pa.Table:
    """Read those of `columns` that the file has, for one episode or for all."""
    with reading(path):
        present = pq.read_schema(path).names
        is_shared = episode is not None and "episode_index" in present
        table = pq.read_table(
            path,
            columns=[name for name in dict.fromkeys(columns) if name in present],
            filters=[("episode_index", "==", episode)] if is_shared else None,
            partitioning=None,
        )
    return table


def numbers(table: pa.Table, name: str) -> NDArray[np.float64]:
    """A column of numbers, which some writers wrap in lists of one. A null becomes NaN."""
    column = table[name]
    if pa.types.is_nested(column.type):
        column = pc.list_element(column, 0)
    return np.asarray(column.to_numpy(), np.float64)


def _cause(path: Path, error: Exception) -> str:
    if isinstance(error, pa.ArrowException) and path.is_file():
        if path.stat().st_size < 1024 and b"git-lfs" in path.read_bytes():
            return "it is a Git LFS pointer; run git lfs pull"
        if "magic bytes" in str(error) or "file size is" in str(error):
            return "it is cut short, or its writer never closed it"
    if isinstance(error, TypeError | AttributeError):
        return "an entry is empty, or of the wrong type"
    return str(error).partition("\n")[0].rstrip(".")
