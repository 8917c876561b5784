"""Rows of text cells, whatever kind of file they came from."""

from typing import NamedTuple

from idealview import limits
from idealview.io.tables.cells import cleaned


class Row(NamedTuple):
    number: int  # as an editor or a spreadsheet shows it
    cells: list[str]


def cell_text(value: object) -> str:
    """A stored value as a person would type it: 7, not 7.0."""
    return str(value).removesuffix(".0") if isinstance(value, float) else cleaned(str(value))


def check_size(rows: int, cells: int, max_rows: int) -> None:
    limits.check(rows, max_rows, "rows", "Split the file, or delete those that are not needed.")
    limits.check(cells, limits.TABLE_CELLS, "cells", "Delete the columns that are not needed.")
