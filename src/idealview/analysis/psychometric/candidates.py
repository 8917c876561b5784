"""Candidate psychometric curves: one for each point of a posterior."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from idealview.arrays import Floats
from idealview.psychometric import Sigmoid, between_asymptotes

_HALVINGS = 10  # of the gap; a straight line then finishes the search


@dataclass(frozen=True)
class Rises:
    """n rises from 0 to 1 over an axis's positions. Each parameter has shape (n,)."""

    sigmoid: Sigmoid
    midpoint: Floats
    width: Floats

    def risen(self, positions: Floats) -> Floats:
        """How far each has risen at `positions`, which broadcast against (n,)."""
        return self.sigmoid(positions, self.midpoint, self.width)

    def solve(self, fraction: ArrayLike) -> Floats:
        """Where each reaches `fraction`: −inf for a fraction up to 0, and inf from 1."""
        return self.sigmoid.solve(np.asarray(fraction), self.midpoint, self.width)


@dataclass(frozen=True)
class MixedRises(Rises):
    """On a share of trials, such as those of a hard view, the rise comes later by `gap`."""

    hard_probability: Floats
    gap: float

    def risen(self, positions: Floats) -> Floats:
        easy, hard = super().risen(positions), super().risen(positions - self.gap)
        return easy + self.hard_probability * (hard - easy)

    def solve(self, fraction: ArrayLike) -> Floats:
        fraction = np.asarray(fraction, dtype=float)
        easy = super().solve(fraction)
        crosses = np.isfinite(easy)
        low, step = np.where(crosses, easy, 0), self.gap
        for _ in range(_HALVINGS):
            step /= 2
            low += step * (self.risen(low + step) < fraction)
        below, above = self.risen(low), self.risen(low + step)
        rest = (fraction - below) / np.maximum(above - below, 1e-300)
        return np.where(crosses, low + step * rest.clip(0, 1), easy)


@dataclass(frozen=True)
class Candidates:
    """n rises, each between its asymptotes."""

    rises: Rises
    guess: Floats
    lapse: Floats
    _thresholds: dict[float, Floats] = field(default_factory=dict, init=False, repr=False)

    def accuracy(self, positions: Floats) -> Floats:
        """(positions, n)"""
        return between_asymptotes(self.rises.risen(positions[..., None]), self.guess, self.lapse)

    def threshold(self, criterion: float) -> Floats:
        """Where each curve reaches the criterion. It is kept, since every model's ratio asks."""
        if criterion not in self._thresholds:
            room = np.maximum(1 - self.guess - self.lapse, 1e-12)
            self._thresholds[criterion] = self.rises.solve((criterion - self.guess) / room)
        return self._thresholds[criterion]
