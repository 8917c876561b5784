"""Which noise each group of a table was in, so that it meets the model's threshold in that."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NoReturn

import numpy as np

from idealview.analysis.bands import BAND, BAND_COLUMNS, band_edges
from idealview.analysis.external.groups import Group, Label
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.status import Status
from idealview.arrays import Bools, Floats
from idealview.errors import InputError
from idealview.io.tables import Table
from idealview.io.tables.cells import folded, is_missing, is_number, number_texts, to_number

_MOST_SDS = 100  # as in a study
_CLEAR = 3  # standard errors
_BEYOND_PEOPLE = np.log(1.6)  # a rise in threshold that numbered people or days seldom show
_OPEN_SE = 0.1  # of the log of a threshold that is only known to lie past the levels tested


@dataclass(frozen=True)
class Noise:
    """The noise's SD as the user gave it: a column, one value, or neither."""

    column: str | None = None
    sd: float | None = None
    band_column: str | None = None

    @classmethod
    def of(cls, option: str | float | None, table: Table, level: str) -> "Noise":
        """By default it is the column that is named as in the model's table."""
        if option is None:
            is_given = "noise_sd" in table and folded(level) != "noise sd"
            if not is_given or all(map(is_missing, table.text("noise_sd"))):
                return cls()
            option = "noise_sd"
        if is_number(text := str(option)) and text not in table:
            return cls(sd=to_number(text))
        sds = table.numbers(text)
        if len(distinct := np.unique(sds[~np.isnan(sds)])) == 1:
            return cls(sd=float(distinct[0]))
        return cls(column=text)

    @property
    def is_known(self) -> bool:
        return self.column is not None or self.sd is not None

    def grouping(self, by: list[str]) -> list[str]:
        """Each noise is fitted apart, whether or not the user asked for that."""
        columns = filter(None, [self.column, self.band_column])
        return [*by, *(name for name in columns if folded(name) not in map(folded, by))]

    def condition(self, group: Group) -> Group:
        """The group's labels, with its noise under the name that a model's table uses."""
        labels = {folded(name): label for name, label in group.items()}
        if self.band_column:
            group = group | {BAND: labels[folded(self.band_column)]}
        sd = self.sd if self.column is None else labels[folded(self.column)]
        return group if sd is None or sd == labels.get("noise sd") else group | {"noise_sd": sd}


def band_column(table: Table) -> str | None:
    """The column that gives each row's band of noise as a study does, such as `[2, 4]`."""
    named = (name for name in BAND_COLUMNS if name in table)
    return next((name for name in named if any(map(band_edges, set(table.text(name))))), None)


def check_pooled_columns(
    table: Table, used: Sequence[str], levels: Floats, usable: Bools, model_sd: float
) -> None:
    """Refuse an unused column that holds the model's noise SD and others, each at many levels."""
    if not model_sd % 1 > 0:  # whole numbers are in every table
        return
    names = [folded(name) for name in table.columns]
    for name in (name for name in names if names.count(name) == 1):
        if name in map(folded, used):
            continue
        cells = list(compress(table.text(name), usable))
        distinct = set(cells)
        if not (1 < len(distinct) <= _MOST_SDS and all(map(is_number, distinct))):
            continue
        numbers = {cell: to_number(cell) for cell in distinct}
        values, row = np.unique([numbers[cell] for cell in cells], return_inverse=True)
        if len(values) < 2 or not np.isclose(values, model_sd).any():
            continue
        if all(np.ptp(levels[usable][row == index]) for index in range(len(values))):
            _refuse(table, table.columns[names.index(name)], model_sd)


def check_grouping_column(
    table: Table,
    name: str,
    fits: Sequence[tuple[Label, Fit, float]],
    model_sd: float,
) -> None:
    """Refuse a column that could be the noise, by its values and how thresholds go with them.

    `fits` has each group's label, fit and criterion. `model_sd` is NaN if the model gives none.
    """
    if (values := _as_noise([label for label, *_ in fits])) is None:
        return
    distinct, row = np.unique(values, return_inverse=True)
    logs, errors = np.array([_log_threshold(fit, criterion) for _, fit, criterion in fits]).T
    counts = np.bincount(row)
    means, errors = np.bincount(row, logs) / counts, np.sqrt(np.bincount(row, errors**2)) / counts
    rise, margin = means[-1] - means[0], _CLEAR * np.hypot(errors[0], errors[-1])
    if rise < -margin or (np.diff(means) < -_CLEAR * np.hypot(errors[1:], errors[:-1])).any():
        return  # more noise never lowers a threshold
    is_whole, has_sd = not (distinct % 1).any(), not np.isnan(model_sd)
    if is_whole and (np.diff(distinct) == 1).all():  # as people and days are numbered
        could_be = has_sd and rise > max(margin, _BEYOND_PEOPLE)
    elif len(distinct) == 1:
        could_be = has_sd and not np.isclose(distinct[0], model_sd)
    else:  # in faint noise thresholds are flat, so there the values must tell
        holds_sd = np.isclose(distinct[:, None], [model_sd, 100 * model_sd]).any()
        could_be = rise > margin or holds_sd or (has_sd and not is_whole)
    if could_be:
        _refuse(table, name, model_sd)


def _as_noise(labels: list[Label]) -> Floats | None:
    """The labels as numbers, unless they are names, as `left`, `007` and `p1` are."""
    texts = [str(label) for label in labels]
    if (numbers := number_texts(texts)) is None:
        return None
    values = np.array([to_number(numbers[text]) for text in texts])
    is_named = any(text[0].isalpha() or (text[:2].isdigit() and text[0] == "0") for text in texts)
    return None if is_named and not (values % 1).any() else values


def _log_threshold(fit: Fit, criterion: float) -> tuple[float, float]:
    """With its standard error. A threshold past the levels tested is put at the nearest."""
    threshold, levels = fit.threshold(criterion), fit.counts.levels[fit.counts.levels > 0]
    if threshold.value > 0:
        return np.log(threshold.value), np.nan_to_num(fit.log_threshold_se(criterion), nan=1)
    if threshold.status not in (Status.ABOVE_CRITERION, Status.BELOW_CRITERION):
        return (np.log(levels).mean() if levels.size else 0), 1
    return np.log(
        levels.max() if threshold.status == Status.BELOW_CRITERION else levels.min()
    ), _OPEN_SE


def _refuse(table: Table, name: str, model_sd: float) -> NoReturn:
    is_given = not np.isnan(model_sd)
    raise InputError(
        f"{table.path}: column '{name}' could be the noise, but the model's threshold is for "
        f"{f'an SD of {model_sd:g}' if is_given else 'one level of noise'}. If it is the noise, "
        f"pass --noise-sd '{name}' or rename it noise_sd, and give the model each SD in the same "
        "units. If the noise does not vary, give its SD, such as "
        f"--noise-sd {model_sd if is_given else 0.1:g}."
    )
