"""A table's column of stimulus levels."""

import logging
import re

import numpy as np

from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.io.tables import Table
from idealview.io.tables.cells import is_missing, may_group_thousands, number_texts, to_number

log = logging.getLogger(__name__)


def read_levels(table: Table, name: str, *, percent: bool, allow_letters: bool) -> Floats:
    """Numbers, which may all have the same letters around them, as in `c01` or `50 ms`."""
    if table.is_numeric(name):
        return table.numbers(name) / (100 if percent else 1)
    cells = table.text(name)
    texts = number_texts(cell for cell in cells if not is_missing(cell)) or {}
    if all(cell == text for cell, text in texts.items()) or _are_ambiguous(list(texts.values())):
        levels = table.numbers(name)
    else:
        values = {cell: to_number(text) for cell, text in texts.items()}
        example, value = next(iter(values.items()))
        if not allow_letters:
            raise InputError(
                f"{table.path}: '{example}' in column '{name}' may be only a name, and efficiency "
                f"needs the level itself. Give plain numbers or, if it means {value:g}, pass "
                "--percent or --same-units."
            )
        log.warning(f"The levels in column '{name}' are read as numbers: '{example}' is {value:g}.")
        levels = np.array([values.get(cell, np.nan) for cell in cells])
    if percent:  # a cell with its own % sign is a proportion already
        return np.where([cell.endswith("%") for cell in cells], levels, levels / 100)
    return levels


def _are_ambiguous(texts: list[str]) -> bool:
    """As 1,200 is, and 05 beside 1 or 005, where the digits may follow an unwritten point."""
    padded = {len(text) for text in texts if re.match(r"0\d", text)}
    if padded and max(padded) > min(map(len, texts)):
        return True
    return any("," in text and may_group_thousands(text) for text in texts)
