"""Change some rows of a CSV file, and leave the rest of it as its owner wrote it."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ae2_ros.recordings.labels.table import find_header, read_table

_BOM = "\ufeff"


@dataclass(eq=False)
class Record:
    """One row, which may span several lines."""

    text: str  # as it stands in the file, with its line break
    cells: list[str]
    values: dict[str, str]  # the cells that `read_table` gives, by column; none if it skips the row
    origin: str = ""


class Sheet:
    """A file that `read_table` accepts, or one that does not exist yet."""

    def __init__(self, path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> None:
        self._known = (*columns, *optional)
        exists = path.exists()
        read = (
            {row.origin: row.cells for row in read_table(path, columns, optional)} if exists else {}
        )
        text = path.read_bytes().decode() if exists else f"{','.join(columns)}\n"
        lines = io.StringIO(text.removeprefix(_BOM), newline="").readlines()
        skipped, self._delimiter, self._header = find_header(path, lines, columns)
        self._break = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
        if not lines[-1].endswith(("\r", "\n")):
            lines[-1] += self._break
        self._top = _BOM * text.startswith(_BOM) + "".join(lines[:skipped])
        self._records = []
        reader = csv.reader(lines[skipped:], delimiter=self._delimiter, skipinitialspace=True)
        first = skipped
        for cells in reader:
            origin, stop = f"{path}, line {first + 1}", skipped + reader.line_num
            values = dict(zip(self._known, read.get(origin, ()), strict=False))
            self._records.append(Record("".join(lines[first:stop]), cells, values, origin))
            first = stop

    @property
    def rows(self) -> list[Record]:
        """The rows that count, in the file's order."""
        return [record for record in self._records if record.values]

    def change(self, row: Record, values: Mapping[str, str]) -> None:
        """Set some cells of a row. A column is added when it gets its first value."""
        changed = {column: value for column, value in values.items() if value != row.values[column]}
        if not changed:
            return
        for column, value in changed.items():
            if column not in self._header:
                self._add_column(column)
            row.cells += [""] * (len(self._header) - len(row.cells))
            row.cells[self._header.index(column)] = row.values[column] = value
        line = io.StringIO()
        csv.writer(line, delimiter=self._delimiter).writerow(row.cells)
        row.text = line.getvalue().removesuffix("\r\n") + self._break

    def add(self, values: Mapping[str, str], after: Record | None = None) -> Record:
        """Add a row below another, or at the end."""
        row = Record("", [], dict.fromkeys(self._known, ""))
        self._records.insert(self._records.index(after) + 1 if after else len(self._records), row)
        self.change(row, values)
        return row

    def copy(self, row: Record) -> Record:
        """Repeat a row below itself."""
        twin = Record(row.text, row.cells.copy(), row.values.copy(), row.origin)
        self._records.insert(self._records.index(row) + 1, twin)
        return twin

    def remove(self, row: Record) -> None:
        """Delete a row."""
        self._records.remove(row)

    def arrange(self, rows: Sequence[Record]) -> None:
        """Put `rows` in this order, in the places that they have between them."""
        places = sorted(map(self._records.index, rows))
        for place, row in zip(places, rows, strict=True):
            self._records[place] = row

    def content(self) -> bytes:
        """The file as it should now be."""
        return (self._top + "".join(record.text for record in self._records)).encode()

    def _add_column(self, column: str) -> None:
        self._header.append(column)
        self._top = self._extended(self._top, column)
        for row in self.rows:
            if len(row.cells) == len(self._header) - 1:
                row.cells.append("")
                row.text = self._extended(row.text, "")

    def _extended(self, text: str, cell: str) -> str:
        body = text.rstrip("\r\n")
        return f"{body}{self._delimiter}{cell}{text[len(body) :]}"
