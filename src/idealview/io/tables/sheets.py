"""A file as rows of text cells, before anything is known about its columns."""

import csv
import io
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from idealview.errors import InputError, located, suggest
from idealview.files import existing_file, read_text
from idealview.io.tables.cells import cleaned
from idealview.io.tables.rows import Row, check_size

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", *_WORKBOOKS, ".mat")
_DELIMITERS = ("\t", ";", ",", "|", " ")
_TOP_ROWS = 100  # the header is among these
_TOP_CHARACTERS = 100_000


@dataclass(frozen=True)
class Sheet:
    """The rows that hold anything. Only text has a delimiter."""

    rows: list[Row]
    delimiter: str | None


Score = Callable[[list[Row]], tuple[int, ...]]


def read_sheet(
    path: Path,
    wanted: Set[str],
    score: Score,
    max_bytes: int,
    max_rows: int,
    sheet: str | None = None,
) -> Sheet:
    """Read text, MATLAB's `wanted` variables, or the sheet whose top rows score highest."""
    suffix = path.suffix.lower()
    if suffix in (".numbers", ".psydat"):
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as CSV or xlsx.")
    existing_file(path, max_bytes)
    if suffix in _WORKBOOKS:
        from idealview.io.tables.workbooks import read_workbook

        with located(path):
            return Sheet(_best_sheet(read_workbook(path, max_bytes, max_rows), score, sheet), None)
    if sheet is not None:
        raise InputError(f"{path}: only a workbook has sheets. Leave out --sheet.")
    if suffix == ".mat":
        from idealview.io.tables.matlab import read_matlab

        with located(path):
            return Sheet(read_matlab(path, wanted, max_rows), None)
    return split_text(path, read_text(path, max_bytes), score, max_rows)


def split_text(path: Path, text: str, score: Score, max_rows: int) -> Sheet:
    """Split the text of a file by the delimiter under which its top rows score highest."""
    if "\0" in text:
        raise InputError(f"{path}: this is not UTF-8 text. Save it again as CSV, in UTF-8.")

    def top_score(delimiter: str) -> tuple[int, ...]:
        return score(list(islice(_split(path, text[:_TOP_CHARACTERS], delimiter), _TOP_ROWS)))

    delimiter, lines = max(_DELIMITERS, key=top_score), text.count("\n")
    with located(path):
        check_size(lines, lines + text.count(delimiter), max_rows)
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
            if any(cells) and not cells[0].startswith("```"):  # copied with a page's code fence
                yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {number}: {error}. Look for an unclosed quote.") from None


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
