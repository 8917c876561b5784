"""A fitted psychometric curve, and the estimates that are read from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from idealview.analysis.estimates import Estimate
from idealview.analysis.psychometric.candidates import Candidates
from idealview.analysis.psychometric.counts import Axis, Counts
from idealview.analysis.psychometric.posterior import Posterior
from idealview.analysis.status import Status
from idealview.arrays import Z95, Floats
from idealview.errors import InputError

DRAWS = 2000
_MEDIAN_AND_INTERVAL = (0.5, 0.025, 0.975)
_CLEAR_TREND = 1.645  # one-sided, at 5%
_SURE_TREND = 3.1  # at 0.1%, to read a threshold off past the levels tested


@dataclass(frozen=True)
class Fit:
    """A fitted psychometric curve. Everything that it returns is in the levels' own units."""

    counts: Counts
    chance: float | None
    axis: Axis
    posterior: Posterior
    curves: Candidates  # one for each point of the posterior
    overdispersion: float  # the correlation between trials at one level
    deviance: float
    p_value: float  # of the deviance, were the counts binomial about the curve
    # The log evidence for a plain curve that rises only so far, as a share of the way to 1.
    capped_evidence: Callable[[float], float]

    @property
    def rising(self) -> bool:
        return self.axis.span > 0

    @property
    def width(self) -> float:
        """From 5% to 95% of the rise: in the levels' units, or in log10 units on a log axis."""
        unit = abs(self.axis.span) / (np.log(10) if self.axis.log else 1)
        start, end = (self.curves.rises.solve(fraction) for fraction in (0.05, 0.95))
        width = float(self.posterior.quantiles(end - np.minimum(start, 1e9), 0.5) * unit)
        return width if np.isfinite(width) else np.nan  # some stimuli may never rise

    @property
    def guess(self) -> float:
        """The lower asymptote."""
        return float(self.posterior.quantiles(self.curves.guess, 0.5))

    @property
    def lapse(self) -> float:
        """How far the upper asymptote falls short of 1."""
        return float(self.posterior.quantiles(self.curves.lapse, 0.5))

    def threshold(self, criterion: float) -> Estimate:
        """The level at which the curve, guessing and lapses included, crosses the criterion."""
        check_criterion(criterion, self.chance)
        estimate = self._estimate(self.curves.threshold(criterion))
        is_mostly_below = self.counts.correct.sum() < criterion * self.counts.total.sum()
        if (
            estimate.status == Status.ABOVE_CRITERION and is_mostly_below
        ):  # the prior alone put it there
            return Estimate(status=Status.BELOW_CRITERION)
        return estimate

    def midpoint(self) -> Estimate:
        """The level at which the curve is halfway between its asymptotes."""
        return self._estimate(self.curves.rises.solve(0.5))

    def threshold_draws(self, criterion: float) -> Floats:
        """Equally weighted posterior draws, in an order unrelated to that of any other fit.

        A curve that never crosses the criterion gives ±inf, or 0 on a log axis.
        """
        check_criterion(criterion, self.chance)
        rng = np.random.default_rng(np.append(self.counts.correct, self.counts.total).astype(int))
        chosen = self.posterior.resample(DRAWS, rng=rng)
        return self.axis.level(self.curves.threshold(criterion)[chosen])

    def log_threshold_se(self, criterion: float) -> float:
        """The standard error of the threshold's natural log, for fits across conditions.

        It matches the 95% interval, so that it allows for a staircase's long tails. Where that is
        unbounded it matches the central 68%, or else is NaN.
        """
        check_criterion(criterion, self.chance)
        thresholds = self.curves.threshold(criterion)
        for z in (Z95, 1):
            ends = self.axis.level(self.posterior.quantiles(thresholds, ndtr([-z, z])))
            if np.isfinite(ends).all() and ends.min() > 0:
                return float(np.ptp(np.log(ends)) / (2 * z))
        return np.nan

    def predict(self, levels: ArrayLike) -> Floats:
        """The posterior median of accuracy, which meets each criterion at its threshold."""
        return self.posterior.quantiles(self.curves.accuracy(self.axis.position(levels)), 0.5)

    def band(self, levels: ArrayLike) -> tuple[Floats, Floats]:
        """The 95% interval of accuracy at each level."""
        accuracy = self.curves.accuracy(self.axis.position(levels))
        low, high = self.posterior.quantiles(accuracy, _MEDIAN_AND_INTERVAL[1:])
        return low, high

    def _estimate(self, positions: Floats) -> Estimate:
        """Summarise a position on the curves, and say how far the data support it."""
        if np.isfinite(self.axis.position(self.counts.levels)).sum() < 2:
            return Estimate(status=Status.TOO_FEW_LEVELS)
        summary = self.posterior.quantiles(positions, _MEDIAN_AND_INTERVAL)
        median, is_extrapolated = summary[0], abs(summary[0]) > 0.5
        needed = _SURE_TREND if is_extrapolated else _CLEAR_TREND
        flat = self.counts.trend() * np.sign(self.axis.span) < needed
        # A staircase shows little trend too, but it pins the threshold down.
        vague = flat and (np.isinf(summary).any() or summary[2] - summary[1] > 1)
        if np.isinf(median) or (vague and is_extrapolated):
            return Estimate(status=Status.BELOW_CRITERION if median > 0 else Status.ABOVE_CRITERION)
        if vague:
            return Estimate(status=Status.NO_TREND)
        levels = np.where(np.isfinite(summary), self.axis.level(summary), np.nan)
        value, low, high = levels if self.rising else levels[[0, 2, 1]]
        troubles = {
            Status.EXTRAPOLATED: is_extrapolated,
            Status.POOR_FIT: self.p_value < 0.001 and self.overdispersion > 0.05,
            Status.UNBOUNDED: not np.isfinite(levels).all(),
            Status.NOT_CONVERGED: self.posterior.effective_size < 200,
        }
        status = next((name for name, applies in troubles.items() if applies), Status.OK)
        return Estimate(float(value), float(low), float(high), status)


def check_criterion(criterion: float, chance: float | None) -> None:
    """Refuse a criterion that no curve can cross."""
    if not (chance or 0) < criterion < 1:
        raise InputError(
            f"The criterion must be a proportion above chance ({chance or 0:g}) and under 1, "
            f"not {criterion:g}."
        )
