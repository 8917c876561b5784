"""Efficiency from two thresholds in strength: (the model's ÷ the person's)², never clipped."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from idealview.analysis.estimates import Estimate
from idealview.arrays import Z95, Floats
from idealview.streams import stream


def ratio_draws(model: Estimate, person_draws: Floats) -> Floats:
    """The person's posterior draws, each paired with one of the model's Monte Carlo error.

    A model without an interval counts as exact.
    """
    count = len(person_draws)
    steps = ndtri((stream(0, "model error").permutation(count) + 0.5) / count) / Z95
    spread = np.where(steps < 0, model.value / model.low, model.high / model.value)
    with np.errstate(divide="ignore", over="ignore"):
        return (model.value * np.nan_to_num(spread, nan=1) ** steps / person_draws) ** 2


def ratio(model: Estimate, person: float, person_draws: Floats, status: str) -> Estimate:
    """An end of the interval that the data leave open is NaN."""
    ends = np.quantile(ratio_draws(model, person_draws), [0.025, 0.975], method="nearest")
    with np.errstate(divide="ignore", over="ignore"):
        found = np.append(np.divide(model.value, person) ** 2, ends)
    value, low, high = np.where((found > 0) & (found < np.inf), found, np.nan).tolist()
    return Estimate(value, low, high, status)


def e_over_n_ratio(model: float, model_log_se: float, person: ArrayLike) -> Floats:
    """The model's E/N ÷ the person's, with both errors. Both have rows of value, low and high."""
    value, low, high = np.asarray(person, dtype=float)
    with np.errstate(divide="ignore"):
        below, above = np.hypot(np.log([high / value, low / value]), Z95 * model_log_se)
    found = model / value * np.exp([np.zeros_like(value), -below, above])
    return np.where(np.isfinite(found), found, np.nan)
