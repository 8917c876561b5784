"""The shapes of psychometric curves, for staircases and fits alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr, ndtri

from idealview.arrays import Floats


@dataclass(frozen=True)
class Sigmoid:
    """A rise from 0 to 1, placed by its midpoint and its width from 5% to 95%."""

    cdf: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]

    def __call__(self, x: Floats, midpoint: Floats, width: Floats) -> Floats:
        centre, extent = self._centre_and_extent()
        return self.cdf((x - midpoint) * (extent / width) + centre)

    def solve(self, share: Floats, midpoint: Floats, width: Floats) -> Floats:
        """Where the rise reaches `share`: −inf for a share up to 0, and inf from 1."""
        centre, extent = self._centre_and_extent()
        with np.errstate(divide="ignore"):
            return midpoint + (self.inverse(np.clip(share, 0, 1)) - centre) * (width / extent)

    def _centre_and_extent(self) -> tuple[float, float]:
        low, centre, high = self.inverse(np.array([0.05, 0.5, 0.95]))
        return centre, high - low


NORMAL = Sigmoid(ndtr, ndtri)
LOGISTIC = Sigmoid(expit, logit)
# A function of log level. It has reached 1 by x = 4, past which exp() could overflow.
WEIBULL = Sigmoid(
    lambda x: 1 - np.exp(-np.exp(np.minimum(x, 4.0))), lambda p: np.log(-np.log1p(-p))
)


def accuracy_afc(d_prime: ArrayLike, alternatives: float) -> Floats:
    """An unbiased observer's accuracy among M alternatives: ∫ φ(x) Φ(x + d′)^(M − 1) dx."""
    x = np.linspace(-9, 9, 145)
    density = np.exp(-(x**2) / 2)
    return ndtr(np.add.outer(d_prime, x)) ** (alternatives - 1) @ (density / density.sum())


@cache
def power_d_prime(chance: float) -> Sigmoid:
    """The rise, over log level, among 1/chance alternatives if d′ is a power of the level.

    This is the shape of an ideal observer's curve. For two alternatives it is 2Φ(k·xᵇ) − 1.
    """
    grid, step = np.linspace(-10, np.log(9), 1500, retstep=True)  # of log d′
    shares = (accuracy_afc(np.exp(grid), 1 / chance) - chance) / (1 - chance)
    shares[[0, -1]] = 0, 1
    slopes = np.diff(shares, append=1) / step
    intercepts = shares - slopes * grid

    def cdf(x: Floats) -> Floats:
        # On an even grid, this is several times faster than np.interp.
        x = np.clip(x, grid[0], grid[-1])
        index = ((x - grid[0]) * (1 / step)).astype(np.intp)
        x *= slopes.take(index, mode="clip")
        x += intercepts.take(index, mode="clip")
        return x

    return Sigmoid(cdf, lambda p: np.interp(p, shares[1:-1], grid[1:-1], -np.inf, np.inf))


def between_asymptotes(share: Floats, chance: ArrayLike, lapse: ArrayLike) -> Floats:
    """The proportion correct, `share` of the way from chance to 1 − lapse."""
    chance = np.asarray(chance)
    return chance + (1 - chance - np.asarray(lapse)) * share


def weibull(
    log10_level: ArrayLike,
    log10_threshold: ArrayLike,
    slope: ArrayLike,
    chance: ArrayLike,
    lapse: ArrayLike,
) -> Floats:
    """The Weibull curve with its usual parameters. All arguments broadcast."""
    exponent = np.log(10) * np.multiply(slope, np.subtract(log10_level, log10_threshold))
    return between_asymptotes(WEIBULL.cdf(exponent), chance, lapse)
