"""Other labs' tables: the forms in which they hold trials, and the groups that they fall into."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from idealview.arrays import Bools, Floats, Ints
from idealview.errors import InputError
from idealview.tables import Table
from idealview.tables.cells import is_missing, is_number, to_number

Label = str | float
Group = dict[str, Label]  # a label for each grouping column

_ONE_KEY = re.compile(r"\[\s*['\"]([^'\"]*)['\"]\s*\]")  # PsychoPy's ['left']
_CODE = re.compile(r"0\d|.*%|\d{16}|\d+[eE]\d")  # looks like a number, but is a name
_PERCENT = re.compile(r"%|percent|pct", re.IGNORECASE)
_FORMS = (
    {"correct"},
    {"correct", "total"},
    {"correct", "wrong"},
    {"wrong", "total"},
    {"proportion", "total"},
    {"response", "answer"},
)


@dataclass(frozen=True)
class Outcomes:
    """The names of the columns that say how often the answer was right."""

    correct: str | None = None
    total: str | None = None
    wrong: str | None = None
    proportion: str | None = None
    response: str | None = None
    answer: str | None = None

    def __post_init__(self) -> None:
        roles = {role for role, name in vars(self).items() if name is not None}
        if roles not in _FORMS and roles - {"answer"} not in _FORMS:
            raise InputError(
                "Say where the outcomes are: --correct alone for single trials; two of --correct, "
                "--wrong and --total for counts; --proportion with --total; "
                "or --response with --answer."
            )

    @property
    def columns(self) -> list[str]:
        return [name for name in astuple(self) if name is not None]

    def read(self, table: Table) -> tuple[Floats, Floats]:
        """Each row's count correct and total, with NaN where a cell is empty."""
        if self.response is not None:
            return self._compare(table), np.ones(len(table))
        if self.total is not None:
            total = _counts(table, self.total)
            return self._correct_of(total, table), total
        assert self.correct is not None
        if self.wrong is not None:
            correct = _counts(table, self.correct)
            return correct, correct + _counts(table, self.wrong)
        correct = table.numbers(self.correct, outcomes=True)
        table.require(
            np.isin(correct, (0, 1)) | np.isnan(correct),
            self.correct,
            "is neither 0 nor 1. For counts, name the column of totals with --total.",
        )
        return correct, np.ones(len(table))

    def choices(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """Each row's right answer and its response, or None where the table does not say.

        No response is "". So is the answer `None`, as PsychoPy writes a no-go trial.
        """
        answers, responses = np.full((2, len(table)), None)
        if self.answer is not None:
            answers[:] = [
                None if choice(cell) == "" and cell.casefold() != "none" else choice(cell)
                for cell in table.text(self.answer)
            ]
        if self.response is not None:
            responses[:] = [choice(cell) for cell in table.text(self.response)]
        return answers, responses

    def _compare(self, table: Table) -> Floats:
        """1 where the response is the answer, and NaN where a row has no answer."""
        answers, responses = self.choices(table)
        if not set(answers) & set(responses) - {""}:
            raise InputError(
                f"{table.path}: no value in column '{self.response}' occurs in column "
                f"'{self.answer}'. Give both the same codes, or name a column of outcomes with "
                "--correct."
            )
        return np.where([answer is None for answer in answers], np.nan, answers == responses)

    def _correct_of(self, total: Floats, table: Table) -> Floats:
        if self.proportion is not None:
            share = table.numbers(self.proportion)
            if _holds_bare_percentages(table, self.proportion) and (share > 1).any():
                share = share / 100
            problem = "is not from 0 to 1. For percentages, put % in the column's name."
            table.require(~((share < 0) | (share > 1)), self.proportion, problem)
            return np.round(share * total)
        name = self.correct if self.correct is not None else self.wrong
        assert name is not None
        counts = _counts(table, name)
        problem = f"is more than the number of trials in column '{self.total}'."
        table.require(~(counts > total), name, problem)
        return counts if self.correct is not None else total - counts


def _holds_bare_percentages(table: Table, name: str) -> bool:
    """Whether a column's name says percent. Cells with their own % sign are read as shares."""
    signed = any(cell.endswith("%") for cell in table.text(name))
    return bool(_PERCENT.search(name)) and not signed


def _counts(table: Table, name: str) -> Floats:
    counts = table.numbers(name, outcomes=True)
    table.require(
        ~((counts < 0) | (counts > 1e9) | (np.abs(counts - counts.round()) > 1e-6)),
        name,
        "is not a count of trials. For proportions correct, use --proportion with --total.",
    )
    return counts.round()


def choice(cell: str) -> Label:
    """A response or an answer, in a form that is equal for `Left` and `left`, or 1 and 1.0."""
    cell = key[1] if (key := _ONE_KEY.fullmatch(cell)) else cell
    if is_number(cell):
        return to_number(cell)
    return "" if is_missing(cell) and cell not in ("-", ".") else cell.casefold()


def labels(table: Table, name: str) -> list[Label]:
    """A grouping column: numbers if nothing is lost by that, and otherwise text, as `007` is."""
    cells = table.text(name)
    distinct = [cell for cell in dict.fromkeys(cells) if cell]
    if all(is_number(cell) and not _CODE.match(cell) for cell in distinct):
        values = {cell: to_number(cell) for cell in distinct}
        whole = all(value.is_integer() for value in values.values())
        numbers = {cell: int(value) if whole else value for cell, value in values.items()}
        return [numbers.get(cell, "") for cell in cells]
    spellings: dict[Label, str] = {}
    for cell in distinct:
        if (first := spellings.setdefault(_gist(cell), cell)) != cell:
            table.refuse(
                cells.index(cell),
                f"'{cell}' in column '{name}' may or may not be the same group as '{first}'. "
                "Spell them alike, or give them clearly different names.",
            )
    return list(cells)


def _gist(label: str) -> Label:
    """What is left of a label without slips of typing. The letters a and A stay apart."""
    if is_number(label) and "e" not in label.lower():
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
    members: dict[tuple[Label, ...], list[int]] = {}
    for row, *key in zip(range(len(table)), *columns, strict=True):
        members.setdefault(tuple(key), []).append(row)
    return [
        (dict(zip(by, key, strict=True)), np.array(members[key]))
        for key in sorted(members, key=lambda key: [(label == "", label) for label in key])
        if "" not in key or usable[members[key]].any()
    ]


def title(group: Group) -> str:
    """A group's labels, for a message or a plot."""
    return ", ".join(f"{name} = {label}" for name, label in group.items())


def dropped_notes(table: Table, usable: Bools, columns: Sequence[str]) -> list[str]:
    """Sentences on the rows that were left out, if any were."""
    empty = [table.rows[row].number for row in np.flatnonzero(~usable)]
    reasons = {
        f"for an empty cell in {' or '.join(columns)}": empty,
        "for repeating the header or summing up the table": table.skipped,
    }
    return [
        f"Dropped {len(numbers)} of {len(table) + len(table.skipped)} rows {reason}: "
        f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:8]))}"
        + (" and more." if len(numbers) > 8 else ".")
        for reason, numbers in reasons.items()
        if numbers
    ]
