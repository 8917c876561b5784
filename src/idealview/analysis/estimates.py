"""Values with 95% intervals, and plain means of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from idealview.arrays import Z95, Floats


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, each NaN where the data give none."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    status: str = "ok"

    @property
    def log_se(self) -> float:
        """The standard error of the value's natural log that the interval implies."""
        return math.log(self.high / self.low) / (2 * Z95) if self.low > 0 else math.nan

    def cells(self, name: str, prefix: str = "") -> dict[str, float | str]:
        """For a table: the value under `name`, then `low`, `high` and `status` after `prefix`."""
        rest: dict[str, float | str] = {"low": self.low, "high": self.high, "status": self.status}
        return {name: self.value} | {prefix + key: cell for key, cell in rest.items()}

    @classmethod
    def from_cells(cls, row: Mapping[str, Any], name: str, prefix: str = "") -> "Estimate":
        return cls(row[name], *(row[prefix + key] for key in ("low", "high", "status")))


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
