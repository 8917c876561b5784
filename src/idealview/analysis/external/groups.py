"""The groups that a table's rows fall into, by their labels."""

import logging
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from idealview.analysis.rows import Row
from idealview.arrays import Bools, Ints
from idealview.errors import InputError
from idealview.io.tables import Table
from idealview.io.tables.cells import SPREADSHEET_ERROR, is_missing, is_number, to_number

log = logging.getLogger(__name__)

Label = str | float
Group = dict[str, Label]  # a label for each grouping column

_CODE = re.compile(r"0\d|.*%|\d{16}|\d+[eE]\d")  # looks like a number, but is a name
_TWO_PARTS = re.compile(r"[1-9]\d*[.,](\d*[1-9]\d*)")  # such as person 10 of group 1: 1.10


def labels(table: Table, name: str) -> list[Label]:
    """A grouping column: numbers if nothing is lost by that, and otherwise text, as `007` is."""
    cells = table.text(name)
    distinct = [cell for cell in dict.fromkeys(cells) if cell]
    filled = [cell for cell in distinct if not is_missing(cell) or cell.casefold() == "none"]
    if filled and _are_quantities(filled):
        values = table.numbers(name)
        kind = float if (values % 1 > 0).any() else int
        return ["" if np.isnan(value) else kind(value) for value in values]
    spellings: dict[Label, str] = {}
    for cell in distinct:
        if SPREADSHEET_ERROR.match(cell):
            table.refuse(cells.index(cell), f"'{cell}' in column '{name}' is no label. Correct it.")
        if (first := spellings.setdefault(_gist(cell), cell)) != cell:
            table.refuse(
                cells.index(cell),
                f"'{cell}' in column '{name}' may or may not be the same group as '{first}'. "
                "Spell them alike, or give them clearly different names.",
            )
    return list(cells)


def _are_quantities(cells: list[str]) -> bool:
    """A last zero is padding in 1.50 beside 1.25, but part of a name in 1.10 beside 1.9."""
    if not all(is_number(cell) and not _CODE.match(cell) for cell in cells):
        return False
    seconds = [match[1] for cell in cells if (match := _TWO_PARTS.fullmatch(cell))]
    return len(set(map(len, seconds))) < 2 or not any(part.endswith("0") for part in seconds)


def _gist(label: str) -> Label:
    """What is left of a label without slips of typing. The letters a and A stay apart."""
    if is_number(label) and "e" not in label.lower() and not _TWO_PARTS.fullmatch(label):
        return to_number(label)
    words = unicodedata.normalize("NFKC", label).casefold().rstrip(".").split()
    return " ".join(words) if len(label) > 1 else label


def groups(table: Table, by: Sequence[str], usable: Bools) -> list[tuple[Group, Ints]]:
    """Each group's labels and rows, in the order of the labels.

    Rows that lack a label and hold nothing usable, such as instruction screens, form no group.
    """
    if not usable.any():
        raise InputError(f"{table.path}: no row has a value in each of the columns named.")
    columns = [labels(table, name) for name in by]
    for name, column in zip(by, columns, strict=True):
        _check_filled(table, name, column, usable)
        _tell_of_spellings(table, name, column)
    members: dict[tuple[Label, ...], list[int]] = {}
    for row, *key in zip(range(len(table)), *columns, strict=True):
        members.setdefault(tuple(key), []).append(row)
    return [
        (dict(zip(by, key, strict=True)), np.array(members[key]))
        for key in sorted(members, key=lambda key: [(label == "", label) for label in key])
        if "" not in key or usable[members[key]].any()
    ]


def _check_filled(table: Table, name: str, column: list[Label], usable: Bools) -> None:
    """Labels typed only where they change would pool everyone's other rows."""
    is_blank = np.array([label == "" for label in column])
    if is_blank.all():
        log.warning(f"Column '{name}' is empty, so it keeps no rows apart.")
    elif (is_blank & usable).any():
        table.refuse(
            int(np.argmax(is_blank & usable)),
            f"column '{name}' is empty, as in {(is_blank & usable).sum()} rows in all. Fill in "
            "each row's label. Give rows that are a group of their own a word such as other.",
        )


def _tell_of_spellings(table: Table, name: str, column: list[Label]) -> None:
    """Only the user knows whether 1.1 and 1.10 are one group, so say which was assumed."""
    firsts: dict[float, tuple[str, Label]] = {}
    for cell, label in dict(zip(table.text(name), column, strict=True)).items():
        if is_number(cell):
            first, first_label = firsts.setdefault(to_number(cell), (cell, label))
            if first != cell:
                taken = "one group" if label == first_label else "two groups"
                log.warning(f"'{first}' and '{cell}' in column '{name}' are taken as {taken}.")
                return


def title(group: Group) -> str:
    """A group's labels, for a message or a plot."""
    return ", ".join(f"{name} = {label}" for name, label in group.items())


def grouping(by: str | Sequence[str]) -> list[str]:
    return [by] if isinstance(by, str) else list(dict.fromkeys(by))


def result_row(group: Group, results: Row) -> Row:
    """A group's labels, then its results. A label gives way to a result of the same name."""
    return {
        f"by_{name}" if name in results else name: None if label == "" else label
        for name, label in group.items()
    } | results
