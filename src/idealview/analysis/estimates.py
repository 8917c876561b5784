"""Values with 95% intervals, and plain means of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from idealview.analysis.status import Status
from idealview.arrays import Z95, Floats


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, each NaN where the data give none.

    Parameters
    ----------
    value : float
    low, high : float
        The ends of the interval.
    status : Status
        Why a number is missing, or how far it can be trusted.

    Examples
    --------
    >>> from idealview.analysis import Estimate
    >>> estimate = Estimate(0.10, 0.08, 0.125)
    >>> print(estimate)
    0.1 (0.08 to 0.125)
    >>> estimate.status == "ok"
    True
    """

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    status: Status = Status.OK

    def __post_init__(self) -> None:
        object.__setattr__(self, "status", Status(self.status))  # as read from a table

    def __str__(self) -> str:
        parts = [] if math.isnan(self.value) else [f"{self.value:.3g}"]
        if not (math.isnan(self.low) and math.isnan(self.high)):
            parts.append(f"({self.low:.3g} to {self.high:.3g})")
        return " ".join(parts if parts and self.status == Status.OK else [*parts, self.status])

    @property
    def log_se(self) -> float:
        """The standard error of the value's natural log that the interval implies."""
        return math.log(self.high / self.low) / (2 * Z95) if self.low > 0 else math.nan

    def cells(self, name: str, prefix: str = "") -> dict[str, Any]:
        """For a table: the value under `name`, then `low`, `high` and `status` after `prefix`."""
        rest = {"low": self.low, "high": self.high, "status": self.status.value}
        return {name: self.value} | {prefix + key: cell for key, cell in rest.items()}

    @classmethod
    def from_cells(cls, row: Mapping[str, Any], name: str, prefix: str = "") -> "Estimate":
        return cls(row[name], *(row[prefix + key] for key in ("low", "high", "status")))


def mean_and_interval(values: Floats, least_margin: Floats | float = 0) -> Floats:
    """The mean over two or more values on the first axis, and its t interval: (3, ...)."""
    count, mean = len(values), values.mean(axis=0)
    margin = stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / math.sqrt(count)
    margin = np.maximum(margin, least_margin)
    return np.array([mean, mean - margin, mean + margin])


def mean_of_estimates(estimates: Floats) -> Floats:
    """Of rows of value, low and high: (n, 3, ...) to (3, ...). One row keeps its own interval.

    A few values can agree by luck, so the interval is never narrower than their own errors allow.
    """
    if len(estimates) == 1:
        return estimates[0]
    margins = np.nan_to_num(estimates[:, 2] - estimates[:, 1]) / 2
    return mean_and_interval(estimates[:, 0], np.linalg.norm(margins, axis=0) / len(estimates))
