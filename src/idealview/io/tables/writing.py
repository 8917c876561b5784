"""Writing tables that are safe to open in a spreadsheet."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from idealview.files import StrPath
from idealview.io.tables.cells import FORMULA_STARTS, is_number

if TYPE_CHECKING:
    import pandas as pd

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_table(frame: "pd.DataFrame", path: StrPath) -> None:
    """Write CSV, or TSV or xlsx if the name says so. No label can run as a formula.

    This replaces the file: call it on a path from `files.staged`.
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        _write_workbook(frame, path)
        return
    safe = frame.rename(columns=as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(as_text)
    safe.to_csv(path, sep="\t" if suffix == ".tsv" else ",", index=False, lineterminator="\n")


def write_tables(frames: Mapping[str, "pd.DataFrame"], folder: Path) -> None:
    """Write each as NAME.csv."""
    for name, frame in frames.items():
        write_table(frame, folder / f"{name}.csv")


def as_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    text = value.replace("\r", "\n")  # unlike \r, \n is always quoted, and cannot start a row
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) and not is_number(text) else text


def _write_workbook(frame: "pd.DataFrame", path: StrPath) -> None:
    import openpyxl

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    filled = frame.astype(object).where(frame.notna(), None)
    for row, values in enumerate([frame.columns, *filled.itertuples(index=False)], start=1):
        for column, value in enumerate(values, start=1):
            if isinstance(value, str):
                sheet.cell(row, column, _NOT_IN_XML.sub(" ", value)).data_type = "s"
            else:
                sheet.cell(row, column, value)
    book.save(path)
