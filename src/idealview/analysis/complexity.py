"""Viewpoint complexity (Tjan & Legge 1998): how many stored views stand for all of them.

With more random views the ideal's threshold rises to a plateau, the threshold for all poses. That
plateau lies between the thresholds of the largest set on its own views and on fresh ones.
"""

import math

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import stdtrit

from idealview.analysis.estimates import Estimate, mean_and_interval
from idealview.analysis.status import Status
from idealview.arrays import Floats
from idealview.streams import stream

SAMPLES = 5  # of views, at each size
_DRAWS = 2000


def across_samples(strengths: Floats) -> Estimate:
    """The geometric mean threshold over samples of views, with its t interval."""
    if np.isnan(strengths).any():
        return Estimate(status=Status.CRITERION_NOT_REACHED)
    return Estimate(*np.exp(mean_and_interval(np.log(strengths))).tolist())


def levelling_off(
    views: list[int], stored: list[Estimate], fresh: Estimate, tolerance: float
) -> Estimate:
    """The number of views from which squared strength is within `tolerance` of the plateau.

    The interval comes from rising curves drawn within the thresholds' errors, each with a plateau
    drawn between its two bounds.
    """
    if any(each.status != Status.OK for each in [*stored, fresh]):
        return Estimate(status=Status.NOT_LEVELLED_OFF)
    rng = stream(0, "complexity")
    logs = np.log([[each.value, each.high] for each in [*stored, fresh]])
    errors = (logs[:, 1] - logs[:, 0]) / stdtrit(SAMPLES - 1, 0.975)
    curves = logs[:, 0] + errors * rng.standard_t(SAMPLES - 1, (_DRAWS, len(logs)))
    log_views = []
    for curve in curves:
        rising = isotonic_regression(curve).x
        target = rng.uniform(rising[-2], rising[-1]) + math.log(1 - tolerance) / 2
        log_views.append(np.interp(target, rising[:-1], np.log(views), right=np.inf))
    value, low, high = np.exp(
        np.quantile(log_views, [0.5, 0.025, 0.975], method="nearest")
    ).tolist()
    if math.isinf(high):
        return Estimate(low=min(low, views[-1]), status=Status.NOT_LEVELLED_OFF)
    return Estimate(value, low, high)
