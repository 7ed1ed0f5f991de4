"""Read a CSV file as people type it and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import MAX_LABEL_ROWS
from ae2_ros.recordings.names import name_key, tidy


class Row(NamedTuple):
    """The cells of the columns that were asked for."""

    cells: tuple[str, ...]
    origin: str  # the file and line, for messages


def read_table(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """Yield the rows below the line that names `columns`, in any order and letter case."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise Ae2Error(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise Ae2Error(f"{path} cannot be read: {error.strerror}.") from error
    if len(lines) > MAX_LABEL_ROWS:
        raise Ae2Error(f"{path} has more than {MAX_LABEL_ROWS} lines.")
    try:
        yield from _rows(path, lines, columns)
    except csv.Error as error:
        raise Ae2Error(f"{path} cannot be read as CSV: {error}.") from error


def _rows(path: Path, lines: Sequence[str], columns: Sequence[str]) -> Iterator[Row]:
    skipped, delimiter, header = _find_header(path, lines, columns)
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
        yield Row(wanted, origin)


def _find_header(
    path: Path, lines: Sequence[str], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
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
