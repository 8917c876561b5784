"""`fit`: psychometric curves for a table from anywhere."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from idealview.analysis.estimates import Estimate
from idealview.analysis.fits.fitted import Fit, check_criterion
from idealview.analysis.fits.fitting import LOG_CURVES, fit_curve, named_sigmoid
from idealview.analysis.fits.strength import read_in_levels
from idealview.analysis.outside.forms import (
    Outcomes,
    dropped_notes,
    groups,
    holds_bare_percentages,
    title,
)
from idealview.analysis.outside.reference import Reference
from idealview.errors import InputError
from idealview.files import StrPath
from idealview.progress import track
from idealview.workflows import outside

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SESSION_COLUMNS = ("valid", "flag", "repeat_of")


def fit(
    table: outside.Source,
    *,
    level: str,
    chance: float | None,
    correct: str | None = None,
    total: str | None = None,
    wrong: str | None = None,
    proportion: str | None = None,
    response: str | None = None,
    answer: str | None = None,
    by: str | Sequence[str] = (),
    criterion: float | None = None,
    curve: str | None = None,
    log: bool = False,
    rising: bool | None = None,
    ideal: outside.Source | None = None,
    study: StrPath | None = None,
    observer: str = "ideal",
    definition: str | None = None,
    sheet: str | None = None,
    out: StrPath | None = None,
    plot: StrPath | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Fit a psychometric curve to each group of a table, given as a file or a DataFrame.

    The result has one row for each group, in the table's own units, and a logged warning tells of
    any rows left out. With `chance=None` the lower asymptote is fitted. Given the `ideal`'s
    thresholds, or a `study` to simulate them from, it has efficiency too, and the `curve` is by
    default d_prime and not normal. See docs/fitting.md.
    """
    outcomes = Outcomes(correct, total, wrong, proportion, response, answer)
    has_model, by = ideal is not None or study is not None, outside.grouping(by)
    curve = _default_curve(chance, has_model=has_model) if curve is None else curve.lower()
    named_sigmoid(curve, chance)
    if criterion is not None:
        check_criterion(criterion, chance)
    outside.check_outputs([table, ideal], out, plot, overwrite=overwrite)

    data = outside.load(table, [level, *outcomes.columns, *by], sheet)
    levels, (right, trials) = data.numbers(level), outcomes.read(data)
    if has_model:
        problem = "is negative. Efficiency needs plain units, not logs or decibels."
        data.require(~(levels < 0), level, problem)
        if holds_bare_percentages(data, level):
            raise InputError(
                f"{data.path}: column '{level}' is in percent, but efficiency needs plain units. "
                "Divide it by 100 and rename it, or write % in its cells."
            )
    if log or curve in LOG_CURVES:
        problem = (
            "is negative, which no Weibull or log axis allows. "
            "Use --curve normal or --curve logistic, without --log."
        )
        data.require(~(levels < 0), level, problem)
    usable, needed = ~np.isnan(levels + right + trials), [level, *outcomes.columns]
    if all(name in data for name in _SESSION_COLUMNS):  # our own trials.csv: fit as `analyze` does
        usable &= (data.numbers("valid", outcomes=True) == 1) & np.isnan(data.numbers("repeat_of"))
        needed.append("for being invalid or repeated")
    parts = groups(data, by, usable)
    outside.check_panels(len(parts), plot)
    reference = outside.load_reference(ideal, study, observer)

    fit_counts = partial(fit_curve, chance=chance, curve=curve, log=log, rising=rising)
    results, panels, efficiencies = [], [], []
    for group, members in track(parts, "Fitting"):
        rows = members[usable[members] & (trials[members] > 0)]
        model_row = reference.row(group) if reference else 0
        at = reference.criterion(np.array([model_row])) if reference else (1 + (chance or 0)) / 2
        at = at if criterion is None else criterion
        fitted = None
        if rows.size:
            against = partial(fit_counts, correct=right[rows], total=trials[rows])
            scale = reference.scale(model_row, definition, rising=True) if reference else None
            if scale and scale.definition == "excess_variance":  # chance is at the target's SD
                fitted = read_in_levels(against(scale.strength(levels[rows])), scale)
            else:
                fitted = against(levels[rows])
            panels.append((title(group), fitted, at))
        result = _summary(fitted, at)
        result |= {"trials": int(trials[rows].sum()), "dropped_rows": int((~usable[members]).sum())}
        if reference and fitted:
            result |= _efficiency(reference, model_row, fitted, definition)
            result |= reference.cells(model_row, result["threshold"])
            efficiencies.append((group, Estimate.from_cells(result, "efficiency", "efficiency_")))
        results.append(outside.result_row(group, result))
    if not panels:
        raise InputError(f"{data.path}: there are no trials to fit, since every total is 0.")

    frame = pd.DataFrame(results)
    notes = dropped_notes(data, usable, needed)
    if unanswered := (outcomes.unanswered(data) & usable & (right == 0)).sum():
        notes.append(f"Trials with no response count as wrong: {unanswered} of them.")
    for note in notes:
        logging.getLogger(__name__).warning(note)  # `log` is an option here

    def draw() -> "Figure":
        from idealview.analysis.outside.plots import curve_figure

        return curve_figure(panels, level, efficiencies)

    outside.write_outputs(frame, draw, out, plot, overwrite=overwrite)
    return frame


def _default_curve(chance: float | None, *, has_model: bool) -> str:
    """Efficiency squares any misfit of the threshold, so it gets the ideal observer's own shape."""
    return "d_prime" if has_model and chance and 0.001 <= chance <= 0.5 else "normal"


def _summary(fitted: Fit | None, criterion: float) -> dict[str, Any]:
    threshold = fitted.threshold(criterion) if fitted else Estimate(status="no_trials")
    # Without a midpoint, the data say nothing of the curve's shape either.
    midpoint = fitted.midpoint() if fitted else Estimate()
    shaped = None if np.isnan(midpoint.value) else fitted
    return {
        "criterion": criterion,
        "threshold": threshold.value,
        "low": threshold.low,
        "high": threshold.high,
        "midpoint": midpoint.value,
        "status": threshold.status,
        "midpoint_low": midpoint.low,
        "midpoint_high": midpoint.high,
        "direction": ("rising" if shaped.rising else "falling") if shaped else None,
        **{
            name: getattr(shaped, name) if shaped else np.nan
            for name in ("width", "guess", "lapse", "overdispersion", "deviance", "p_value")
        },
    }


def _efficiency(
    reference: Reference, row: int, fitted: Fit, definition: str | None
) -> dict[str, Any]:
    scale = reference.scale(row, definition, rising=fitted.rising)
    estimate = reference.efficiency(row, fitted, scale)
    if not np.isnan(estimate.value) and fitted.rising == (scale.definition == "variance"):
        estimate = Estimate(status="wrong_direction")
    return estimate.cells("efficiency", "efficiency_") | {
        "efficiency_criterion": reference.criterion(np.array([row])),
        "definition": scale.definition,
    }
