"""Trials pooled by level, the axis that they lie on, and how likely their counts are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, gammaln, xlogy

from idealview.arrays import Floats
from idealview.errors import InputError

_MOST_LEVELS = 200  # past this, close neighbours are pooled


@dataclass(frozen=True)
class Axis:
    """Maps levels to positions: from −½ at the hardest level tested to ½ at the easiest."""

    log: bool
    centre: float
    span: float  # negative where the curve falls

    @classmethod
    def covering(cls, levels: Floats, *, log: bool, rising: bool = True) -> "Axis":
        values = np.log(levels[levels > 0]) if log else levels
        low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
        span = float(high - low) or 1.0
        return cls(log, float(low + high) / 2, span if rising else -span)

    def position(self, levels: ArrayLike) -> Floats:
        """On a log axis, level 0 lies at infinity, where the curve is at an asymptote."""
        levels = np.asarray(levels, dtype=float)
        with np.errstate(divide="ignore"):
            return ((np.log(levels) if self.log else levels) - self.centre) / self.span

    def level(self, positions: ArrayLike) -> Floats:
        values = self.centre + self.span * np.asarray(positions, dtype=float)
        with np.errstate(over="ignore"):
            return np.exp(values) if self.log else values


@dataclass(frozen=True)
class Counts:
    """`correct` answers out of `total` at each of the `levels`."""

    levels: Floats
    correct: Floats
    total: Floats

    @classmethod
    def checked(cls, levels: ArrayLike, correct: ArrayLike, total: ArrayLike | None) -> "Counts":
        """Rows of trials or counts, without those that hold no trial."""
        x, k = np.asarray(levels, dtype=float), np.asarray(correct, dtype=float)
        n = np.asarray(1 if total is None else total, dtype=float)
        if x.ndim != 1 or k.shape != x.shape or n.shape not in ((), x.shape):
            raise InputError("Give one level, one count correct and one total for each row.")
        n = np.broadcast_to(n, x.shape)
        if not np.isfinite([x, k, n]).all():
            raise InputError("Levels and counts must be finite. Leave out the rows that are not.")
        if ((k < 0) | (k > n) | (k % 1 != 0) | (n % 1 != 0)).any():
            raise InputError("Each count correct must be a whole number from 0 to its total.")
        if not n.any():
            raise InputError("There are no trials to fit.")
        return cls(x[n > 0], k[n > 0], n[n > 0])

    def pooled(self, axis: Axis) -> "Counts":
        """One row for each level, in order. Levels that differ by rounding error are one."""
        positions = axis.position(self.levels) * np.sign(axis.span)
        distinct, first, row = np.unique(positions.round(9), return_index=True, return_inverse=True)
        levels = self.levels[first]
        if len(distinct) > _MOST_LEVELS:
            # No pool holds over 1% of the levels, or covers over 1% of the axis.
            by_rank = np.arange(len(distinct)) * 100 // len(distinct)
            row = np.unique(by_rank + np.round(distinct * 100), return_inverse=True)[1][row]
            means = np.bincount(row, positions * self.total) / np.bincount(row, self.total)
            levels = axis.level(means * np.sign(axis.span))
        correct, total = (np.bincount(row, n).astype(float) for n in (self.correct, self.total))
        return Counts(levels, correct, total)

    def trend(self) -> float:
        """A z score for accuracy rising with the rank of the level (Cochran and Armitage)."""
        ranks = np.arange(len(self.levels), dtype=float)
        ranks -= np.average(ranks, weights=self.total)
        rate = self.correct.sum() / self.total.sum()
        variance = rate * (1 - rate) * (self.total @ ranks**2)
        return float(self.correct @ ranks / np.sqrt(variance)) if variance > 0 else 0.0

    def log_likelihood(self, rates: Floats, overdispersion: Floats) -> Floats:
        """Beta-binomial, up to a constant, for `rates` (levels, n) and `overdispersion` (n,).

        Overdispersion is the correlation between trials at one level; at 0 this is binomial.
        """
        rates = np.clip(rates, 1e-12, 1 - 1e-12)
        wrong = self.total - self.correct
        result = self.correct @ np.log(rates) + wrong @ np.log(1 - rates)
        spread = overdispersion > 1e-9
        size = 1 / overdispersion[spread] - 1
        result[spread] = (
            _log_rising(rates[:, spread] * size, self.correct)
            + _log_rising((1 - rates[:, spread]) * size, wrong)
            - _log_rising(np.broadcast_to(size, (len(rates), len(size))), self.total)
        )
        return result

    def goodness(self, rates: Floats, parameters: int) -> tuple[float, float]:
        """The binomial deviance from fitted `rates`, and its p value.

        The χ² law fails on sparse counts, so neighbouring rows are joined until each expects two
        right and two wrong answers. With too few left to test the fit, p is NaN.
        """
        expected = self.total * np.clip(rates, 1e-12, 1 - 1e-12)
        starts, right, wrong = [0], 0.0, 0.0
        for row, (mean, total) in enumerate(zip(expected, self.total, strict=True)):
            right, wrong = right + mean, wrong + total - mean
            if min(right, wrong) >= 2 and row + 1 < len(expected):
                starts.append(row + 1)
                right = wrong = 0.0
        joined = np.add.reduceat([self.correct, self.total, expected], starts, axis=1)
        k, n, m = joined[:, joined[1] > 0]
        deviance = float(2 * (xlogy(k, k / m) + xlogy(n - k, (n - k) / (n - m))).sum())
        freedom = len(n) - parameters
        return deviance, float(chdtrc(freedom, deviance)) if freedom > 0 else np.nan


def _log_rising(bases: Floats, counts: Floats) -> Floats:
    """The sum over rows of log(b (b + 1) … (b + count − 1)), for `bases` (rows, n)."""
    many = bases[counts > 1]
    terms = gammaln(many + counts[counts > 1, None]) - gammaln(many)
    return terms.sum(axis=0) + np.log(bases[counts == 1]).sum(axis=0)
