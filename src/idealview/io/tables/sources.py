"""A table as a command is given it: a DataFrame, a file, several files or a folder."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from idealview.files import StrPath
from idealview.io.tables.frames import FrameTable
from idealview.io.tables.joined import read_tables, table_files
from idealview.io.tables.reading import Table

Source: TypeAlias = StrPath | pd.DataFrame
Sources: TypeAlias = Source | Iterable[StrPath]


def input_files(sources: Sources) -> list[Path]:
    """With each folder's tables in its place. A DataFrame has none."""
    if isinstance(sources, pd.DataFrame):
        return []
    return table_files([sources] if isinstance(sources, str | PathLike) else sources)


def load_table(sources: Sources, files: list[Path], columns: list[str], sheet: str | None) -> Table:
    if isinstance(sources, pd.DataFrame):
        return FrameTable.of(sources)
    return read_tables(files, columns, sheet)
