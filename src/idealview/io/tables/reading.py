"""Tables with named columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NoReturn

import numpy as np

from idealview import limits
from idealview.arrays import Bools, Floats
from idealview.errors import InputError
from idealview.files import StrPath
from idealview.io.tables import cells
from idealview.io.tables.cells import folded, is_missing, is_number
from idealview.io.tables.rows import Row
from idealview.io.tables.sheets import Sheet, read_sheet, split_text, top

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


@dataclass(frozen=True)
class Table:
    """A user's table. Cells stay text until a column is asked for, in any letter case."""

    path: Path
    columns: tuple[str, ...]
    rows: list[Row]
    delimiter: str | None
    skipped: tuple[int, ...] = ()  # the numbers of rows that repeat the header or sum up the rest
    constants: Mapping[str, str] = field(default_factory=dict)  # added columns, each of one text

    @property
    def parts(self) -> tuple["Table", ...]:
        """One for each file that it was read from."""
        return (self,)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return folded(name) in map(folded, self.columns)

    def text(self, name: str) -> list[str]:
        """A column as typed, without padding: `007` stays `007`."""
        if name not in self and folded(name) in self.constants:
            return [self.constants[folded(name)]] * len(self)
        index = self._index(name)
        return [row.cells[index] if index < len(row.cells) else "" for row in self.rows]

    def numbers(self, name: str, *, outcomes: bool = False) -> Floats:
        """A column of finite numbers, with NaN for an empty cell or one such as `NA`.

        With `outcomes`, words such as `True`, `yes` and `wrong` count as 1 or 0.
        """
        column = self.text(name)
        distinct = dict.fromkeys(column)
        marks = cells.decimal_marks(distinct)
        values = {}
        for cell in distinct:
            try:
                values[cell] = self._value(cell, marks, outcomes)
            except InputError as error:
                self.refuse(column.index(cell), f"'{cell}' in column '{name}' {error}")
        return np.array([values[cell] for cell in column], dtype=float)

    def require(self, valid: Bools, name: str, problem: str) -> None:
        """Refuse the first row that is not valid, quoting its cell in the named column."""
        if not valid.all():
            index = int(np.argmin(valid))
            self.refuse(index, f"'{self.text(name)[index]}' in column '{name}' {problem}")

    def row_number(self, index: int) -> int:
        """As the user sees it."""
        return self.rows[index].number

    def is_numeric(self, name: str) -> bool:
        """Whether a column is stored as numbers, so that its text need not be looked at."""
        return False

    def refuse(self, index: int, problem: str) -> NoReturn:
        raise InputError(f"{self.path}, row {self.row_number(index)}: {problem}")

    def _index(self, name: str) -> int:
        # An exact match goes first, since a table may well have both N and n.
        matches = [i for i, column in enumerate(self.columns) if column == name] or [
            i for i, column in enumerate(self.columns) if folded(column) == folded(name)
        ]
        if len(matches) > 1:
            raise InputError(f"{self.path}: {len(matches)} columns are named '{name}'. Rename one.")
        if not matches:
            known = ", ".join(filter(None, self.columns))
            raise InputError(f"{self.path}: there is no column '{name}'. The columns are: {known}.")
        return matches[0]

    def _value(self, cell: str, column_marks: set[str], outcomes: bool) -> float:
        if is_missing(cell):
            return np.nan
        if outcomes and cell.casefold() in cells.OUTCOMES:
            return cells.OUTCOMES[cell.casefold()]
        if not is_number(cell) or not np.isfinite(value := cells.to_number(cell)):
            kind = "a number, or a word such as yes or no" if outcomes else "a plain number"
            raise InputError(f"is not {kind}. Correct the cell, or empty it.")
        if value and not 1 / limits.MAGNITUDE <= abs(value) <= limits.MAGNITUDE:
            raise InputError(
                f"is not between {1 / limits.MAGNITUDE:g} and {limits.MAGNITUDE:g} in size. "
                "Correct the cell, or use other units."
            )
        if cells.may_group_thousands(cell) and not self._is_decimal(cell[-4], column_marks):
            raise InputError(
                f"could mean {value:g} or {value * 1000:g}. Save the table without thousands "
                "separators, or with another number of decimals."
            )
        return value

    def _is_decimal(self, mark: str, column_marks: set[str]) -> bool:
        """Whether the mark in a cell like 1,234 is decimal: by its column, table or delimiter."""
        if mark == "." and self.delimiter is None:  # a workbook's numbers have no local form
            return True
        usual = "," if self.delimiter == ";" else "."
        return (column_marks or self._decimal_marks or {usual}) == {mark}

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return cells.decimal_marks({cell for row in self.rows for cell in row.cells})


def read_table(path: StrPath, expect: Iterable[str] = (), *, sheet: str | None = None) -> Table:
    """Read a table with a header row, which may lie below a title.

    The names of the columns that the caller will `expect` help to find the header and the sheet.
    """
    path, wanted = Path(path), set(map(folded, expect))
    score = partial(_score, wanted)
    content = read_sheet(path, wanted, score, limits.TABLE_BYTES, limits.TABLE_ROWS, sheet)
    if not (table := _under_header(path, content, wanted)).rows:
        raise InputError(f"{path}: there are no rows below the header.")
    return table


def parse_table(path: Path, text: str, expect: Iterable[str]) -> Table:
    """As `read_table`, from the file's text. The table may have no rows yet."""
    wanted = set(map(folded, expect))
    content = split_text(path, text, partial(_score, wanted), limits.TABLE_ROWS)
    return _under_header(path, content, wanted)


def _as_header(wanted: set[str], row: Row) -> tuple[int, int]:
    names = [folded(cell) for cell in row.cells if not (is_missing(cell) or is_number(cell))]
    return len(wanted.intersection(names)), len(names)


def _score(wanted: set[str], rows: list[Row]) -> tuple[int, ...]:
    """Under the right delimiter, the header has several cells and the rows have as many."""
    header = max(rows, key=partial(_as_header, wanted), default=Row(0, []))
    width = len(header.cells)
    return _as_header(wanted, header)[0], sum(1 < len(row.cells) == width for row in rows)


def _under_header(path: Path, content: Sheet, wanted: set[str]) -> Table:
    if not content.rows:
        raise InputError(f"{path}: this file is empty.")
    header = max(top(content.rows), key=partial(_as_header, wanted))
    below = [row for row in content.rows if row.number > header.number]
    # Files that were joined end to end repeat their header.
    skipped = {row.number for row in below if row.cells == header.cells} | _summary_rows(below)
    rows = [row for row in below if row.number not in skipped]
    table = Table(path, tuple(header.cells), rows, content.delimiter, tuple(sorted(skipped)))
    check_rows(table)
    return table


def _summary_rows(rows: list[Row]) -> set[int]:
    """The last rows, where they begin with a word such as Total that begins no other row."""
    starts = [next(filter(None, row.cells)).casefold().rstrip(":") for row in rows]
    numbers = set()
    for row, start in zip(reversed(rows), reversed(starts), strict=True):
        if start not in _SUMMARIES or starts.count(start) > 1:
            break
        numbers.add(row.number)
    return numbers


def check_rows(table: Table) -> None:
    """Refuse a row whose cells may have slipped into other columns, or swallowed other rows."""
    if table.delimiter is None:
        return
    width = len(table.columns)
    for index, row in enumerate(table.rows):
        further_lines = "".join(row.cells).split("\n")[1:]
        if any(line.count(table.delimiter) >= width - 1 for line in further_lines):
            table.refuse(index, "a quote opens here and takes in the next row. Close or remove it.")
        if any(row.cells[width:]) or (table.delimiter == " " and len(row.cells) < width):
            table.refuse(
                index,
                f"there are {len(row.cells)} cells under a header of {width}. "
                "Give each column one cell, and quote any cell that holds the delimiter.",
            )
