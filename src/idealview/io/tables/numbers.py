"""Files of bare numbers, such as a wire's vertices."""

from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

import numpy as np

from idealview import limits
from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.files import StrPath
from idealview.io.tables.cells import SPREADSHEET_ERROR, folded, is_number
from idealview.io.tables.reading import Table, check_rows
from idealview.io.tables.rows import Row
from idealview.io.tables.sheets import read_sheet, top


def read_numbers(path: StrPath, columns: Sequence[str] = ("x", "y", "z")) -> Floats:
    """Read finite numbers as (rows, columns), from a file with or without a header row.

    A header that names the columns may have them in any order, and among others.
    """
    path = Path(path)
    wanted = {folded(name) for name in columns}

    def names_columns(row: Row) -> bool:
        return wanted <= {folded(_without_unit(cell)) for cell in row.cells}

    def score(rows: list[Row]) -> tuple[int, ...]:
        full = sum(sum(map(is_number, row.cells)) == len(columns) for row in rows)
        named = any(map(names_columns, rows))
        return named + (full > 0), full, sum(any(map(is_number, row.cells)) for row in rows)

    sheet = read_sheet(path, wanted, score, limits.SETTINGS_BYTES, limits.NUMBER_ROWS)
    rows = [row for row in sheet.rows if not _is_comment(row) or names_columns(row)]
    if header := next(filter(names_columns, top(rows)), None):
        names = tuple(map(_without_unit, header.cells))
        if sheet.delimiter == " " and header.cells[0] == "#":  # as NumPy writes a header
            names = names[1:]
        table = Table(path, names, rows[rows.index(header) + 1 :], sheet.delimiter)
        check_rows(table)
    else:
        table = _unnamed(path, rows, tuple(columns), sheet.delimiter)
    if not table.rows:
        raise InputError(f"{path}: there are no numbers. Give rows of {', '.join(columns)}.")
    numbers = np.column_stack([table.numbers(name) for name in columns])
    for name, column in zip(columns, numbers.T, strict=True):
        table.require(~np.isnan(column), name, "is not a number. Fill in the cell.")
    return numbers


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#") and not SPREADSHEET_ERROR.match(row.cells[0])


def _without_unit(name: str) -> str:
    """`x` from a heading such as `X (deg)` or `# x`."""
    return name.lstrip("# ").split("(")[0].split("[")[0].strip()


def _stands_for_number(cell: str) -> bool:
    return (
        is_number(cell) or cell.startswith("#") or cell.lower().lstrip("+-") in ("nan", "inf", "na")
    )


def _unnamed(path: Path, rows: list[Row], columns: tuple[str, ...], delimiter: str | None) -> Table:
    """Take the columns in order, from the first row that holds a number."""
    rows = list(dropwhile(lambda row: not any(map(_stands_for_number, row.cells)), rows))
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    table = Table(path, columns, [Row(n, cells[margin:]) for n, cells in rows], delimiter)
    for index, row in enumerate(table.rows):
        if len(row.cells) < len(columns) or any(row.cells[len(columns) :]):
            table.refuse(
                index,
                f"there are {sum(map(bool, row.cells))} values where {len(columns)} belong. Give "
                f"{', '.join(columns)} in each row, or a header row that names those columns.",
            )
    return table
