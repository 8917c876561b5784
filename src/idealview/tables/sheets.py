"""A file as rows of text cells, before anything is known about its columns."""

import csv
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from idealview import limits
from idealview.errors import InputError, located, suggest
from idealview.files import existing_file, read_text
from idealview.tables.cells import cleaned

_DELIMITERS = ("\t", ";", ",", "|", " ")
_TOP_ROWS = 100  # the header is among these
_TOP_CHARACTERS = 100_000


class Row(NamedTuple):
    number: int  # as an editor or a spreadsheet shows it
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """The rows that hold anything. A workbook's sheet has no delimiter."""

    rows: list[Row]
    delimiter: str | None


Score = Callable[[list[Row]], tuple[int, ...]]


def read_sheet(
    path: Path, score: Score, max_bytes: int, max_rows: int, sheet: str | None = None
) -> Sheet:
    """Read a text file, or that sheet of a workbook whose top rows score highest."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".mat", ".psydat"):
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as CSV or xlsx.")
    if suffix in (".xlsx", ".xlsm"):
        existing_file(path, max_bytes)
        with located(path):
            return Sheet(_best_sheet(_workbook(path, max_bytes, max_rows), score, sheet), None)
    if sheet is not None:
        raise InputError(f"{path}: only an xlsx workbook has sheets. Leave out --sheet.")
    return split_text(path, read_text(path, max_bytes), score, max_rows)


def split_text(path: Path, text: str, score: Score, max_rows: int) -> Sheet:
    """Split the text of a file by the delimiter under which its top rows score highest."""
    if "\0" in text:
        raise InputError(f"{path}: this is not UTF-8 text. Save it again as CSV, in UTF-8.")

    def top_score(delimiter: str) -> tuple[int, ...]:
        return score(list(islice(_split(path, text[:_TOP_CHARACTERS], delimiter), _TOP_ROWS)))

    delimiter, lines = max(_DELIMITERS, key=top_score), text.count("\n")
    with located(path):
        _check_size(lines, lines + text.count(delimiter), max_rows)
    return Sheet(list(_split(path, text, delimiter)), delimiter)


def top(rows: list[Row]) -> list[Row]:
    """The rows among which to look for a header."""
    return rows[:_TOP_ROWS]


def _split(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text)
    source = (line.strip().replace("\t", " ") for line in lines) if delimiter == " " else lines
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for raw in reader:
            cells = [cleaned(cell) for cell in raw]
            if any(cells):
                yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {number}: {error}. Look for an unclosed quote.") from None


def _check_size(rows: int, cells: int, max_rows: int) -> None:
    limits.check(rows, max_rows, "rows", "Split the file, or delete those that are not needed.")
    limits.check(cells, limits.TABLE_CELLS, "cells", "Delete the columns that are not needed.")


def _workbook(path: Path, max_bytes: int, max_rows: int) -> dict[str, list[Row]]:
    import openpyxl

    sheets: dict[str, list[Row]] = {}
    row_count = cell_count = 0  # empty ones too, which take no room in the file
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            unpacked = sum(part.file_size for part in ZipFile(file).infolist())
            limits.check(unpacked, max_bytes, "bytes unpacked", "Save the sheet as CSV.")
            warnings.simplefilter("ignore", UserWarning)  # about styles, which we don't read
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs store wrong ones, which would hide rows
                rows = sheets[sheet.title] = []
                for number, values in enumerate(sheet.values, start=1):
                    row_count, cell_count = row_count + 1, cell_count + len(values)
                    _check_size(row_count, cell_count, max_rows)
                    cells = ["" if value is None else cleaned(str(value)) for value in values]
                    if any(cells):
                        rows.append(Row(number, cells))
    except (InputError, PermissionError, MemoryError):
        raise
    except Exception:  # openpyxl fails with whatever a broken file sets off
        raise InputError("this is not an xlsx workbook. Save it again as one.") from None
    return sheets


def _best_sheet(sheets: dict[str, list[Row]], score: Score, name: str | None) -> list[Row]:
    if name is not None:
        if name not in sheets:
            raise InputError(f"there is no sheet '{name}'. {suggest(name, sheets)}")
        return sheets[name]
    scores = {title: score(top(rows)) for title, rows in sheets.items() if rows}
    if not scores:
        return []
    best = max(scores, key=scores.__getitem__)
    rivals = [title for title in scores if scores[title][0] == scores[best][0] > 0]
    if len(rivals) > 1:
        raise InputError(
            f"the sheets {', '.join(rivals)} could each be the table. "
            "Name one with --sheet, or save it as a file of its own."
        )
    return sheets[best]
