"""A model's response probabilities on a person's trials, at any amount of internal noise."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from idealview.arrays import Bools, Floats, Ints, batches

_STEPS = 8  # between two simulated ratios


@dataclass(frozen=True, eq=False)
class Predictions:
    """Log probabilities (ratios, trials, choices), at ratios of internal to external noise SD.

    The simulated ratios are evenly spaced in log. A cubic fills in the finer `ratios`.
    """

    simulated_ratios: Floats
    logs: Floats

    def __getitem__(self, trials: Ints | Bools) -> "Predictions":
        return Predictions(self.simulated_ratios, self.logs[:, trials])

    def biased(self, bias: Floats) -> "Predictions":
        """With each response's probability weighted by exp(`bias`)."""
        return Predictions(self.simulated_ratios, self.logs + bias.astype(self.logs.dtype))

    @property
    def choices(self) -> int:
        return self.logs.shape[-1]

    @cached_property
    def ratios(self) -> Floats:
        first, last = self.simulated_ratios[[0, -1]]
        return np.geomspace(first, last, (len(self.simulated_ratios) - 1) * _STEPS + 1)

    def at(self, step: int) -> Floats:
        """The probabilities (trials, choices) at `ratios[step]`."""
        return _filled_in(self._weights[[step]], self.logs)[0].T

    def of(self, answers: Ints) -> Floats:
        """The probability of one answer on each trial, (ratios, trials)."""

        def of_some(trials: slice) -> Floats:
            probabilities = _filled_in(self._weights, self.logs[:, trials])
            return probabilities[:, answers[trials], np.arange(probabilities.shape[-1])]

        return np.hstack([of_some(part) for part in batches(len(answers), 2**14 // self.choices)])

    @property
    def _weights(self) -> Floats:
        return _cubic_weights(len(self.simulated_ratios))


def _filled_in(weights: Floats, logs: Floats) -> Floats:
    """Probabilities (steps, choices, trials)."""
    odds = np.exp(np.tensordot(weights, logs.swapaxes(1, 2), 1))
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def _cubic_weights(count: int) -> Floats:
    """Lagrange's, on the four nearest of `count` simulated ratios: (ratios, simulated ratios)."""
    places = np.arange((count - 1) * _STEPS + 1) / _STEPS
    firsts = np.clip(places.astype(int) - 1, 0, count - 4)
    near = np.vander(places - firsts, 4) @ np.linalg.inv(np.vander(np.arange(4), 4))
    weights = np.zeros((len(places), count), np.float32)
    np.put_along_axis(weights, firsts[:, None] + np.arange(4), near, axis=1)
    return weights
