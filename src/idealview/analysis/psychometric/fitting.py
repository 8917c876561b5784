"""The one psychometric fitter. docs/fitting.md gives its method, priors and statuses."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from idealview.analysis.psychometric import priors
from idealview.analysis.psychometric.candidates import Candidates
from idealview.analysis.psychometric.counts import Axis, Counts
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.psychometric.posterior import Hint, Posterior, sample
from idealview.arrays import Floats
from idealview.errors import InputError, suggest
from idealview.psychometric import (
    LOGISTIC,
    NORMAL,
    WEIBULL,
    Sigmoid,
    between_asymptotes,
    power_d_prime,
)

LOG_CURVES = ("weibull", "d_prime")  # functions of log level, whatever the axis asked for
_CERTAIN_TREND = 4.0  # past this, the other direction is not worth fitting
_RISING_LOG_ODDS = np.log(4)  # before seeing the data


def fit_curve(
    levels: ArrayLike,
    correct: ArrayLike,
    total: ArrayLike | None = None,
    *,
    chance: float | None,
    curve: str = "d_prime",
    log: bool = False,
    rising: bool | None = None,
) -> Fit:
    """Fit accuracy against level, from single trials or from counts out of `total`.

    With `chance=None` the lower asymptote is fitted too. Whether the curve rises or falls is read
    from the data unless given. The curve is normal, logistic, weibull or d_prime; the last two are
    functions of log level whatever `log` says. The default suits efficiency: it has the ideal
    observer's shape, to which a Weibull gives too low a threshold, and allows for hard views.
    """
    sigmoid = named_sigmoid(curve, chance)
    rows = Counts.checked(levels, correct, total)
    counts, axis = place(rows, log or curve in LOG_CURVES, rising=True)
    if rising is None and abs(counts.trend()) > _CERTAIN_TREND:
        rising = counts.trend() > 0
    fits = [
        _fit(counts, chance, sigmoid, replace(axis, span=sign * axis.span), curve == "d_prime")
        for sign in {True: [1], False: [-1], None: [1, -1]}[rising]
    ]
    return max(fits, key=lambda fit: fit.posterior.log_evidence + fit.rising * _RISING_LOG_ODDS)


def _fit(counts: Counts, chance: float | None, sigmoid: Sigmoid, axis: Axis, mixed: bool) -> Fit:
    positions = axis.position(counts.levels)

    def curves(z: Floats) -> Candidates:
        guess = priors.guess(z[-1], chance)
        rises = (
            priors.mixed_rises(z[0], z[1], z[4], sigmoid, axis)
            if mixed
            else priors.rises(z[0], z[1], sigmoid, axis)
        )
        return Candidates(rises, guess, priors.lapse(z[2], 1 - guess))

    def rates(z: Floats) -> Floats:
        return curves(z).accuracy(positions)

    def capped_evidence(height: float) -> float:
        def capped(z: Floats) -> Floats:
            risen = height * priors.rises(z[0], z[1], sigmoid, axis).risen(positions[:, None])
            return between_asymptotes(risen, chance or 0, 0)

        return log_evidence(counts, capped, parameters=2)

    parameters = 4 if chance and not mixed else 5
    plateau = _plateau(counts, axis, chance or 0, parameters)
    posterior, checks = infer(counts, rates, parameters=parameters, fitted=2, plateau=plateau)
    return Fit(counts, chance, axis, posterior, curves(posterior.points), *checks, capped_evidence)


def _plateau(counts: Counts, axis: Axis, chance: float, parameters: int) -> Floats | None:
    """A steep curve with many lapses, if one may explain low accuracy as a shallow curve does."""
    order = np.argsort(-axis.position(counts.levels))
    positions = axis.position(counts.levels)[order].clip(-1, 1)
    correct, total = np.cumsum(counts.correct[order]), np.cumsum(counts.total[order])
    errors = (total - correct + 1) / (total + 2)  # at each level and all the easier ones
    if errors.min() < 0.05 or len(order) < 3:
        return None
    excess = correct - total * correct[-1] / total[-1]
    step = np.argmax(excess[:-1] / np.sqrt(total[:-1] * (total[-1] - total[:-1])))
    hint = np.zeros(parameters)
    lapse = priors.z_of_lapse(errors[step], 1 - chance)
    hint[:4] = positions[step : step + 2].mean(), -2, lapse, -1  # narrow, and binomial
    return hint


def infer(
    counts: Counts,
    rates: Callable[[Floats], Floats],
    *,
    parameters: int,
    fitted: int,
    plateau: Floats | None = None,
) -> tuple[Posterior, tuple[float, float, float]]:
    """The posterior, overdispersion, deviance and p value of a model of each row's rate.

    `rates` maps (parameters, n) to (rows, n), with midpoint, width, lapse and overdispersion
    first. `fitted` counts the parameters that their priors leave free.
    """

    def log_likelihood(z: Floats) -> Floats:
        return counts.log_likelihood(rates(z), priors.overdispersion(z[3]))

    def binomial(z: Floats) -> Floats:
        return counts.log_likelihood(rates(z), np.zeros_like(z[3]))

    hints = [] if plateau is None else [Hint(log_likelihood, plateau, 0.5)]
    if counts.total.max() > 1000:  # the binomial peak is then far narrower than the rest
        hints.append(Hint(binomial, np.zeros(parameters), 1))
    posterior = sample(log_likelihood, parameters, hints)
    overdispersion = float(posterior.quantiles(priors.overdispersion(posterior.points[3]), 0.5))
    mean_rates = rates(posterior.points) @ posterior.weights
    return posterior, (overdispersion, *counts.goodness(mean_rates, fitted))


def log_evidence(counts: Counts, rates: Callable[[Floats], Floats], *, parameters: int) -> float:
    """Of a binomial model of each row's rate, to set against that of a posterior from `infer`."""
    return sample(lambda z: counts.log_likelihood(rates(z), 0 * z[0]), parameters).log_evidence


def place(rows: Counts, log: bool, *, rising: bool) -> tuple[Counts, Axis]:
    """Pool the rows by level, and lay an axis along them on which accuracy rises."""
    if log and rows.levels.min() < 0:
        raise InputError(
            f"Level {rows.levels.min():g} is negative, and neither a Weibull nor a log axis "
            "has negative levels. Use the normal or the logistic curve, on a linear axis."
        )
    axis = Axis.covering(rows.levels, log=log, rising=rising)
    return rows.pooled(axis), axis


def suits_d_prime(chance: float | None) -> bool:
    return chance is not None and 0.001 <= chance <= 0.5


def named_sigmoid(curve: str, chance: float | None) -> Sigmoid:
    """The shape of a curve, once it is known to suit the chance rate."""
    if chance is not None and not 0 <= chance < 1:
        raise InputError(
            f"Chance must be at least 0 and under 1, not {chance:g}. Give 0.5 for two alternatives."
        )
    if curve == "d_prime":
        if chance is None or not suits_d_prime(chance):
            raise InputError("The d_prime curve needs a chance rate from 1/1000 to 1/2.")
        return power_d_prime(chance)
    sigmoids = {"normal": NORMAL, "logistic": LOGISTIC, "weibull": WEIBULL}
    if curve not in sigmoids:
        raise InputError(f"There is no curve '{curve}'. {suggest(curve, [*sigmoids, 'd_prime'])}")
    return sigmoids[curve]
