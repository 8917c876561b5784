"""`fit`: psychometric curves for a table from anywhere."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from idealview.analysis.external.curves import CurveFitter
from idealview.analysis.external.forms import Outcomes, dropped_notes
from idealview.analysis.external.groups import grouping, groups, result_row
from idealview.analysis.external.levels import read_levels
from idealview.analysis.external.noise import Noise, band_column
from idealview.analysis.external.results import GroupFit, check_levels, check_noise, fit_group
from idealview.analysis.external.task import read_chance
from idealview.analysis.external.trials import Trials, is_session
from idealview.analysis.psychometric.fitted import check_criterion
from idealview.analysis.psychometric.fitting import LOG_CURVES, named_sigmoid
from idealview.arrays import Bools, Floats
from idealview.config.built_in_names import CEILING
from idealview.errors import InputError
from idealview.files import StrPath
from idealview.io.tables import Table
from idealview.io.tables.sources import Source, Sources, input_files, load_table
from idealview.progress import track
from idealview.report.table_and_figure import check_outputs, check_panels, write_outputs
from idealview.simulation.reference import load_reference

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from idealview.config.study import StudyLike


def fit(
    table: Sources,
    *,
    level: str,
    chance: float | str | None,
    correct: str | None = None,
    total: str | int | None = None,
    wrong: str | None = None,
    proportion: str | None = None,
    response: str | None = None,
    answer: str | None = None,
    yes: str | float | None = None,
    by: str | Sequence[str] = (),
    criterion: float | None = None,
    curve: str | None = None,
    log: bool = False,
    rising: bool | None = None,
    ideal: Source | None = None,
    study: "StudyLike | None" = None,
    observer: Any = CEILING,
    definition: str | None = None,
    noise_sd: str | float | None = None,
    percent: bool = False,
    same_units: bool = False,
    sheet: str | None = None,
    out: StrPath | None = None,
    plot: StrPath | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Fit a psychometric curve to each group of a table, and give its threshold.

    A logged warning tells of any rows left out. For one curve as an object, use
    `idealview.analysis.fit_psychometric`.

    Parameters
    ----------
    table : DataFrame, path or list of paths
        Trials or counts. A path may be a folder of tables.
    level : str
        The column of stimulus levels.
    chance : float, str or None
        The accuracy of guessing, such as 0.25 or "1/4". None fits it.
    correct, total, wrong, proportion, response, answer : str
        The columns of outcomes: `correct` alone for single trials; two of `correct`, `wrong` and
        `total` for counts; `proportion` with `total`; or `response` with `answer`. A `total` may
        be a number. Yes/no trials need `answer`.
    yes : str or float
        In yes/no trials, the answer that means present, old or same.
    by : str or list of str
        The columns whose values are fitted apart.
    criterion : float
        The accuracy at threshold; by default the model's, or else halfway from chance to 1.
    curve : {"normal", "logistic", "weibull", "d_prime"}
        The default is `d_prime` where there is a model, and otherwise `normal`.
    log : bool
        Fit against log level.
    rising : bool
        Whether accuracy rises with level; by default read from the data.
    ideal : DataFrame or path
        A model's thresholds, such as `simulate` gives. The result then has efficiency too.
    study : Study, dict or path
        In place of `ideal`: the study whose model is to be simulated.
    observer : str, class or instance
        Which model: a name, or an observer of your own.
    definition : {"energy", "variance", "excess_variance"}
        Of efficiency, where the model's table does not say.
    noise_sd : str or float
        The column that holds the noise's SD, or its one value.
    percent : bool
        The levels are in percent.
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
        One row for each group, in the table's own units.

    Examples
    --------
    >>> import pandas as pd
    >>> import idealview as iv
    >>> table = pd.DataFrame({"contrast": [0.01, 0.02, 0.04, 0.08], "right": [59, 68, 84, 97]})
    >>> fits = iv.fit(table, level="contrast", correct="right", total=100, chance=0.5, log=True)
    >>> fits[["threshold", "status"]].round(2)
       threshold status
    0       0.03     ok
    """
    total = None if total is None else str(total)
    outcomes = Outcomes(correct, total, wrong, proportion, response, answer)
    chance, by = read_chance(chance), grouping(by)
    has_model = ideal is not None or study is not None
    fitter = CurveFitter(chance, curve and curve.lower(), log, rising, yes, has_model)
    named_sigmoid(fitter.shape, chance)
    if criterion is not None:
        check_criterion(criterion, chance)
    files = input_files(table)
    check_outputs([*files, ideal], out, plot, overwrite=overwrite)

    needed = [level, *outcomes.columns]
    data = load_table(table, files, [*needed, *by], sheet)
    fitter = replace(fitter, is_session=is_session(data))
    has_units = percent or same_units or not has_model
    levels = read_levels(data, level, percent=percent, allow_letters=has_units)
    _check_signs(data, level, levels, fitter)
    trials = Trials.read(data, levels, outcomes)
    if fitter.is_session:
        excluded = np.concatenate([_excluded(part) for part in data.parts])
        trials = replace(trials, valid=trials.valid & ~excluded)
    noise = Noise.of(noise_sd, data, level) if has_model or noise_sd is not None else Noise()
    noise = replace(noise, band_column=band_column(data) if has_model else None)
    by = noise.grouping(by)
    parts = groups(data, by, trials.usable)
    check_panels(len(parts), plot)
    reference = load_reference(ideal, study, observer)

    results: list[GroupFit] = []
    usable = np.zeros(len(data), dtype=bool)
    for group, rows in track(parts, "Fitting"):
        model = reference.model(noise.condition(group), definition) if reference else None
        results.append(fit_group(data.path, group, trials[rows], fitter, model, criterion))
        usable[rows] = results[-1].trials.usable
    if not any(result.curve for result in results):
        raise InputError(f"{data.path}: there are no trials to fit, since every total is 0.")
    if comparisons := [result.comparison for result in results if result.comparison]:
        check_noise(data, noise, comparisons, [*needed, *by], trials)
        if not same_units:
            check_levels(comparisons, comparisons[0].model.reference.observer, percent=percent)

    frame = pd.DataFrame([result_row(each.group, each.cells) for each in results])
    if fitter.is_session:
        needed.append("for being invalid, excluded or repeated")
    notes = dropped_notes(data, usable, needed)
    if unanswered := (usable & (trials.responses == "") & (trials.correct == 0)).sum():
        notes.append(f"Trials with no response count as wrong: {unanswered} of them.")
    if len(files) > 1 and not by:
        notes.append(f"The {len(files)} files are pooled. To fit each apart, pass --by file.")
    for note in notes:
        logging.getLogger(__name__).warning(note)  # `log` is an option here

    def draw() -> "Figure":
        from idealview.plot.fits import thresholds_figure

        return thresholds_figure([each.threshold for each in results if each.curve], level, frame)

    write_outputs(frame, draw, out, plot, overwrite=overwrite)
    return frame


def _excluded(table: Table) -> Bools:
    """The rows of a session's trials.csv that its folder's exclusions file lists."""
    from idealview.experiments.record.exclusions import read_exclusions

    if table.path.name != "trials.csv":
        return np.zeros(len(table), dtype=bool)
    return np.isin(table.numbers("trial"), list(read_exclusions(table.path.parent, len(table))))


def _check_signs(data: Table, level: str, levels: Floats, fitter: CurveFitter) -> None:
    if fitter.has_model:
        problem = "is negative. Efficiency needs plain units, not logs or decibels."
        data.require(~(levels < 0), level, problem)
    if fitter.log or fitter.shape in LOG_CURVES:
        problem = (
            "is negative, which no Weibull or log axis allows. "
            "Use --curve normal or --curve logistic, without --log."
        )
        data.require(~(levels < 0), level, problem)
