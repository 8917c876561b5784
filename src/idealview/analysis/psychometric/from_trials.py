"""A threshold from arrays or a DataFrame, for notebooks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from idealview.analysis.external.curves import CurveFitter
from idealview.analysis.external.trials import Trials
from idealview.analysis.psychometric.ceiling import checked_threshold
from idealview.analysis.psychometric.counts import Counts
from idealview.analysis.psychometric.fitted import check_criterion
from idealview.analysis.psychometric.fitting import named_sigmoid
from idealview.analysis.threshold import Threshold
from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.io.tables.frames import FrameTable
from idealview.scales import Scale


def fit_psychometric(
    levels: ArrayLike | str,
    correct: ArrayLike | str,
    total: ArrayLike | str | None = None,
    *,
    chance: float | None,
    data: pd.DataFrame | None = None,
    signal: ArrayLike | str | None = None,
    criterion: float | None = None,
    curve: str | None = None,
    log: bool = False,
    rising: bool | None = None,
    scale: Scale | None = None,
    factors: Mapping[str, Any] | None = None,
) -> Threshold:
    """Fit accuracy = chance + (1 − chance − lapse) × F(level), and read its threshold.

    Every row is fitted, so first select one condition's valid trials.

    Parameters
    ----------
    levels : array, (rows,), or a column's name
        The stimulus level of each row.
    correct : array, (rows,), or a column's name
        1 or 0 for a single trial, or a count out of `total`.
    total : int, array, (rows,), or a column's name
        The trials in each row; 1 by default.
    chance : float or None
        The accuracy of guessing, such as 0.25 for four choices. None fits it.
    data : DataFrame
        Where the columns that are named are found.
    signal : array, (rows,), or a column's name
        For yes/no trials: 1 where the right answer was yes, and 0 where it was no. Accuracy is
        then Φ(d′/2), which a leaning to one answer does not lower.
    criterion : float
        The accuracy at threshold; by default halfway from chance to 1.
    curve : {"d_prime", "weibull", "normal", "logistic"}
        The shape F. The default is `d_prime`, an ideal observer's, for a chance from 1/1000 to
        1/2, and otherwise `normal`. The first two are functions of log level.
    log : bool
        Fit `normal` or `logistic` against log level.
    rising : bool
        Whether accuracy rises with level; by default read from the data.
    scale : Scale
        What the levels are, such as a model threshold's `scale`. Give it where a level is a
        distractor's SD, since accuracy is then at chance at the target's SD and not at 0.
    factors : dict
        Labels for the result. `efficiency` checks them against the model's.

    Returns
    -------
    Threshold
        Its estimate is the posterior median, with the central 95% interval.

    Examples
    --------
    >>> import pandas as pd
    >>> from idealview.analysis import fit_psychometric
    >>> table = pd.DataFrame({"contrast": [0.01, 0.02, 0.04, 0.08], "right": [59, 68, 84, 97]})
    >>> threshold = fit_psychometric("contrast", "right", 100, data=table, chance=0.5)
    >>> round(threshold.estimate.value, 3), threshold.criterion
    (0.028, 0.75)
    """
    if rising is None and scale:
        rising = scale.rises
    fitter = CurveFitter(chance, curve, log, rising, None if signal is None else 1, has_model=True)
    named_sigmoid(fitter.shape, chance)
    criterion = (1 + (chance or 0)) / 2 if criterion is None else criterion
    check_criterion(criterion, chance)
    level, right = _column(levels, data), _column(correct, data)
    totals = _column(1 if total is None else total, data)
    counts = Counts.checked(level, right, totals)
    answers = np.full(len(level), None)
    if signal is not None:
        if chance != 0.5 or fitter.shape != "d_prime":
            raise InputError("Yes/no trials take chance=0.5, and the d_prime curve.")
        answers = _yes_or_no(_column(signal, data), len(level))
    rows = len(counts.levels)
    trials = Trials(
        counts.levels,
        counts.correct,
        counts.total,
        answers=answers[np.broadcast_to(totals, level.shape) > 0],
        responses=np.full(rows, None),
        valid=np.ones(rows, bool),
        stimuli=np.zeros((rows, 2), int),
    )
    fitted = (fitter.forced_choice if signal is None else fitter.yes_no)(trials, scale)
    estimate = checked_threshold(fitted.fit, criterion)
    return Threshold(estimate, criterion, factors=dict(factors or {}), curve=fitted, scale=scale)


def _column(values: ArrayLike | str, data: pd.DataFrame | None) -> Floats:
    if not isinstance(values, str):
        return np.asarray(values, dtype=float)
    if data is None:
        raise InputError(f"'{values}' names a column, so pass its DataFrame as data.")
    return FrameTable.of(data).numbers(values, outcomes=True)


def _yes_or_no(signal: Floats, rows: int) -> np.ndarray:
    if signal.shape != (rows,) or set(signal.tolist()) != {0, 1}:
        raise InputError("signal must hold 1 or 0 for each row, and both must occur.")
    return signal.astype(object)
