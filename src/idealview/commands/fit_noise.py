"""`fit_noise`: equivalent noise from a table of threshold energies."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from idealview.analysis.equivalent_noise.fitting import fit_equivalent_noise
from idealview.analysis.external.forms import dropped_notes
from idealview.analysis.external.groups import grouping, groups, result_row
from idealview.analysis.external.task import read_chance
from idealview.analysis.external.units import GroupEfficiency, check_units
from idealview.arrays import Floats
from idealview.config.built_in_names import CEILING
from idealview.errors import InputError
from idealview.files import StrPath
from idealview.io.tables import Table
from idealview.io.tables.sources import Source, Sources, input_files, load_table
from idealview.report.table_and_figure import check_outputs, check_panels, write_outputs
from idealview.simulation.reference import load_reference

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from idealview.config.study import StudyLike

log = logging.getLogger(__name__)

_UNITS = "Give the energy, and the noise's density rather than its SD, in the same units."


def fit_noise(
    table: Sources,
    *,
    noise: str,
    energy: str,
    by: str | Sequence[str] = (),
    criterion: float | None = None,
    chance: float | str | None = None,
    ideal: Source | None = None,
    study: "StudyLike | None" = None,
    observer: Any = CEILING,
    same_units: bool = False,
    sheet: str | None = None,
    out: StrPath | None = None,
    plot: StrPath | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Fit E = slope × (N + Neq) to each group of a table, and give its equivalent noise.

    A logged warning tells of any rows left out. For one fit as an object, use
    `idealview.analysis.fit_equivalent_noise`.

    Parameters
    ----------
    table : DataFrame, path or list of paths
        One threshold in each row. A path may be a folder of tables.
    noise, energy : str
        The columns of noise density N and threshold energy E, in the same units.
    by : str or list of str
        The columns whose values are fitted apart.
    criterion : float
        The accuracy at which the energies were measured, which must be the model's.
    chance : float or str
        The task's accuracy of guessing, to check against the model's.
    ideal : DataFrame or path
        A model's thresholds, such as `simulate` gives. The result then has efficiency too.
    study : Study, dict or path
        In place of `ideal`: the study whose model is to be simulated.
    observer : str, class or instance
        Which model: a name, or an observer of your own.
    same_units : bool
        Accept an efficiency so extreme that it looks like a slip of units.
    sheet : str
        Of a workbook.
    out, plot : path
        Where to write the table, and a figure. Nothing is written without them.
    overwrite : bool
        Replace those files.

    Returns
    -------
    DataFrame
        One row for each group. Its efficiency is that in high noise.

    Examples
    --------
    >>> import pandas as pd
    >>> import idealview as iv
    >>> table = pd.DataFrame({"N": [0, 1, 4, 16], "E": [201, 298, 603, 1795]})
    >>> iv.fit_noise(table, noise="N", energy="E")[["equivalent_noise", "slope"]].round()
       equivalent_noise  slope
    0               2.0  100.0
    """
    by = grouping(by)
    files = input_files(table)
    check_outputs([*files, ideal], out, plot, overwrite=overwrite)
    data = load_table(table, files, [noise, energy, *by], sheet)
    densities, energies = data.numbers(noise), data.numbers(energy)
    data.require(~(densities < 0), noise, "is negative. Give noise densities, not their logs.")
    data.require(~(energies <= 0), energy, "is not above 0. Give energies, not their logs.")
    usable = ~np.isnan(densities + energies)
    parts = groups(data, by, usable)
    check_panels(len(parts), plot)
    criteria = _criteria(data, criterion, needed=ideal is not None or study is not None)
    reference = load_reference(ideal, study, observer)
    chances = _chances(data, read_chance(chance)) if reference else np.empty(0)

    results, panels, efficiencies = [], [], []
    for group, members in parts:
        rows = members[usable[members]]
        fitted = fit_equivalent_noise(densities[rows], energies[rows])
        result: dict[str, Any] = {
            "equivalent_noise": fitted.equivalent_noise.value,
            "low": fitted.equivalent_noise.low,
            "high": fitted.equivalent_noise.high,
            "slope": fitted.slope.value,
            "status": fitted.status.value,
            "slope_low": fitted.slope.low,
            "slope_high": fitted.slope.high,
            "points": len(rows),
            "dropped_rows": len(members) - len(rows),
        }
        if reference:
            model_rows = reference.rows(group)
            _check_criteria(criteria[rows], reference.criterion(model_rows))
            for rate in np.unique(chances[rows][~np.isnan(chances[rows])]):
                reference.task(model_rows[0]).check_chance(rate)
            efficiency = reference.high_noise_efficiency(group, fitted.slope)
            efficiencies.append(GroupEfficiency(group, efficiency.value))
            result |= efficiency.cells("efficiency", "efficiency_")
        results.append(result_row(group, result))
        if rows.size:
            panels.append(replace(fitted, labels=group))
    if reference and not same_units:
        check_units(efficiencies, reference.observer, _UNITS)

    frame = pd.DataFrame(results)
    for note in dropped_notes(data, usable, [noise, energy]):
        log.warning(note)

    def draw() -> "Figure":
        from idealview.plot.fits import noise_fits_figure

        return noise_fits_figure(panels, noise, energy)

    write_outputs(frame, draw, out, plot, overwrite=overwrite)
    return frame


def _criteria(data: Table, criterion: float | None, *, needed: bool) -> Floats:
    """The accuracy at which each row's energy was measured."""
    if criterion is not None or not needed:
        return np.full(len(data), criterion, dtype=float)
    if "criterion" not in data:
        raise InputError(
            f"{data.path}: efficiency needs energies at the ideal's criterion. Say which "
            "proportion correct they were measured at, with --criterion or a column of that name."
        )
    return data.numbers("criterion")


def _chances(data: Table, chance: float | None) -> Floats:
    """The chance rate of each row's task, or NaN where it is not given."""
    if chance is None and "chance" in data:
        return data.numbers("chance")
    return np.full(len(data), chance, dtype=float)


def _check_criteria(measured: Floats, ideal: float) -> None:
    other = measured[~np.isclose(measured, ideal, rtol=0, atol=0.002)]
    if other.size:
        raise InputError(
            f"The energies are at criterion {other[0]:g} and the ideal's are at {ideal:g}, so "
            "their ratio is no efficiency. Find the ideal's thresholds at the same criterion."
        )
