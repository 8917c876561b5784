"""Internal noise from two answers to each noisy stimulus (Burgess & Colborne 1988).

Unless it is a lapse, a trial is right when a normal decision variable passes a bound that depends
on the level. The external noise is the part of that variable which two passes share, and two other
trials of the same view do not. No observer is assumed.
"""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, ndtr, ndtri, softmax

from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.analysis.trialwise.comparison import FEWEST_STIMULI
from idealview.arrays import Floats, Ints, batches
from idealview.psychometric import accuracy_afc
from idealview.streams import stream

# The share of trials that are guessed. Near threshold, nothing tells a lapse from internal noise.
MOST_LAPSES = 0.03
_RESAMPLES = 1000
_TERMS = 200  # of the tetrachoric series, which then holds up to the last of the correlations
_CORRELATIONS = np.linspace(-0.5, 0.99, 299)
_HIGHEST_RATIO = 10  # past it, the passes share under 1% of their variance
_FEWEST_ERRORS = 10


def noise_ratio(right: Floats, log_levels: Floats, views: Ints, choices: int) -> Estimate:
    """Internal SD ÷ external SD, from outcomes (pairs, 2). `views` numbers the clean stimuli.

    The interval holds at any lapse rate up to `MOST_LAPSES`, and the value takes half of that.
    """
    if len(right) < FEWEST_STIMULI:
        return Estimate(status=Status.TOO_FEW_TRIALS)
    if min(right.sum(), right.size - right.sum()) < _FEWEST_ERRORS:
        return Estimate(
            status=Status.TOO_FEW_ERRORS if right.mean() > 0.5 else Status.TOO_FEW_RIGHT
        )
    accuracy = _accuracy_by_level(right.mean(axis=1), log_levels)
    residuals, by_view = right - accuracy[:, None], _view_sums(views)
    slopes = _covariance_slopes(residuals, accuracy)
    same_noise, same_view = _resampled_covariances(residuals, slopes, by_view)

    def external_fractions(lapse: float) -> Floats:
        """Of the variance that remains within a view."""
        terms = (1 - lapse) * _tetrachoric_terms(_bounds(accuracy, lapse, choices))
        of_noise = _correlation(same_noise, (terms**2).sum(axis=0))
        of_view = _correlation(same_view, _within_views(terms, by_view)) if same_view.any() else 0
        return (of_noise - of_view) / np.maximum(1 - of_view, 1e-9)

    least, middle, most = map(external_fractions, (0, MOST_LAPSES / 2, MOST_LAPSES))
    tail = _tail(abs(most[0] - least[0]) / max(middle.std(), 1e-9))
    quantiles = np.array([middle[0], np.quantile(most, 1 - tail), np.quantile(least, tail)])
    correlations = np.maximum(_of_one_answer(quantiles, right.mean(), choices), 1e-9)
    value, low, high = np.sqrt(1 / correlations - 1).tolist()
    if high > _HIGHEST_RATIO:
        value = value if value < _HIGHEST_RATIO else math.nan
        return Estimate(value, min(low, _HIGHEST_RATIO), status=Status.UNBOUNDED)
    return Estimate(value, low, high)


def _resampled_covariances(residuals: Floats, slopes: Floats, by_view: csr_array) -> Floats:
    """Summed over stimuli: between their passes, and with others of their view. (2, resamples)

    This is the Bayesian bootstrap, but the first resample is the data. Accuracy is not fitted
    again, so `slopes` take out the part of each change that a new fit would explain.
    """
    products, means = residuals.prod(axis=1), residuals.mean(axis=1)
    rng, sums = stream(0, "double pass"), []
    for part in batches(_RESAMPLES, 2**22 // len(means)):
        weights = rng.standard_exponential((len(means), part.stop - part.start))
        if part.start == 0:
            weights[:, 0] = 1
        weights /= weights.mean(axis=0)
        same_noise = (products - slopes * means) @ weights + slopes @ means
        sums.append([same_noise, _within_views(means[:, None] * weights, by_view)])
    return np.hstack(sums)


def _covariance_slopes(residuals: Floats, accuracy: Floats) -> Floats:
    """How each stimulus's covariance between passes changes with its accuracy."""
    bounds = ndtri(accuracy)
    r = _correlation(residuals.prod(axis=1).sum(), (_tetrachoric_terms(bounds) ** 2).sum(axis=0))
    return 2 * (ndtr(bounds * np.sqrt((1 - r) / (1 + r))) - accuracy)


def _view_sums(views: Ints) -> csr_array:
    """(views, stimuli): sums each view's stimuli, over the root of one less than their number."""
    others = np.bincount(views)[views] - 1
    scale = np.divide(1, np.sqrt(others), out=np.zeros(len(views)), where=others > 0)
    return csr_array((scale, (views, np.arange(len(views)))))


def _within_views(columns: Floats, by_view: csr_array) -> Floats:
    """For each column, the sum over stimuli of their mean product with others of their view."""
    return ((by_view @ columns) ** 2).sum(axis=0) - by_view.power(2).sum(axis=0) @ columns**2


def _accuracy_by_level(right: Floats, log_levels: Floats) -> Floats:
    """A logistic regression on a cubic in log level, with a weak prior that keeps it finite."""
    spread = np.ptp(log_levels) and log_levels.std()
    design = np.vander((log_levels - log_levels.mean()) / (spread or np.inf), 4)
    prior, weights = np.diag([1, 1, 0.1, 0.01]), np.zeros(4)
    for _ in range(25):
        expected = expit(design @ weights)
        curvature = design.T * (expected * (1 - expected)) @ design + prior
        step = np.linalg.solve(curvature, design.T @ (right - expected) - prior @ weights)
        weights += step / max(np.abs(step).max(), 1)
    return np.clip(expit(design @ weights), 1e-6, 1 - 1e-6)


def _bounds(accuracy: Floats, lapse: float, choices: int) -> Floats:
    """The normal deviates of the accuracy on trials that are no lapse."""
    return ndtri(np.clip((accuracy - lapse / choices) / (1 - lapse), 1e-6, 1 - 1e-6))


def _tetrachoric_terms(bounds: Floats) -> Floats:
    """T (pairs, terms): outcomes i and j of correlation r covary by Σₖ Tᵢₖ Tⱼₖ rᵏ, k ≥ 1."""
    hermite = np.zeros((_TERMS + 1, len(bounds)))  # the last row stands for order −1
    hermite[0] = np.exp(-(bounds**2) / 2) / math.sqrt(2 * math.pi)
    for k in range(1, _TERMS):
        hermite[k] = (bounds * hermite[k - 1] - math.sqrt(k - 1) * hermite[k - 2]) / math.sqrt(k)
    return hermite[:-1].T / np.sqrt(np.arange(1, _TERMS + 1))


def _correlation(covariances: Floats, series: Floats) -> Floats:
    """The r at which a series (terms,) sums to each covariance; 1 if past them all."""
    sums = np.polynomial.polynomial.polyval(_CORRELATIONS, np.r_[0, series])
    return np.interp(covariances, sums, _CORRELATIONS, right=1)


def _tail(gap_ses: float) -> float:
    """What to leave out beyond each of two bounds, for 95% between them (Imbens & Manski 2004)."""
    from scipy.optimize import brentq

    return float(ndtr(-brentq(lambda z: ndtr(z + gap_ses) - ndtr(-z) - 0.95, 1, 3)))


def _of_one_answer(correlations: Floats, accuracy: float, choices: int) -> Floats:
    """From the correlation of a variable that decides right or wrong, to that of one answer's.

    Each answer has normal evidence x, of which a share r is a part s that both passes have. Both
    are right if the true answer, with a lead of d′, tops every other twice.
    """
    grid, r = np.linspace(-6, 6, 81), np.linspace(0, 0.96, 13)
    d_prime = np.clip(np.interp(accuracy, accuracy_afc(grid, choices), grid), 0, 4)
    shared, private = np.sqrt([r, 1 - r])[..., None, None]
    z = (grid[:, None] - shared * grid) / private  # (r, x, s)
    prior = softmax(-(grid**2) / 2)
    true, below = softmax(-(z**2) / 2, axis=1), ndtr(z + d_prime / private)
    joint, both_below = ((each * prior) @ each.mT for each in (true, below))  # (r, x, x)
    both_right = (joint * both_below ** (choices - 1)).sum(axis=(1, 2))
    series = _tetrachoric_terms(ndtri(np.sqrt(both_right[:1])))[0] ** 2
    deciding = _correlation(both_right - both_right[0], series)
    return np.interp(correlations, np.r_[deciding, 1], np.r_[r, 1])
