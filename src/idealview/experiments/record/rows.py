"""The rows of trials.csv. docs/session-format.md describes each column."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from idealview import limits
from idealview.config.study import Study
from idealview.errors import InputError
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
    valid: bool  # last, and one character long: a row that has it was written whole


COLUMNS = [field.name for field in fields(TrialRow)]
# The others only repeat the session's header.
OWN_COLUMNS = [name for name in COLUMNS if name not in ("views", "noise_sd", "mode")]
_ROW = TypeAdapter(TrialRow)


def csv_line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    cells = [int(cell) if isinstance(cell, bool) else as_text(cell) for cell in cells]
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode()


def table_bytes(rows: Sequence[TrialRow]) -> bytes:
    """The whole file, as idealview writes it."""
    return b"".join(map(csv_line, [COLUMNS, *(vars(row).values() for row in rows)]))


def stored_text(path: Path) -> str:
    return existing_file(path, limits.TABLE_BYTES).read_text("utf-8-sig", errors="replace")


def read_rows(path: Path, study: Study, mode: str) -> list[TrialRow]:
    """The trials of a file, which a spreadsheet may have sorted, added to and saved its own way."""
    return rows_of(parse_table(path, _without_torn_row(stored_text(path)), COLUMNS), study, mode)


def rows_of(table: Table, study: Study, mode: str) -> list[TrialRow]:
    """Columns that repeat the session's header are taken from that, so they survive any editor."""
    path, columns = table.path, {name: _column(table, name) for name in OWN_COLUMNS}
    if sorted(columns["trial"], key=lambda trial: trial or 0) != list(range(len(table))):
        raise InputError(
            f"{path}: trials are missing or doubled. Restore the file; to leave a trial out of "
            "the analysis, list it in exclusions.csv."
        )
    conditions, rows = dict(enumerate(study.conditions)), []
    for values in zip(*columns.values(), strict=True):
        cells = dict(zip(columns, values, strict=True))
        if (condition := conditions.get(cells["condition"])) is None:
            raise bad_cell(path, cells["trial"], "condition", cells["condition"])
        cells |= {"views": condition.views, "noise_sd": condition.noise_sd, "mode": mode}
        rows.append(_row(path, cells, study))
    return sorted(rows, key=lambda row: row.trial)


def bad_cell(path: Path, trial: float, column: str, value: float | None) -> InputError:
    found = "the cell is empty" if value is None else f"this session cannot have had {value:.12g}"
    return InputError(f"{path}: trial {trial:g} has a bad {column}: {found}. Restore the file.")


def _without_torn_row(text: str) -> str:
    """A last row that a crash left half written is no trial. A power cut can leave zeros too."""
    text = text.rstrip("\0")
    whole, _, last = text.rpartition("\n")
    is_ours = text.startswith(csv_line(COLUMNS).decode())
    return whole if is_ours and not any(next(csv.reader([last]))[len(COLUMNS) - 1 :]) else text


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
    raise bad_cell(path, cells["trial"], bad, cells[bad])


def _impossible_cell(row: TrialRow, study: Study) -> str:
    answered, blank = row.response is not None, study.task.kind == "detect" and not row.answer
    possible = {
        "object": blank if row.object is None else 0 <= row.object < study.objects.total,
        "repeat_of": row.repeat_of is None or 0 <= row.repeat_of < row.trial,
        "answer": 0 <= row.answer < study.choices,
        "response": 0 <= (row.response or 0) < study.choices and (answered or not row.valid),
        "correct": not answered or row.correct == (row.response == row.answer),
        "dropped_frames": 0 <= (row.dropped_frames or 0) < 2**31,
    }
    return next((column for column, is_possible in possible.items() if not is_possible), "")
