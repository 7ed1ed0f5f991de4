"""Find and read a data set's files, whose names and columns converters often get wrong."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error

Value = TypeVar("Value")
_WRONG_VALUE = (ValueError, TypeError, AttributeError, ArithmeticError, IndexError)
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
    except (OSError, pa.ArrowException, *_WRONG_VALUE) as error:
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
        schema = pq.read_schema(path)
        is_shared = episode is not None and "episode_index" in schema.names
        is_plain = is_shared and not pa.types.is_nested(schema.field("episode_index").type)
        table = pq.read_table(
            path,
            columns=[name for name in dict.fromkeys(columns) if name in schema.names],
            filters=[("episode_index", "==", episode)] if is_plain else None,
            partitioning=None,
        )
        if is_shared and not is_plain:
            table = table.filter(numbers(table, "episode_index") == episode)
    return table


def entry(said: Mapping[str, Any], key: str, kind: Callable[[Any], Value]) -> Value:
    """Convert one entry of the metadata, naming it to `reading` if it is not of its kind."""
    try:
        return kind(said[key])
    except (TypeError, ValueError):
        raise ValueError(f"its {key} is {said[key]!r}") from None


def numbers_or(table: pa.Table, name: str, counted: NDArray) -> NDArray:
    """A column of numbers, or `counted` if it is absent or has gaps."""
    stored = numbers(table, name) if name in table.column_names else np.array([np.nan])
    return counted if np.isnan(stored).any() else stored


def numbers(table: pa.Table, name: str) -> NDArray[np.float64]:
    """A column of numbers, which some writers wrap in lists of one. A null becomes NaN."""
    column = table[name]
    if pa.types.is_nested(column.type):
        column = pc.list_element(column, 0)
    if not (pa.types.is_primitive(column.type) or pa.types.is_null(column.type)):
        raise ValueError(f"its column {name} holds {column.type}, not numbers")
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
