"""Accuracy against level: fitted to trials, or measured by simulating a model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from idealview.analysis.psychometric.counts import Counts
from idealview.analysis.psychometric.fitted import Fit
from idealview.arrays import Floats
from idealview.scales import Scale

SIMULATED_TRIALS = 1000  # the fewest behind a point of a model's curve


@dataclass(frozen=True, eq=False)
class Curve(ABC):
    """A psychometric curve, as every `Threshold` holds it.

    `predict` gives its accuracy at any level, and `band` the 95% interval of that.

    Parameters
    ----------
    levels : array, (points,)
        Where accuracy was measured: contrast, jitter SD in degrees, or a table's own units.
    accuracy : array, (points,)
        The proportion correct that was measured there, or Φ(d′/2) if `is_bias_free`.
    chance : float or None
        The accuracy of guessing, or None if it was fitted.
    is_bias_free : bool
        Whether the trials were yes/no, and accuracy is that of an unbiased observer.

    Examples
    --------
    >>> from idealview.analysis import fit_psychometric
    >>> curve = fit_psychometric([0.01, 0.02, 0.04, 0.08], [59, 68, 84, 97], 100, chance=0.5).curve
    >>> curve.accuracy
    array([0.59, 0.68, 0.84, 0.97])
    >>> curve.predict([0.03]).round(2)
    array([0.77])
    """

    levels: Floats
    accuracy: Floats
    chance: float | None
    is_bias_free: bool

    @abstractmethod
    def predict(self, levels: ArrayLike) -> Floats:
        """The accuracy at each level."""

    @abstractmethod
    def band(self, levels: ArrayLike) -> tuple[Floats, Floats]:
        """The low and high ends of the 95% interval at each level; NaN for a simulated model."""


@dataclass(frozen=True, eq=False)
class FittedCurve(Curve):
    """A posterior over curves. It predicts beyond the levels tested, with a wider band."""

    trials: Floats  # at each level
    fit: Fit = field(repr=False)
    fitted_on: Scale | None = None  # where the fit is against strength, and not level

    @classmethod
    def through(
        cls, data: Counts, fit: Fit, *, is_bias_free: bool = False, fitted_on: Scale | None = None
    ) -> "FittedCurve":
        """`data` are on the fit's axis, and in its measure of accuracy."""
        levels = fitted_on.level(data.levels) if fitted_on else data.levels
        accuracy = data.correct / data.total
        return cls(levels, accuracy, fit.chance, is_bias_free, data.total, fit, fitted_on)

    @property
    def levels_tested(self) -> Floats:
        """Those that were fitted, of which `levels` may be bins."""
        tested = self.fit.counts.levels
        return self.fitted_on.level(tested) if self.fitted_on else tested

    @property
    def rising(self) -> bool:
        """Whether accuracy rises with level."""
        return self.fit.rising == (self.fitted_on is None or self.fitted_on.rises)

    def predict(self, levels: ArrayLike) -> Floats:
        return self.fit.predict(self._on_axis(levels))

    def band(self, levels: ArrayLike) -> tuple[Floats, Floats]:
        return self.fit.band(self._on_axis(levels))

    def strength_draws(self, criterion: float, scale: Scale) -> Floats:
        """Posterior draws of the threshold strength."""
        draws = self.fit.threshold_draws(criterion)
        with np.errstate(divide="ignore"):
            return draws if self.fitted_on else scale.strength(np.maximum(draws, 0))

    def _on_axis(self, levels: ArrayLike) -> ArrayLike:
        with np.errstate(divide="ignore"):
            return self.fitted_on.strength(levels) if self.fitted_on else levels


@dataclass(frozen=True, eq=False)
class SimulatedCurve(Curve):
    """No shape is assumed, since a limited model's accuracy can level off or fall again."""

    strengths: Floats = field(repr=False)  # of the levels, rising
    scale: Scale

    def predict(self, levels: ArrayLike) -> Floats:
        """NaN outside the levels simulated."""
        with np.errstate(divide="ignore"):
            inside = np.clip(levels, self.levels.min(), self.levels.max()) == levels
            return np.where(inside, self.at_strength(self.scale.strength(levels)), np.nan)

    def band(self, levels: ArrayLike) -> tuple[Floats, Floats]:
        return np.full(np.shape(levels), np.nan), np.full(np.shape(levels), np.nan)

    def at_strength(self, strengths: ArrayLike) -> Floats:
        """Interpolated in probits against log strength, and level beyond the ends."""
        margin = 0.5 / SIMULATED_TRIALS
        probits = ndtri(np.clip(self.accuracy, margin, 1 - margin))
        return ndtr(np.interp(np.log(strengths), np.log(self.strengths), probits))
