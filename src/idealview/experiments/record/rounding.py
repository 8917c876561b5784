"""Getting back the digits of a session's levels, where a spreadsheet has rounded them.

Each level follows from the answers before it, so the schedule can tell it again.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from statistics import median

from idealview.errors import InputError
from idealview.experiments.record.rows import TrialRow
from idealview.experiments.schedule import Schedule

_UNTOUCHED_DIGITS = 11  # levels are written to 12, and spreadsheets keep 10 or fewer, or else all
_ENOUGH_DIGITS = 5  # for no result to move by 0.01%


def with_exact_levels(
    rows: list[TrialRow], new_schedule: Callable[[], Schedule], listed: Sequence[float]
) -> list[TrialRow]:
    """The rows with their levels as shown. Those `listed` in the study are short by nature."""
    digits = [len(_decimal(row.level).as_tuple().digits) for row in rows]
    if not rows or max(digits) >= _UNTOUCHED_DIGITS:
        return rows
    if replayed := _replayed(rows, new_schedule()):
        return replayed
    if median(digits) >= _ENOUGH_DIGITS or all(row.level in listed for row in rows):
        return rows
    raise InputError(
        f"the levels have been rounded to {max(digits)} digits or fewer, and other edits keep them "
        "from being worked out again. Restore the file."
    )


def is_rounded(written: float, exact: float) -> bool:
    """Whether a number is another, as far as its digits go."""
    last_place = 10.0 ** min(int(_decimal(written).as_tuple().exponent), 0)
    return abs(exact - written) <= 0.501 * last_place


def _replayed(rows: list[TrialRow], schedule: Schedule) -> list[TrialRow]:
    """Empty unless every trial is the one that the schedule asks for, as far as its digits go."""
    exact = []
    for row in rows:
        slot = schedule.ask()
        if slot is None or (slot.condition, slot.repeat_of) != (row.condition, row.repeat_of):
            return []
        if not is_rounded(row.level, slot.level):
            return []
        # A trial that was voided by hand has no flag, and counted at the time.
        schedule.tell(slot, correct=bool(row.correct), valid=not row.flag)
        exact.append(replace(row, level=slot.level))
    return exact


def _decimal(level: float) -> Decimal:
    return Decimal(repr(level)).normalize()
