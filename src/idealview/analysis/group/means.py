"""Mean log efficiency in each cell of a design, and intervals for any weighted sum of the means.

A model's Monte Carlo error is the same for every participant, so it is kept apart from sampling
error and never averaged away.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from idealview.analysis.estimates import Estimate
from idealview.analysis.group.mixed import fit_mixed
from idealview.analysis.status import Status
from idealview.arrays import Floats, Ints

_LEAST_P = 1e-30


class Sample(NamedTuple):
    cell: int
    participant: str
    object_set: str
    value: float  # not logged; NaN where there is none
    log_se: float = math.nan
    simulation: Hashable = None  # samples from one simulation share its error exactly
    model_log_se: float = 0.0


@dataclass(frozen=True)
class LogSum:
    """A weighted sum of mean logs, with its two errors.

    Its interval reaches √((t × se)² + (z × model_se)²) to each side. Unlike Welch's, that keeps
    its level at any ratio of the two errors, even with one degree of freedom. A few participants
    can agree by luck, so the first term is never less than their own trials' error would make it.
    """

    value: float = math.nan
    se: float = math.nan
    df: float = math.nan
    model_se: float = 0.0
    least_se: float = 0.0

    def estimate(self) -> Estimate:
        """On the plain scale: an efficiency, or a ratio of efficiencies."""
        margin = self._margin(0.025)
        with np.errstate(over="ignore"):
            value, low, high = np.exp(self.value + np.array([0, -margin, margin])).tolist()
        if math.isnan(value):
            return Estimate(status=Status.NO_ESTIMATE)
        if 0 < low < high < math.inf:
            return Estimate(value, low, high)
        return Estimate(value, status=Status.NO_INTERVAL)

    def p_above_zero(self) -> float:
        """The one-sided p value against a true sum of 0 or less."""
        from scipy.optimize import brentq

        if not (self.se > 0 and math.isfinite(self.value + self.model_se)):
            return math.nan
        size, tail = abs(self.value), _LEAST_P
        if size < 1e-12:
            return 0.5
        if self._margin(tail) > size:
            ends = math.log(tail), math.log(0.5)
            tail = math.exp(brentq(lambda log: self._margin(math.exp(log)) - size, *ends))
        return float(tail if self.value > 0 else 1 - tail)

    def p_two_sided(self) -> float:
        return 2 * replace(self, value=abs(self.value)).p_above_zero()

    def _margin(self, tail: float) -> float:
        sampling = np.maximum(-stdtrit(self.df, tail) * self.se, -ndtri(tail) * self.least_se)
        return math.hypot(sampling, ndtri(tail) * self.model_se)


@dataclass(frozen=True, eq=False)
class Means:
    values: Floats  # (cells,), NaN where a cell has none
    participants: Ints  # (cells,), those with a value
    sampling: Callable[[Floats], tuple[float, float, float]]  # weights to se, df and least se
    model_errors: Floats  # (simulations, cells)
    sds: dict[str, float] = field(default_factory=dict)  # of the mixed model's random terms

    def sum(self, weights: Floats) -> LogSum:
        used = weights != 0
        if np.isnan(self.values[used]).any():
            return LogSum()
        # Simulations may share noise to an unknown degree, so their errors add at the worst.
        model_se = float(np.abs(self.model_errors @ weights).sum())
        se, df, least_se = self.sampling(weights)
        return LogSum(float(self.values[used] @ weights[used]), se, df, model_se, least_se)

    def at(self, cell: int) -> LogSum:
        return self.sum(1.0 * (np.arange(len(self.values)) == cell))


def individual_means(samples: Sequence[Sample], cells: int) -> Means:
    """One participant's, whose errors are known from the fits."""
    kept = [each for each in samples if each.value > 0 and each.log_se > 0]
    weights_in_cells = _weights_in_cells(kept, cells)
    counts, errors = (weights_in_cells > 0).sum(axis=0), np.array([each.log_se for each in kept])
    return Means(
        np.where(counts, np.log([each.value for each in kept]) @ weights_in_cells, np.nan),
        np.minimum(counts, 1),
        lambda weights: (float(np.linalg.norm(errors * (weights_in_cells @ weights))), math.inf, 0),
        _model_errors(kept, cells),
    )


def group_means(samples: Sequence[Sample], cells: int) -> Means:
    """A group's, from the mixed model. A cell needs two participants."""
    valued = [each for each in samples if each.value > 0]
    present = [cell for cell, _ in {(each.cell, each.participant) for each in valued}]
    counts = np.bincount(np.array(present, int), minlength=cells)
    kept, filled = [each for each in valued if counts[each.cell] > 1], counts > 1
    values = np.full(cells, np.nan)
    if not kept:
        return Means(values, counts, lambda _: (math.nan,) * 3, np.zeros((0, cells)))
    cell, participant, object_set, value, log_se, *_ = zip(*kept, strict=True)
    fit = fit_mixed(np.log(value), cell, participant, object_set)
    values[filled] = fit.means

    def sampling(weights: Floats) -> tuple[float, float, float]:
        from_trials = np.nan_to_num(log_se) * (weights[filled] @ fit.influence)
        return *fit.error(weights[filled]), float(np.linalg.norm(from_trials))

    return Means(values, counts, sampling, _model_errors(kept, cells), fit.sds)


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's adjusted p values. A NaN is no test.

    The function in statsmodels collects garbage on each call, which is slow.
    """
    plain, adjusted = np.asarray(p_values, float), np.full(len(p_values), np.nan)
    order = np.argsort(plain)[: np.isfinite(plain).sum()]
    adjusted[order] = np.maximum.accumulate(plain[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _weights_in_cells(samples: Sequence[Sample], cells: int) -> Floats:
    """Each sample's share of each cell's plain mean, (samples, cells)."""
    member = np.equal.outer([each.cell for each in samples], np.arange(cells))
    return member / np.maximum(member.sum(axis=0), 1)


def _model_errors(samples: Sequence[Sample], cells: int) -> Floats:
    rows: dict[Hashable, Floats] = {}
    for each, weights in zip(samples, _weights_in_cells(samples, cells), strict=True):
        rows[each.simulation] = rows.get(each.simulation, 0) + weights * each.model_log_se
    return np.reshape(list(rows.values()), (-1, cells))
