"""A curve for a test set whose objects or views are far from equally easy.

Someone who confuses two of four objects levels off at 75%. Pooled, such trials look like a shallow
curve that will rise further. So each stimulus gets a curve of its own, and their mean is read.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, expit, logit, logsumexp

from idealview.analysis.psychometric import priors
from idealview.analysis.psychometric.candidates import Candidates, Rises
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.psychometric.posterior import sample
from idealview.arrays import Bools, Floats, Ints, batches
from idealview.psychometric import between_asymptotes
from idealview.streams import stream

_UNEQUAL_P = 0.003  # that the stimuli would differ so much by chance
_UNEQUAL_P_OF_TWO = 1e-5  # with two choices, milder differences are better left to the pooled curve
_DELAYS = np.linspace(-2.5, 2.5, 11)  # of a stimulus's rise, in SDs over the stimuli
_CEILINGS = np.linspace(0, 0.95, 20)  # the accuracy at which a stimulus may level off
_USUAL_SPREAD = 0.5  # of the delays, in ln level
_USUAL_SHARE_SHORT = 0.25  # of the stimuli, that level off early
_SEARCH = np.linspace(-1.5, 2.5, 33)  # positions at which a crossing is first looked for
_HALVINGS = 8


@dataclass(frozen=True)
class MeanRises(Rises):
    """The mean of the stimuli's rises. Some come earlier or later, and some stop short."""

    delays: Floats  # (delays, n)
    heights: Floats  # (delays, n): what the stimuli with each delay add, once they have risen

    def risen(self, positions: Floats) -> Floats:
        parts = zip(self.delays, self.heights, strict=True)
        return np.sum([height * Rises.risen(self, positions - delay) for delay, height in parts], 0)

    def solve(self, fraction: ArrayLike) -> Floats:
        above = self.risen(_SEARCH[:, None]) > np.asarray(fraction)
        first, step = above.argmax(axis=0), _SEARCH[1] - _SEARCH[0]
        high = _SEARCH[first]
        for _ in range(_HALVINGS):
            step /= 2
            high -= step * (self.risen(high - step) > np.asarray(fraction))
        return np.where(first > 0, high - step / 2, np.where(above[0], -np.inf, np.inf))


def refit_by_stimulus(fit: Fit, levels: Floats, correct: Bools, objects: Ints, views: Ints) -> Fit:
    """The `fit` of these trials or, if their stimuli clearly differ, one that allows for that.

    A stimulus is an object, a view, or an object in a view: whichever differ most clearly. All
    must be equally likely to be shown.
    """
    groupings = objects, views, objects * (views.max() + 1) + views
    positions = fit.axis.position(fit.counts.levels)
    row = np.abs(fit.axis.position(levels)[:, None] - positions).argmin(axis=1)
    expected = (fit.curves.accuracy(positions) @ fit.posterior.weights)[row]
    codes = [np.unique(each, return_inverse=True)[1] for each in groupings]
    p_values = [_p_of_equal_stimuli(each, correct, expected) for each in codes]
    if min(p_values) > (_UNEQUAL_P_OF_TWO if fit.chance == 0.5 else _UNEQUAL_P):
        return fit
    stimulus = codes[int(np.argmin(p_values))]
    outcomes = np.zeros((stimulus.max() + 1, 2, len(positions)), np.float32)
    np.add.at(outcomes, (stimulus, correct.astype(int), row), 1)
    return _refit(fit, positions, outcomes.reshape(len(outcomes), -1))


def _p_of_equal_stimuli(stimulus: Ints, correct: Bools, expected: Floats) -> float:
    if not 0 < stimulus.max() < len(stimulus) / 2:
        return 1.0
    surplus = np.bincount(stimulus, correct - expected)
    variance = np.bincount(stimulus, expected * (1 - expected))
    statistic = surplus**2 @ (1 / variance) - surplus.sum() ** 2 / variance.sum()
    return float(chdtrc(stimulus.max(), statistic))


def _refit(fit: Fit, positions: Floats, outcomes: Floats) -> Fit:
    """`outcomes` has a row for each stimulus: the wrong answers at each level, then the right."""
    assert fit.chance is not None
    chance, axis, sigmoid = fit.chance, fit.axis, fit.curves.rises.sigmoid
    # A kind of stimulus has a delay and a height. Those that stop short have the middle delay.
    delay_of = np.append(np.arange(len(_DELAYS)), np.full(len(_CEILINGS), len(_DELAYS) // 2))
    height_of = np.append(np.ones(len(_DELAYS)), (_CEILINGS - chance) / (1 - chance))
    delay_prior = np.exp(-(_DELAYS**2) / 2) / np.exp(-(_DELAYS**2) / 2).sum()
    ceiling_prior = _ceiling_prior(chance)

    def parts(z: Floats) -> tuple[Rises, Floats, Floats]:
        delays = np.outer(_DELAYS, _USUAL_SPREAD * np.exp(0.7 * z[3])) / abs(axis.span)
        return priors.rises(z[0], z[1], sigmoid, axis), delays, priors.lapse(z[2], 1 - chance)

    def log_joint(z: Floats) -> Floats:
        """Of each stimulus's outcomes and its kind, (stimuli, kinds, n)."""
        rises, delays, lapse = parts(z)
        risen = rises.risen(positions[:, None, None] - delays).astype(np.float32)[:, delay_of]
        rates = between_asymptotes(risen * height_of[:, None], chance, lapse).astype(np.float32)
        rates = rates.clip(1e-6, 1 - 1e-6)
        stuck = expit(logit(_USUAL_SHARE_SHORT) + 1.2 * z[4])
        prior = np.vstack([np.outer(delay_prior, 1 - stuck), np.outer(ceiling_prior, stuck)])
        return np.tensordot(outcomes, np.log(np.vstack([1 - rates, rates])), 1) + np.log(prior)

    def in_batches(z: Floats) -> list[Floats]:
        return [z[:, part] for part in batches(z.shape[1], 2**14 // max(outcomes.shape))]

    def log_likelihood(z: Floats) -> Floats:
        return np.hstack([logsumexp(log_joint(each), axis=1).sum(axis=0) for each in in_batches(z)])

    def draw_kinds(z: Floats) -> Ints:
        logs = log_joint(z)
        return (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)

    posterior, rng = sample(log_likelihood, 5), stream(0, "kinds of stimulus")
    kinds = np.hstack([draw_kinds(each) for each in in_batches(posterior.points)])
    rises, delays, lapse = parts(posterior.points)
    heights = np.zeros_like(delays)
    np.add.at(heights, (delay_of[kinds], np.arange(len(lapse))), height_of[kinds] / len(kinds))
    mean = MeanRises(sigmoid, rises.midpoint, rises.width, delays, heights)
    curves = Candidates(mean, np.full_like(lapse, chance), lapse)
    deviance, p_value = fit.counts.goodness(curves.accuracy(positions) @ posterior.weights, 3)
    return replace(fit, posterior=posterior, curves=curves, deviance=deviance, p_value=p_value)


def _ceiling_prior(chance: float) -> Floats:
    """Half are spread evenly. The rest are mistaken, guessed, or confused with one other."""
    probabilities = np.full(len(_CEILINGS), 0.5 / len(_CEILINGS))
    for ceiling in (0, chance, 0.5):
        probabilities[np.abs(_CEILINGS - ceiling).argmin()] += 0.5 / 3
    return probabilities
