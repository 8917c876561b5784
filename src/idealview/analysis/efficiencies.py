"""Efficiency: (the model's threshold strength ÷ the person's)², never clipped."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from idealview.analysis.curves import FittedCurve
from idealview.analysis.estimates import Estimate
from idealview.analysis.psychometric.fitted import DRAWS
from idealview.analysis.rows import is_same_value
from idealview.analysis.status import Status
from idealview.analysis.threshold import Threshold
from idealview.arrays import Z95, Floats
from idealview.errors import InputError
from idealview.scales import Scale
from idealview.streams import stream


def efficiency(person: Threshold, model: Threshold) -> Estimate:
    """A person's efficiency against a model: (the model's threshold strength ÷ the person's)².

    Strength is contrast, or 1 ÷ jitter SD. Where neither threshold has a `scale`, levels count as
    contrast if accuracy rises with them, and as jitter if it falls. The result is never clipped.

    Parameters
    ----------
    person, model : Threshold
        In the same units. Thresholds that are known to differ in criterion, task, objects, noise
        or any factor are refused.

    Returns
    -------
    Estimate
        0.1 means 10%. Its interval holds the errors of both thresholds, and a model without an
        interval counts as exact. A model that has only bounds gives only bounds. The status is
        the model's or, after `participant_`, the person's.

    Examples
    --------
    >>> from idealview.analysis import Estimate, Threshold, efficiency, fit_psychometric
    >>> person = fit_psychometric([0.01, 0.02, 0.04, 0.08], [59, 68, 84, 97], 100, chance=0.5)
    >>> ideal = Threshold(Estimate(0.01), criterion=0.75)
    >>> round(efficiency(person, ideal).value, 2)
    0.13
    """
    _check_comparable(person, model)
    scale = efficiency_scale(person, model)
    human, ideal = person.in_strength(scale), model.in_strength(scale)
    status = human.status.of_participant if ideal.status == Status.OK else ideal.status
    if math.isnan(human.value):
        return Estimate(status=status)
    with np.errstate(divide="ignore", over="ignore"):
        if math.isnan(ideal.value):
            ratios = np.divide([np.nan, ideal.low, ideal.high], [1, human.high, human.low]) ** 2
        else:
            ends = np.quantile(efficiency_draws(person, model), [0.025, 0.975], method="nearest")
            ratios = np.append(np.divide(ideal.value, human.value) ** 2, ends)
    value, low, high = np.where((ratios > 0) & (ratios < np.inf), ratios, np.nan).tolist()
    if isinstance(person.curve, FittedCurve):
        if value > 0 and person.curve.rising != scale.rises:
            return Estimate(status=Status.WRONG_DIRECTION)
    elif math.isnan(human.low + human.high):
        return Estimate(value, status=Status.NO_INTERVAL if status == Status.OK else status)
    return Estimate(value, low, high, status)


def efficiency_draws(person: Threshold, model: Threshold) -> Floats:
    """Draws of the person's threshold, each paired with one of the model's Monte Carlo error."""
    scale = efficiency_scale(person, model)
    if isinstance(person.curve, FittedCurve):
        human = person.curve.strength_draws(person.criterion, scale)
    else:
        human = _draws_within(person.in_strength(scale), "person error")
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        return (_draws_within(model.in_strength(scale), "model error") / human) ** 2


def efficiency_scale(person: Threshold, model: Threshold) -> Scale:
    """Where nothing says what the levels are, they are contrast unless accuracy falls."""
    falls = isinstance(person.curve, FittedCurve) and not person.curve.rising
    return model.scale or person.scale or Scale("variance" if falls else "energy")


def is_other_chance(chance: float, model_chance: float) -> bool:
    """Rounding to two decimals may pass, but not 1/120 for 1/200."""
    return abs(chance - model_chance) > min(0.0051, 0.05 * chance)


def e_over_n_ratio(model: float, model_log_se: float, person: ArrayLike) -> Floats:
    """The model's E/N ÷ the person's, with both errors. Both have rows of value, low and high."""
    value, low, high = np.asarray(person, dtype=float)
    with np.errstate(divide="ignore"):
        below, above = np.hypot(np.log([high / value, low / value]), Z95 * model_log_se)
    ratios = model / value * np.exp([np.zeros_like(value), -below, above])
    return np.where(np.isfinite(ratios), ratios, np.nan)


def _draws_within(estimate: Estimate, purpose: str) -> Floats:
    """Log-normal on each side of the value, and exact on a side that has no end."""
    steps = ndtri((stream(0, purpose).permutation(DRAWS) + 0.5) / DRAWS) / Z95
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        below, above = np.divide([estimate.value, estimate.high], [estimate.low, estimate.value])
        return estimate.value * np.nan_to_num(np.where(steps < 0, below, above), nan=1) ** steps


def _check_comparable(person: Threshold, model: Threshold) -> None:
    pairs = {"criterion": (person.criterion, model.criterion)}
    pairs |= {
        key: (value, model.setup[key]) for key, value in person.setup.items() if key in model.setup
    }
    for key, (human, ideal) in pairs.items():
        if not is_same_value(human, ideal):
            raise _incomparable(key, human, ideal)
    if person.scale and model.scale:
        if person.scale.definition != model.scale.definition:
            raise _incomparable("definition", person.scale.definition, model.scale.definition)
        sds = person.scale.noise_sd, model.scale.noise_sd
        if None not in sds and not is_same_value(*sds):
            raise _incomparable("noise_sd", *sds)
    if person.curve and model.curve:
        human_chance, chance = person.curve.chance, model.curve.chance
        if chance is not None and (human_chance is None or is_other_chance(human_chance, chance)):
            raise _incomparable("chance", human_chance, chance)
        if person.curve.is_bias_free != model.curve.is_bias_free:
            raise InputError(
                "Only one of the two thresholds is from yes/no trials that were freed of bias. "
                "For yes/no trials, give fit_psychometric the `signal` of each."
            )


def _incomparable(key: str, human: object, ideal: object) -> InputError:
    return InputError(
        f"{key} is {human} for the person and {ideal} for the model, so the ratio of their "
        f"thresholds is no efficiency. Use the model's threshold for the same {key}."
    )
