"""answers.log: each trial as it was answered, with checksums of what it showed.

People open trials.csv, and an editor may save an older one over it. This copy gives that back.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from idealview.errors import InputError
from idealview.experiments.record.header import Header
from idealview.experiments.record.integrity import corruption_reported
from idealview.experiments.record.rounding import is_rounded
from idealview.experiments.record.rows import TrialRow, csv_line, own_columns, rows_of, stored_text
from idealview.io.tables import parse_table

_WHAT_WAS_SHOWN = (
    "condition",
    "level",
    "object",
    "view",
    "azimuth_deg",
    "elevation_deg",
    "roll_deg",
    "shift_down",
    "shift_right",
    "repeat_of",
    "answer",
    "first_object",
    "first_view",
    "session_trial",
)


@dataclass(frozen=True)
class Entry:
    """A checksum is empty where there is nothing to check, or nothing sound was found."""

    row: TrialRow
    frame_crc: str = ""
    vertices_crc: str = ""

    def line(self, header: Header) -> bytes:
        cells = (getattr(self.row, name) for name in own_columns(header))
        return csv_line([*cells, self.frame_crc, self.vertices_crc])


def journal_bytes(header: Header, entries: Sequence[Entry]) -> bytes:
    return csv_line(_columns(header)) + b"".join(entry.line(header) for entry in entries)


def read_journal(path: Path, header: Header) -> list[Entry]:
    """Empty for a session of format 1 that has not been resumed since."""
    text = stored_text(path).rpartition("\n")[0] if path.exists() else ""  # less any torn line
    if not text:
        return []
    try:
        with corruption_reported(path):
            table = parse_table(path, text, _columns(header))
            checksums = zip(table.text("frame_crc"), table.text("vertices_crc"), strict=True)
            rows = rows_of(table, header)
    except InputError as error:
        raise InputError(
            f"{path}: this file is damaged. Restore it, or else delete it, and trials.csv is taken "
            "on trust."
        ) from error
    return [Entry(row, *pair) for row, pair in zip(rows, checksums, strict=True)]


def reconciled(listed: list[TrialRow], answered: list[TrialRow]) -> list[TrialRow]:
    """The rows `listed` in trials.csv, with the rows and the digits that an editor has dropped."""
    shared = min(len(listed), len(answered))
    return [*map(_as_shown, listed, answered), *listed[shared:], *answered[shared:]]


def _columns(header: Header) -> list[str]:
    return [*own_columns(header), "frame_crc", "vertices_crc"]


def _as_shown(listed: TrialRow, answered: TrialRow) -> TrialRow:
    if listed == answered:
        return listed
    shown = {name: getattr(answered, name) for name in _WHAT_WAS_SHOWN}
    for name, exact in shown.items():
        written = getattr(listed, name)
        is_lost = written is None or exact is None or (name == "level" and not written)
        if written != exact and (is_lost or not is_rounded(written, exact)):
            raise InputError(
                f"trial {listed.trial} has a bad {name}: it is not what was shown, so the cell was "
                "changed or the table is another session's. Restore the file."
            )
    return replace(listed, **shown)
