"""Procedures choose each trial's strength. They are asked and told, and know no screen."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.psychometric import weibull

SLOPES = np.geomspace(0.5, 4.0, 7)  # mixed views and vertex noise give shallow curves
_RULED_OUT = 1e-5  # a threshold this improbable has no say in the next level
_BEYOND_THE_ENDS = [1.15, 1.3, 1.5, 2, 3]
_LAPSE = 0.02


class Procedure(Protocol):
    def ask(self) -> float: ...

    def tell(self, strength: float, correct: bool) -> None: ...


class Quest:
    """QUEST+ (Watson 2017) over Weibull curves of several slopes, with a flat prior.

    It picks the strength whose outcome is expected to leave the least entropy in the threshold at
    `criterion`, whatever the slope (Prins 2013). So no trial is spent on the slope for its own
    sake, and the levels stay near the criterion even where the curve is shallow.
    """

    def __init__(self, strengths: Floats, chance: float, criterion: float) -> None:
        lapse = min(_LAPSE, (1 - criterion) / 2)
        rise = (criterion - chance) / (1 - chance - lapse)
        logs = np.log10(strengths)
        # Thresholds past either end draw the levels to that end, where they tell the most.
        beyond = np.log10(_BEYOND_THE_ENDS)
        self.thresholds = 10 ** np.r_[logs[0] - beyond[::-1], logs, logs[-1] + beyond]
        scale_points = np.log10(self.thresholds)[:, None] - np.log10(-np.log1p(-rise)) / SLOPES
        self._strengths = strengths
        self._by_strength = weibull(logs[:, None, None], scale_points, SLOPES, chance, lapse)
        self._by_threshold = self._by_strength.transpose(1, 2, 0).copy()
        self.posterior = np.full(scale_points.shape, 1 / scale_points.size)  # (thresholds, slopes)

    def ask(self) -> float:
        """Least expected entropy is most information: H(outcome) − E[H(outcome | threshold)]."""
        marginal = self.posterior.sum(axis=1)
        likely = np.flatnonzero(marginal > _RULED_OUT)
        kept = slice(likely[0], likely[-1] + 1)
        slopes = self.posterior[kept] / marginal[kept, None]
        p_correct = (slopes[:, None] @ self._by_threshold[kept])[:, 0]  # (thresholds, strengths)
        weights = marginal[kept] / marginal[kept].sum()
        information = _entropy(weights @ p_correct) - weights @ _entropy(p_correct)
        return float(self._strengths[information.argmax()])

    def tell(self, strength: float, correct: bool) -> None:
        p_correct = self._by_strength[np.abs(self._strengths - strength).argmin()]
        self.posterior *= p_correct if correct else 1 - p_correct
        self.posterior /= self.posterior.sum()
        np.maximum(self.posterior, 1e-200, out=self.posterior)  # denormal numbers are slow


class EasedIn:
    """Holds a procedure to no less than each of some falling strengths, for its first trials."""

    def __init__(self, inner: Procedure, floors: Sequence[float]) -> None:
        self._inner, self._floors = inner, list(floors)

    def ask(self) -> float:
        return max([self._inner.ask(), *self._floors[:1]])

    def tell(self, strength: float, correct: bool) -> None:
        self._inner.tell(strength, correct)
        del self._floors[:1]


class UpDown:
    """A transformed up-down staircase (Levitt 1971), on any additive axis.

    It steps down after `down` right answers in a row and up after `up` wrong ones. Each reversal
    moves on to the next of `steps`, and the last is kept.
    """

    def __init__(
        self, start: float, steps: Sequence[float], down: int, up: int, bounds: tuple[float, float]
    ) -> None:
        if not steps or min(steps) <= 0:
            raise InputError(f"a staircase's steps must be positive, but are {list(steps)}.")
        self._steps, self._needed, self._bounds = list(steps), {-1: down, 1: up}, bounds
        self._value = float(np.clip(start, *bounds))
        self._run = self._last_move = 0

    def ask(self) -> float:
        return self._value

    def tell(self, strength: float, correct: bool) -> None:
        move = -1 if correct else 1
        self._run = self._run + move if self._run * move > 0 else move
        if abs(self._run) < self._needed[move]:
            return
        if move == -self._last_move and len(self._steps) > 1:
            del self._steps[0]
        self._value = float(np.clip(self._value + move * self._steps[0], *self._bounds))
        self._run, self._last_move = 0, move


class InDecibels:
    """Runs a procedure on 20 log10 of strength."""

    def __init__(self, inner: Procedure) -> None:
        self._inner = inner

    def ask(self) -> float:
        return 10 ** (self._inner.ask() / 20)

    def tell(self, strength: float, correct: bool) -> None:
        self._inner.tell(decibels(strength), correct)


class ConstantStimuli:
    """Every strength once, in random order, and then again."""

    def __init__(self, strengths: Floats, *, rng: np.random.Generator) -> None:
        self._strengths, self._rng = strengths, rng
        self._queue = list(rng.permutation(strengths))

    def ask(self) -> float:
        return float(self._queue[-1])

    def tell(self, strength: float, correct: bool) -> None:
        self._queue.pop()
        self._queue = self._queue or list(self._rng.permutation(self._strengths))


def decibels(strength: float) -> float:
    return 20 * float(np.log10(strength))


def _entropy(p: Floats) -> Floats:
    right, wrong = np.maximum(p, 1e-300), np.maximum(1 - p, 1e-300)
    return -right * np.log(right) - wrong * np.log(wrong)
