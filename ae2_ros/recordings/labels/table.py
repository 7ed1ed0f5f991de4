"""Read a CSV file as people type it and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import MAX_LABEL_ROWS
from ae2_ros.recordings.names import name_key, tidy

_SECONDS = re.compile(r"(\d{1,9}(\.\d*)?|\.\d+)(e[-+]?\d{1,2})? ?s?")
_CLOCK = re.compile(r"(?:(\d{1,2}):(?=[0-5]?\d:))?(\d{1,3}):([0-5]\d(?:\.\d*)?)")


class Row(NamedTuple):
    """The cells of the columns that were asked for."""

    cells: tuple[str, ...]
    origin: str  # the file and line, for messages


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """Yield the rows below the line that names `columns`, in any order and letter case.

    The `optional` columns' cells follow theirs, and are empty where the file has none.
    """
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise Ae2Error(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise Ae2Error(f"{path} cannot be read: {error.strerror}.") from error
    if len(lines) > MAX_LABEL_ROWS:
        raise Ae2Error(f"{path} has more than {MAX_LABEL_ROWS} lines.")
    try:
        yield from _rows(path, lines, columns, optional)
    except csv.Error as error:
        raise Ae2Error(f"{path} cannot be read as CSV: {error}.") from error


def read_seconds(typed: str, origin: str) -> float:
    """Read a time as people type it; `origin` says where it was typed."""
    text = name_key(typed).replace(",", ".")
    if _SECONDS.fullmatch(text):
        return float(text.rstrip(" s"))
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return 3600 * hours + 60 * minutes + seconds
    raise Ae2Error(f"{origin}: {typed!r} is not a time; write it like 67.5, 1:07.5 or 0:01:07.")


def _rows(
    path: Path, lines: Sequence[str], columns: Sequence[str], optional: Sequence[str]
) -> Iterator[Row]:
    skipped, delimiter, header = find_header(path, lines, columns)
    body = [f"{line}\n" for line in (*lines[skipped:], "")]
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
    read = 0
    for raw in reader:
        origin, read = f"{path}, line {skipped + read + 1}", reader.line_num
        if raw and read == len(body):  # it ran into the empty line that was added
            raise Ae2Error(f"{origin}: a quote is never closed.")
        cells = [tidy(cell) for cell in raw] + [""] * (len(header) - len(raw))
        if any(cells[len(header) :]):
            raise Ae2Error(
                f"{origin}: the row has more cells than the header; write decimals with a point, "
                f"and put quotes around a name that holds {delimiter!r}."
            )
        wanted = tuple(cells[header.index(column)] for column in columns)
        if not any(wanted) or tuple(map(_heading, wanted)) == tuple(columns):
            continue
        if not all(wanted):
            raise Ae2Error(f"{origin}: the '{columns[wanted.index('')]}' cell is empty.")
        extra = (cells[header.index(column)] if column in header else "" for column in optional)
        yield Row((*wanted, *extra), origin)


def find_header(
    path: Path, lines: Sequence[str], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Give the header's line number, the delimiter, and the headings."""
    for number, line in enumerate(lines, start=1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [_heading(cell) for cell in cells]
            if set(columns) <= set(header):
                if any(header.count(column) > 1 for column in columns):
                    raise Ae2Error(f"{path}, line {number}: the header names a column twice.")
                return number, delimiter, header
    raise Ae2Error(f"{path} has no header line with the columns {', '.join(columns)}.")


def _heading(cell: str) -> str:
    """Make "Start (s)" equal to "start"."""
    return re.sub(r" ?[(\[](s|secs?|seconds)[)\]]$", "", name_key(cell))
