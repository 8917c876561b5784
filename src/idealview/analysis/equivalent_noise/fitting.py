"""Threshold energy against noise: E = slope × (N + Neq), by least squares on log E.

For a given Neq the best slope has a closed form, so the fit is a search along Neq alone. Intervals
come from the profile likelihood: they span every pair (Neq, slope) that fits well enough.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, stdtrit

from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.arrays import Z95, Floats, batches
from idealview.errors import InputError

_SEARCH_MARGIN = 12.0  # in log Neq, past the noise levels tested: as good as 0 or infinity
_GRID = 401
_EXCESS_SCATTER_P = 0.01


@dataclass(frozen=True, eq=False)
class NoiseFit:
    """Equivalent noise, in the units of N, and the slope, which is E/N in strong noise.

    `predict` gives the fitted threshold energy at any noise density, and `band` its 95% interval.

    Parameters
    ----------
    equivalent_noise, slope : Estimate
    noise, energy : array, (points,)
        What was fitted.
    labels : dict
        Whose it is, and its factors.

    Examples
    --------
    >>> from idealview.analysis import fit_equivalent_noise
    >>> fit = fit_equivalent_noise([0, 1, 4, 16], [201, 298, 603, 1795])
    >>> fit.predict([8]).round(-1)
    array([1000.])
    """

    equivalent_noise: Estimate
    slope: Estimate
    # Neq and slope, even where they are unbounded.
    best: tuple[float, float] = field(default=(np.nan, np.nan), repr=False)
    # The edge of the 95% region, as rows of Neq, lowest slope and highest slope.
    region: Floats = field(default_factory=lambda: np.full((3, 1), np.nan), repr=False)
    noise: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    energy: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    labels: dict[str, Any] = field(default_factory=dict)

    @property
    def status(self) -> Status:
        return self.equivalent_noise.status

    def predict(self, noise: ArrayLike) -> Floats:
        """The threshold energy at each noise density."""
        equivalent_noise, slope = self.best
        return slope * (np.asarray(noise, dtype=float) + equivalent_noise)

    def band(self, noise: ArrayLike) -> tuple[Floats, Floats]:
        """The 95% interval of threshold energy at each noise density."""
        equivalent_noise, lowest, highest = self.region
        total = np.add.outer(noise, equivalent_noise)
        return (total * lowest).min(axis=-1), (total * highest).max(axis=-1)


@dataclass(frozen=True)
class _Profile:
    noise: Floats
    log_energy: Floats
    weights: Floats

    def at(self, log_neq: Floats) -> tuple[Floats, Floats]:
        """The least sum of squares at each log Neq, and the log slope that gives it."""
        squares, log_slope = np.empty((2, len(log_neq)))
        for part in batches(len(log_neq), 10**6 // len(self.noise)):
            logs = self.log_energy - np.log(np.exp(log_neq[part, None]) + self.noise)
            log_slope[part] = logs @ self.weights / self.weights.sum()
            squares[part] = (logs - log_slope[part, None]) ** 2 @ self.weights
        return squares, log_slope

    def minimum(self, grid: Floats) -> float:
        for _ in range(7):
            best = int(self.at(grid)[0].argmin())
            log_neq = float(grid[best])
            grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 21)
        return log_neq

    def edge(self, start: float, end: float, limit: float) -> float:
        """The log Neq furthest from `start`, toward `end`, with squares within the limit."""
        for count in (_GRID, 41, 41, 41):
            grid = np.linspace(start, end, count)
            last = np.flatnonzero(self.at(grid)[0] <= limit).max(initial=0)
            start, end = float(grid[last]), float(grid[min(last + 1, count - 1)])
        return start


def fit_equivalent_noise(
    noise: ArrayLike, energy: ArrayLike, log_energy_se: ArrayLike | None = None
) -> NoiseFit:
    """Fit E = slope × (N + Neq) to threshold energies, by least squares on log E.

    Parameters
    ----------
    noise : array, (points,)
        Each noise density N, which is not an SD. Some may be 0.
    energy : array, (points,)
        The threshold energy E in each, in the same units.
    log_energy_se : array, (points,)
        The standard error of each natural log of energy. Without it, or where the points scatter
        clearly more than it allows, the scatter about the fit sets the intervals.

    Returns
    -------
    NoiseFit

    Examples
    --------
    >>> from idealview.analysis import fit_equivalent_noise
    >>> fit = fit_equivalent_noise([0, 1, 4, 16], [201, 298, 603, 1795])
    >>> round(fit.equivalent_noise.value, 1), round(fit.slope.value)
    (2.0, 100)
    """
    noise, energy = np.asarray(noise, dtype=float), np.asarray(energy, dtype=float)
    errors = np.broadcast_to(1.0 if log_energy_se is None else log_energy_se, energy.shape)
    if noise.ndim != 1 or noise.shape != energy.shape:
        raise InputError("Give one noise density for each energy.")
    if not (np.isfinite([noise, energy, errors]) & [noise >= 0, energy > 0, errors > 0]).all():
        raise InputError("Noise must be 0 or more, and energies and their errors above 0.")
    fit = _fit(noise, energy, errors, has_errors=log_energy_se is not None)
    return replace(fit, noise=noise, energy=energy)


def _fit(noise: Floats, energy: Floats, errors: Floats, *, has_errors: bool) -> NoiseFit:
    if len(np.unique(noise)) < 2:
        return NoiseFit(
            Estimate(status=Status.TOO_FEW_LEVELS), Estimate(status=Status.TOO_FEW_LEVELS)
        )

    profile = _Profile(noise, np.log(energy), errors**-2.0)
    floor, ceiling = (
        np.log(noise[noise > 0].min()) - _SEARCH_MARGIN,
        np.log(noise.max()) + _SEARCH_MARGIN,
    )
    log_neq = profile.minimum(np.linspace(floor, ceiling, _GRID))
    (least,), (log_slope,) = profile.at(np.array([log_neq]))
    best = float(np.exp(log_neq)), float(np.exp(log_slope))
    # In the last unit of the search the profile is flat to rounding error.
    neq, slope = (np.nan, np.nan) if log_neq > ceiling - 1 else best
    neq = 0.0 if log_neq < floor + 1 and noise.all() else neq

    limit = least + _allowance(least, len(noise) - 2, known=has_errors)
    if np.isnan(limit):
        return NoiseFit(
            Estimate(neq, status=Status.NO_INTERVAL),
            Estimate(slope, status=Status.NO_INTERVAL),
            best,
        )
    low, high = profile.edge(log_neq, floor, limit), profile.edge(log_neq, ceiling, limit)
    grid = np.linspace(low, high, _GRID)
    squares, log_slopes = profile.at(grid)
    play = np.sqrt(np.maximum(limit - squares, 0) / profile.weights.sum())
    region = np.exp([grid, log_slopes - play, log_slopes + play])

    has_low, has_high = low > floor, high < ceiling
    slope_status = Status.OK if has_high else Status.UNBOUNDED
    return NoiseFit(
        Estimate(
            neq,
            float(region[0, 0]) if has_low else 0.0,
            float(region[0, -1]) if has_high else np.nan,
            slope_status if has_low else Status.UNBOUNDED,
        ),
        Estimate(
            slope, float(region[1].min()) if has_high else 0.0, float(region[2].max()), slope_status
        ),
        best,
        region,
    )


def _allowance(least: float, freedom: int, *, known: bool) -> float:
    """How far the sum of squares may rise above its least value within a 95% interval."""
    if known and (freedom == 0 or chdtrc(freedom, least) > _EXCESS_SCATTER_P):
        return Z95**2
    return float(stdtrit(freedom, 0.975) ** 2 * least / freedom) if freedom else np.nan
