"""The variables of a MATLAB file, as the columns of a table."""

import warnings
from collections import Counter
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatlabOpaque

from idealview.errors import InputError
from idealview.io.tables.cells import folded
from idealview.io.tables.rows import Row, cell_text, check_size

_REMEDY = "In MATLAB, save vectors or a struct with save(..., '-v7'), or a table with writetable."
_WIDEST_MATRIX = 100  # a wider one is a picture or the like, and no table


def read_matlab(path: Path, wanted: Set[str], max_rows: int) -> list[Row]:
    """A header, then the variables that are as long as the `wanted` ones. Single values repeat."""
    columns = dict(_columns("", _variables(path)))
    uses = Counter(name.rpartition(".")[2] for name in columns)
    for name in list(columns):  # a field needs its struct's name only to tell it from another
        if uses[field := name.rpartition(".")[2]] == 1 and folded(name) not in wanted:
            columns[field] = columns.pop(name)
    lengths = {name: len(column) for name, column in columns.items() if len(column) > 1}
    needed = {name: length for name, length in lengths.items() if folded(name) in wanted}
    if not lengths:
        raise InputError(f"there are no vectors of numbers here. {_REMEDY}")
    if len(set(needed.values())) > 1:
        counts = ", ".join(f"{name} has {length}" for name, length in needed.items())
        raise InputError(f"the variables differ in length: {counts}. Give each one value a trial.")
    length = max((needed or lengths).values())
    kept = {name: column for name, column in columns.items() if len(column) in (1, length)}
    check_size(length, length * len(kept), max_rows)
    texts = [list(map(_text, column)) * (length // len(column)) for column in kept.values()]
    rows = [Row(number, list(cells)) for number, cells in enumerate(zip(*texts, strict=True), 1)]
    return [Row(0, list(kept)), *(row for row in rows if any(row.cells))]


def _variables(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of objects, such as strings, which are no columns
            return loadmat(file, simplify_cells=True)
    except (PermissionError, MemoryError):
        raise
    except Exception:  # version 7.3, or whatever a broken file sets off
        raise InputError(f"this is not a MATLAB file of version 7 or earlier. {_REMEDY}") from None


def _columns(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each vector, field of a struct and column of a matrix, under its name."""
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        value = {field: _as_cells([each.get(field) for each in value]) for field in value[0]}
    if isinstance(value, dict):
        for field in (field for field in value if not field.startswith("__")):
            yield from _columns(f"{name}.{field}" if name else field, value[field])
    elif isinstance(value, str | int | float | np.number):
        yield name, [value]
    elif isinstance(value, np.ndarray) and not isinstance(value, MatlabOpaque) and value.size:
        if value.ndim == 1:
            yield name, value
        elif value.ndim == 2 and value.shape[1] <= _WIDEST_MATRIX:
            is_headed = all(isinstance(cell, str) for cell in value[0])
            for number, column in enumerate(value.T, start=1):
                yield (column[0], column[1:]) if is_headed else (f"{name}_{number}", column)


def _as_cells(values: list[Any]) -> np.ndarray:
    return np.fromiter(values, dtype=object, count=len(values))


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray | list | dict):
        return f"({len(value)} values)" if len(value) else ""
    return "" if (text := cell_text(value)) == "nan" else text
