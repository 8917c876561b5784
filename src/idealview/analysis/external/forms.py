"""Other labs' tables: the forms in which they hold trials."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import NoReturn

import numpy as np

from idealview.analysis.external.groups import Label
from idealview.arrays import Bools, Floats
from idealview.errors import InputError
from idealview.io.tables import Table
from idealview.io.tables.cells import is_missing, is_number, to_number

_ONE_KEY = re.compile(r"\[\s*['\"]([^'\"]*)['\"]\s*\]")  # PsychoPy's ['left']
_PERCENT = re.compile(r"%|percent|pct", re.IGNORECASE)
_MOST_TRIALS = 1e9  # in one row
_TELLING_TRIALS = 5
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
    """The names of the columns that say how often the answer was right. A total may be a number."""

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
        names = [name for name in astuple(self) if name is not None]
        return [name for name in names if name != self.total or not is_number(name)]

    def read(self, table: Table) -> tuple[Floats, Floats]:
        """Each row's count correct and total, with NaN where a cell is empty."""
        if self.response is not None:
            return self._compare(table), np.ones(len(table))
        if self.total is not None:
            total = _totals(table, self.total)
            return self._correct_of(total, table), total
        assert self.correct is not None
        if self.wrong is not None:
            correct = _counts(table, self.correct)
            return correct, correct + _counts(table, self.wrong)
        correct = table.numbers(self.correct, outcomes=True)
        table.require(
            np.isin(correct, (0, 1)) | np.isnan(correct),
            self.correct,
            "is neither 0 nor 1. For counts, give --total, as a column or a number.",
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
        due, given = Counter(answers), Counter(responses)
        if not due.keys() & given.keys() - {""}:
            self._refuse_codes(table, f"no value in column '{self.response}' occurs in column")
        # An answer that is never given, beside a response that is never due, is a slip of coding.
        missed = [due[answer] for answer in due.keys() - given.keys() - {None}]
        for response, count in Counter(responses[[each is not None for each in answers]]).items():
            is_frequent = any(min(count, trials) >= _TELLING_TRIALS for trials in missed)
            if is_frequent and response != "" and response not in due:
                self._refuse_codes(table, f"the response '{response}' never occurs in column")
        return np.where([answer is None for answer in answers], np.nan, answers == responses)

    def _refuse_codes(self, table: Table, problem: str) -> NoReturn:
        raise InputError(
            f"{table.path}: {problem} '{self.answer}'. Give responses and answers the same codes, "
            "or name a column of outcomes with --correct."
        )

    def _correct_of(self, total: Floats, table: Table) -> Floats:
        if self.proportion is not None:
            proportion = table.numbers(self.proportion)
            if _holds_bare_percentages(table, self.proportion) and (proportion > 1).any():
                proportion = proportion / 100
            problem = "is not from 0 to 1. For percentages, put % in the column's name."
            table.require(~((proportion < 0) | (proportion > 1)), self.proportion, problem)
            return np.round(proportion * total)
        name = self.correct if self.correct is not None else self.wrong
        assert name is not None
        counts = _counts(table, name)
        problem = f"is more than the number of trials that --total {self.total} gives."
        table.require(~(counts > total), name, problem)
        return counts if self.correct is not None else total - counts


def _holds_bare_percentages(table: Table, name: str) -> bool:
    """Whether a column's name says percent. Cells with their own % sign are read as shares."""
    signed = any(cell.endswith("%") for cell in table.text(name))
    return bool(_PERCENT.search(name)) and not signed


def _totals(table: Table, total: str) -> Floats:
    """A column, or one number for every row."""
    if total in table or not is_number(total):
        return _counts(table, total)
    if not (1 <= (count := to_number(total)) <= _MOST_TRIALS and count.is_integer()):
        raise InputError(f"--total takes a column or a whole number of trials, not {total}.")
    return np.full(len(table), count)


def _counts(table: Table, name: str) -> Floats:
    counts = table.numbers(name, outcomes=True)
    table.require(
        ~((counts < 0) | (counts > _MOST_TRIALS) | (np.abs(counts - counts.round()) > 1e-6)),
        name,
        "is not a count of trials. For proportions correct, use --proportion with --total.",
    )
    return counts.round()


@lru_cache(maxsize=1024)
def choice(cell: str) -> Label:
    """A response or an answer, in a form that is equal for `Left` and `left`, or 1 and 1.0."""
    cell = key[1] if (key := _ONE_KEY.fullmatch(cell)) else cell
    if is_number(cell):
        return to_number(cell)
    return "" if is_missing(cell) and cell not in ("-", ".") else cell.casefold()


def dropped_notes(table: Table, usable: Bools, columns: Sequence[str]) -> list[str]:
    """Sentences on the rows that were left out, if any were."""
    notes, ends = [], np.cumsum([len(part) for part in table.parts])
    for part, kept in zip(table.parts, np.split(usable, ends[:-1]), strict=True):
        empty = [part.row_number(row) for row in np.flatnonzero(~kept).tolist()]
        reasons = {
            f"for an empty cell in {' or '.join(columns)}": empty,
            "for repeating the header or summing up the table": part.skipped,
        }
        place = f" of {part.path}" if len(ends) > 1 else ""
        notes += [
            f"Dropped {len(numbers)} of {len(part) + len(part.skipped)} rows{place} {reason}: "
            f"{'rows' if len(numbers) > 1 else 'row'} {', '.join(map(str, numbers[:8]))}"
            + (" and more." if len(numbers) > 8 else ".")
            for reason, numbers in reasons.items()
            if numbers
        ]
    return notes
