"""The trials that an experimenter leaves out, listed apart so that the record stays as it was."""

from pathlib import Path

import numpy as np

from idealview.errors import InputError
from idealview.io.tables import Table, read_table
from idealview.io.tables.cells import folded


def exclusion_files(folder: Path) -> list[Path]:
    """Any table whose name starts as it should, but for editors' backups."""
    named = (path for path in folder.iterdir() if path.name.lower().startswith("exclusion"))
    return sorted(
        path for path in named if path.is_file() and not path.name.endswith(("~", ".bak"))
    )


def read_exclusions(folder: Path, trials: int) -> dict[int, str]:
    """The reason for each excluded trial of a session that has so many. The first one holds."""
    if not (paths := exclusion_files(folder)):
        return {}
    if len(paths) > 1:
        raise InputError(f"{paths[0]} and {paths[1].name} both list exclusions. Keep one file.")
    table = read_table(paths[0], ["trial", "reason"])
    known = [folded(name) for name in ("", "trial", "last_trial", "reason")]
    if name := next((name for name in table.columns if folded(name) not in known), None):
        raise InputError(
            f"{table.path}: the column '{name}' would be ignored. Use only trial, last_trial and "
            "reason."
        )
    firsts = _trial_numbers(table, "trial", trials)
    table.require(~np.isnan(firsts), "trial", "is empty. Give the trial's number.")
    lasts = firsts
    if "last_trial" in table:
        lasts = _trial_numbers(table, "last_trial", trials)
        table.require(~(lasts < firsts), "last_trial", "comes before its trial. Swap the two.")
    reasons = [" ".join(cell.split()) for cell in table.text("reason")]
    table.require(np.array(reasons) != "", "reason", "is empty. Say why, for the methods.")
    excluded: dict[int, str] = {}
    for first, last, reason in zip(firsts, np.fmax(firsts, lasts), reasons, strict=True):
        for trial in range(int(first), int(last) + 1):
            excluded.setdefault(trial, reason)
    return excluded


def _trial_numbers(table: Table, column: str, trials: int) -> np.ndarray:
    numbers = table.numbers(column)
    problem = f"is no trial of this session. Use the trial column of trials.csv, 0 to {trials - 1}."
    table.require(np.isnan(numbers) | np.isin(numbers, np.arange(trials)), column, problem)
    return numbers
