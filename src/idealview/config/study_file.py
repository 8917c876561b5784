"""Reading a study file, which gives one study for each cell of its [sweep]."""

import math
from copy import deepcopy
from itertools import product
from pathlib import Path
from typing import Any

from idealview import limits
from idealview.config.picture_folders import pictures_in
from idealview.config.settings import flattened, read_toml, validated
from idealview.config.stimuli import refuse_decimal_comma
from idealview.config.study import Study
from idealview.errors import InputError, located
from idealview.files import StrPath


def read_studies(path: StrPath) -> list[Study]:
    """The studies in a file: one, unless it has a [sweep]."""
    values = {"name": Path(path).stem} | read_toml(path)
    with located(path):
        try:
            return _cells(values, Path(path).parent)
        except RecursionError:
            raise InputError("its tables are nested too deeply. Check the dots in keys.") from None


def _cells(values: dict[str, Any], home: Path) -> list[Study]:
    if "cell" in values:
        raise InputError("cell: unknown key. Did you mean 'sweep'?")
    axes = _axes(values.pop("sweep", {}))
    count = math.prod(map(len, axes.values()))
    with located("sweep"):
        limits.check(count, limits.SWEEP_CELLS, "cells", "Sweep fewer values.")
    cells = (dict(zip(axes, choice, strict=True)) for choice in product(*axes.values()))
    return [validated(Study, _with_folder_listed(_with_cell(values, cell), home)) for cell in cells]


def _axes(sweep: object) -> dict[str, list[Any]]:
    """The swept values by dotted key, whether the key was quoted or written as nested tables."""
    if not isinstance(sweep, dict):
        raise InputError("sweep: this should be a table. Write it as [sweep].")
    axes = flattened(sweep)
    for key, values in axes.items():
        if not (isinstance(values, list) and values):
            raise InputError(f"sweep.{key}: give a list of the values to try.")
        if key in ("noise.sd", "noise.sd_deg"):
            with located(f"sweep.{key}"):
                refuse_decimal_comma(values)
        if len(set(map(repr, values))) < len(values):
            raise InputError(f"sweep.{key}: a value is listed twice. List it once.")
    return axes


def _with_cell(values: dict[str, Any], cell: dict[str, Any]) -> dict[str, Any]:
    values = deepcopy(values)
    for key, value in cell.items():
        *tables, leaf = key.split(".")
        if tables[:1] == ["observers"]:
            values.setdefault("observers", deepcopy(Study.model_fields["observers"].default))
        table = values
        for name in tables:
            table = table.setdefault(name, {})
            if not isinstance(table, dict):
                raise InputError(f"sweep.{key}: {name} is not a table. Sweep {name} itself.")
        table[leaf] = value
    return values | {"cell": cell}


def _with_folder_listed(values: dict[str, Any], home: Path) -> dict[str, Any]:
    """Where objects must be told apart, a lone folder holds one picture for each of them."""
    match values:
        case {"task": {"kind": "detect" | "discriminate"}}:
            return values
        case {"objects": {"paths": [str(folder)]} as objects} if (home / folder).is_dir():
            names = [picture.name for picture in pictures_in(home / folder)]
            paths = [(Path(folder) / name).as_posix() for name in names]
            return values | {"objects": objects | {"paths": paths}}
    return values
