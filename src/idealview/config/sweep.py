"""The [sweep] table, and changing a study's tables by dotted key."""

import math
from itertools import product
from typing import Any

from idealview import limits
from idealview.config.settings import flattened, is_under, plain
from idealview.config.stimuli import refuse_decimal_comma
from idealview.errors import InputError, located

Tables = dict[str, Any]
LISTED = "cells"


def with_settings(tables: Tables, settings: Tables) -> Tables:
    """A copy with these values by dotted key. None takes a setting back to its default."""
    tables = plain(tables)
    for key, value in settings.items():
        # The keys inside [sweep] are themselves dotted.
        *names, leaf = key.split(".", 1 if key.startswith("sweep.") else -1)
        table = tables
        for name in names:
            table = table.setdefault(name, {})
            if not isinstance(table, dict):
                raise InputError(f"{key}: {name} is not a table. Set {name} itself.")
        if value is None:
            table.pop(leaf, None)
        else:
            table[leaf] = plain(value)
    return tables


def axes_of(sweep: object) -> dict[str, list[Any]]:
    """The swept values by dotted key, whether the key was quoted or written as nested tables."""
    if not isinstance(sweep, dict):
        raise InputError(
            "sweep: this should be a table. Write it as [sweep], or list cells as [[sweep.cells]]."
        )
    axes = flattened(sweep)
    for key, values in axes.items():
        if not (isinstance(values, list) and values):
            raise InputError(f"sweep.{key}: give a list of the values to try.")
        if key == LISTED and not all(isinstance(cell, dict) for cell in values):
            raise InputError("sweep.cells: each should be a table. Write it as [[sweep.cells]].")
        if key in ("noise.sd", "noise.sd_deg"):
            with located(f"sweep.{key}"):
                refuse_decimal_comma(values)
        if len(set(map(repr, values))) < len(values):
            raise InputError(f"sweep.{key}: a value is listed twice. List it once.")
    return axes


def cells_of(axes: dict[str, list[Any]]) -> list[Tables]:
    """The settings of each cell: every listed cell, crossed with every value of the other keys."""
    with located("sweep"):
        count = math.prod(map(len, axes.values()))
        limits.check(count, limits.SWEEP_CELLS, "cells", "Sweep fewer values.")
    cells = []
    for values in product(*axes.values()):
        crossed = dict(zip(axes, values, strict=True))
        listed = flattened(crossed.pop(LISTED, {}))
        if twice := listed.keys() & crossed.keys():
            raise InputError(f"sweep.{min(twice)}: sweep.cells sets this too. Keep one of the two.")
        cells.append(listed | crossed)
    for key in {key for cell in cells for key in cell}:
        if is_under(key, "design", "sweep", "cell"):
            raise InputError(f"sweep.{key}: this holds for the whole study, so it cannot be swept.")
    return cells
