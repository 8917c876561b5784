"""The rows of trials.csv. docs/session-format.md describes each column."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from idealview import limits
from idealview.config.study import Study
from idealview.errors import InputError
from idealview.experiments.record.header import Header
from idealview.files import existing_file
from idealview.io.tables import Table, parse_table
from idealview.io.tables.writing import as_text


@dataclass(frozen=True)
class TrialRow:
    trial: int
    condition: int
    views: str
    noise_sd: float | None
    level: float
    object: int | None
    view: int | None
    azimuth_deg: float | None
    elevation_deg: float | None
    roll_deg: float | None
    shift_down: int
    shift_right: int
    repeat_of: int | None
    answer: int
    response: int | None
    correct: bool | None
    rt_s: float | None
    exposure_s: float | None
    dropped_frames: int | None
    clipped_share: float
    mode: str
    flag: str | None
    valid: bool  # written last, and one character long: a row that has it was written whole
    first_object: int | None = None  # these two where a learned view comes first
    first_view: int | None = None
    session_trial: int | None = None  # its place among the trials of all of a sweep's cells


COLUMNS = [field.name for field in fields(TrialRow) if field.default is MISSING]
_ROW = TypeAdapter(TrialRow)


def own_columns(header: Header) -> list[str]:
    """Those that do not just repeat the header."""
    names = [name for name in COLUMNS if name not in ("views", "noise_sd", "mode")]
    if header.study.task.has_first_view:
        names += ["first_object", "first_view"]
    return [*names, "session_trial"] if header.blocks else names


def design_cells(header: Header) -> dict[str, Any]:
    """What every trial of a sweep's cell has: its block, and the value of each factor."""
    cells = {} if header.block is None else {"block": header.block}
    return cells | {
        key: value if isinstance(value, int | float | None) else " ".join(str(value).split())
        for key, value in header.study.cell.items()
        if key not in COLUMNS
    }


def columns(header: Header) -> list[str]:
    """Of trials.csv. A sweep of format 1 goes on without the columns of its design."""
    added = [name for name in own_columns(header) if name not in COLUMNS]
    return [*COLUMNS[:-2], *added, *(design_cells(header) if header.blocks else ()), *COLUMNS[-2:]]


def row_lines(header: Header, rows: Iterable[TrialRow]) -> bytes:
    names, design = columns(header), design_cells(header)
    return b"".join(csv_line(map((design | vars(row)).get, names)) for row in rows)


def csv_line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    cells = [int(cell) if isinstance(cell, bool) else as_text(cell) for cell in cells]
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode()


def table_bytes(header: Header, rows: Sequence[TrialRow]) -> bytes:
    """The whole file, as idealview writes it."""
    return csv_line(columns(header)) + row_lines(header, rows)


def stored_text(path: Path) -> str:
    return existing_file(path, limits.TABLE_BYTES).read_text("utf-8-sig", errors="replace")


def read_rows(path: Path, header: Header) -> list[TrialRow]:
    """The trials of a file, which a spreadsheet may have sorted, added to and saved its own way."""
    text = _without_torn_row(stored_text(path), columns(header))
    return rows_of(parse_table(path, text, COLUMNS), header)


def rows_of(table: Table, header: Header) -> list[TrialRow]:
    """Columns that repeat the session's header are taken from that, so they survive any editor."""
    path, study = table.path, header.study
    values = {name: _column(table, name) for name in own_columns(header)}
    if sorted(values["trial"], key=lambda trial: trial or 0) != list(range(len(table))):
        raise InputError(
            f"{path}: trials are missing or doubled. Restore the file; to leave a trial out of "
            "the analysis, list it in exclusions.csv."
        )
    conditions, rows = dict(enumerate(study.conditions)), []
    for row in zip(*values.values(), strict=True):
        cells = dict(zip(values, row, strict=True))
        if (condition := conditions.get(cells["condition"])) is None:
            raise bad_cell(path, cells["trial"], "condition", cells["condition"])
        cells |= {"views": condition.views, "noise_sd": condition.noise_sd, "mode": header.mode}
        rows.append(_row(path, cells, study))
    return sorted(rows, key=lambda row: row.trial)


def bad_cell(path: Path, trial: float, column: str, value: float | None) -> InputError:
    found = "the cell is empty" if value is None else f"this session cannot have had {value:.12g}"
    return InputError(f"{path}: trial {trial:g} has a bad {column}: {found}. Restore the file.")


def _without_torn_row(text: str, names: list[str]) -> str:
    """A last row that a crash left half written is no trial. A power cut can leave zeros too."""
    text = text.rstrip("\0")
    whole, _, last = text.rpartition("\n")
    is_ours = text.startswith(csv_line(names).decode())
    return whole if is_ours and not any(next(csv.reader([last]))[len(names) - 1 :]) else text


def _column(table: Table, name: str) -> list[Any]:
    if name == "flag":
        return [cell or None for cell in table.text(name)]
    numbers = table.numbers(name, outcomes=name in ("correct", "valid")).tolist()
    return [None if math.isnan(number) else number for number in numbers]


def _row(path: Path, cells: dict[str, Any], study: Study) -> TrialRow:
    try:
        row = _ROW.validate_python(cells)
    except ValidationError as error:
        bad = str(error.errors()[0]["loc"][0])
    else:
        if not (bad := _impossible_cell(row, study)):
            return row
    raise bad_cell(path, cells["trial"], bad, cells.get(bad))


def _impossible_cell(row: TrialRow, study: Study) -> str:
    answered, blank = row.response is not None, study.task.has_blank_trials and not row.answer
    possible = {
        "object": blank if row.object is None else 0 <= row.object < study.objects.total,
        "first_object": not study.task.has_first_view
        or row.first_object in range(study.objects.total),
        "repeat_of": row.repeat_of is None or 0 <= row.repeat_of < row.trial,
        "answer": 0 <= row.answer < study.choices,
        "response": 0 <= (row.response or 0) < study.choices and (answered or not row.valid),
        "correct": not answered or row.correct == (row.response == row.answer),
        "dropped_frames": 0 <= (row.dropped_frames or 0) < 2**31,
    }
    return next((column for column, is_possible in possible.items() if not is_possible), "")
