"""Several files, or a folder of them, as one table."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from idealview import limits
from idealview.arrays import Floats
from idealview.errors import InputError, located
from idealview.files import StrPath, is_system_file
from idealview.io.tables.reading import Table, read_table
from idealview.io.tables.rows import check_size
from idealview.io.tables.sheets import SUFFIXES

log = logging.getLogger(__name__)

FILE_COLUMN = "file"


@dataclass(frozen=True)
class JoinedTable(Table):
    """Each file keeps its own order of columns and its own way of writing numbers."""

    tables: tuple[Table, ...] = ()

    @property
    def parts(self) -> tuple[Table, ...]:
        return self.tables

    def __contains__(self, name: str) -> bool:
        return any(name in table for table in self.tables)

    def text(self, name: str) -> list[str]:
        return [cell for table in self.tables for cell in table.text(name)]

    def numbers(self, name: str, *, outcomes: bool = False) -> Floats:
        return np.concatenate([table.numbers(name, outcomes=outcomes) for table in self.tables])

    def refuse(self, index: int, problem: str) -> NoReturn:
        for table in self.tables:
            if index < len(table):
                table.refuse(index, problem)
            index -= len(table)
        raise IndexError(index)


def table_files(paths: Iterable[StrPath]) -> list[Path]:
    """The files themselves, and the tables in each folder. A warning names what else is there."""
    files = []
    for path in map(Path, paths):
        if not path.is_dir():
            files.append(path)
            continue
        entries = sorted(filter(_is_users, path.iterdir()))
        tables = [each for each in entries if each.suffix.lower() in SUFFIXES and each.is_file()]
        if not tables:
            raise InputError(f"{path}: this folder holds no {', '.join(SUFFIXES)} file. Name one.")
        if others := [each.name for each in entries if each not in tables]:
            log.warning(f"{path}: not read, since they are not tables: {', '.join(others)}.")
        files += tables
    if not files:
        raise InputError("There is no table to read. Name a file or a folder.")
    return files


def read_tables(files: Sequence[Path], expect: Sequence[str], sheet: str | None = None) -> Table:
    """The files end to end, with each one's name in a column `file`, unless it has its own."""
    tables, rows, cells = [], 0, 0
    for path, name in zip(files, _names(files), strict=True):
        table = read_table(path, expect, sheet=sheet)
        tables.append(replace(table, constants={FILE_COLUMN: name}))
        rows, cells = rows + len(table), cells + len(table) * len(table.columns)
        with located(f"{path} and the files before it"):
            check_size(rows, cells, limits.TABLE_ROWS)
    if len(tables) == 1:
        return tables[0]
    shared = tuple(name for name in tables[0].columns if all(name in each for each in tables))
    place = Path(f"{files[0]} and {len(files) - 1} more")
    joined = [row for table in tables for row in table.rows]
    return JoinedTable(place, shared, joined, None, tables=tuple(tables))


def _is_users(path: Path) -> bool:
    """Hidden files and the lock of an open workbook are not."""
    return not (path.name.startswith((".", "~$")) or is_system_file(path))


def _names(files: Sequence[Path]) -> list[str]:
    """Without the suffix, and with the folders that tell files of one name apart."""
    if len({path.stem for path in files}) == len(files):
        return [path.stem for path in files]
    stems = [path.parent.resolve() / path.stem for path in files]
    for index, stem in enumerate(stems):
        if (first := stems.index(stem)) < index:
            raise InputError(
                f"{files[first]} and {files[index]} may hold the same trials. Name only one of "
                "them, or rename one."
            )
    for folder in stems[0].parents:
        if all(folder in stem.parents for stem in stems):
            return [stem.relative_to(folder).as_posix() for stem in stems]
    return [stem.as_posix() for stem in stems]  # on different drives
