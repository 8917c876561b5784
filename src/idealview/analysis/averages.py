"""Plain means of a few values, with t intervals."""

import math

import numpy as np
from scipy.special import stdtrit

from idealview.arrays import Floats


def mean_and_interval(values: Floats, least_reach: Floats | float = 0) -> Floats:
    """The mean over two or more values on the first axis, and its t interval: (3, ...)."""
    count, mean = len(values), values.mean(axis=0)
    reach = stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / math.sqrt(count)
    reach = np.maximum(reach, least_reach)
    return np.array([mean, mean - reach, mean + reach])


def mean_of_estimates(estimates: Floats) -> Floats:
    """Of rows of value, low and high: (n, 3, ...) to (3, ...). One row keeps its own interval.

    A few values can agree by luck, so the interval is never narrower than their own errors allow.
    """
    if len(estimates) == 1:
        return estimates[0]
    reaches = np.nan_to_num(estimates[:, 2] - estimates[:, 1]) / 2
    return mean_and_interval(estimates[:, 0], np.linalg.norm(reaches, axis=0) / len(estimates))
