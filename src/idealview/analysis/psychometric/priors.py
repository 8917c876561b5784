"""The priors of psychometric fits, each as a function of a standard normal variable `z`.

Positions and widths are in units of the range tested, so no prior depends on the levels' units.
"""

import numpy as np
from scipy.special import expit, logit, ndtr

from idealview.analysis.psychometric.candidates import MixedRises, Rises
from idealview.analysis.psychometric.counts import Axis
from idealview.arrays import Floats
from idealview.psychometric import Sigmoid

_USUAL_LOG_WIDTH = 1.6  # in natural log units: a Weibull slope of 2.5
_HARD_GAP = np.log(10)  # hard trials need ten times the level
_LAPSE_SD = 1.4  # in log odds


def rises(z_midpoint: Floats, z_width: Floats, sigmoid: Sigmoid, axis: Axis) -> Rises:
    """The midpoint is normal about the middle of the range, with the whole range as its SD."""
    return Rises(sigmoid, z_midpoint, _width(z_width, axis))


def mixed_rises(
    z_midpoint: Floats, z_width: Floats, z_hard: Floats, sigmoid: Sigmoid, axis: Axis
) -> MixedRises:
    """The share of hard trials is usually near 0, and at most 60%."""
    hard_probability, gap = 0.6 * ndtr(z_hard) ** 5, _HARD_GAP / abs(axis.span)
    return MixedRises(
        sigmoid, z_midpoint - hard_probability * gap, _width(z_width, axis), hard_probability, gap
    )


def _width(z: Floats, axis: Axis) -> Floats:
    """Log-normal, which keeps a staircase's fit from collapsing to a step.

    A staircase's range says little about the width. On a log axis, where widths have no units, the
    prior therefore centres on the usual width, and stretches toward what the range suggests.
    """
    by_range = np.log(0.7)
    if not axis.log:
        return np.exp(by_range + z)
    usual = np.log(_USUAL_LOG_WIDTH / abs(axis.span))
    stretch = np.where(z * (by_range - usual) > 0, (by_range - usual) / 2, 0)
    return np.exp(usual + z * np.hypot(np.where(z > 0, 0.8, 1.2), stretch))


def lapse(z: Floats, room: Floats | float) -> Floats:
    """Near 1%, with a long tail that can take up all the `room` above the lower asymptote."""
    return room * expit(_lapse_log_odds(room) + _LAPSE_SD * z)


def z_of_lapse(rate: float, room: float) -> float:
    """The inverse of `lapse`."""
    return float((logit(min(rate / room, 0.95)) - _lapse_log_odds(room)) / _LAPSE_SD)


def _lapse_log_odds(room: Floats | float) -> Floats:
    return logit(0.01 / np.maximum(room, 0.1))


def guess(z: Floats, chance: float | None) -> Floats:
    """The lower asymptote. Even where chance is 0, a slip of the finger can score."""
    if chance is None:
        return expit(logit(0.05) + 1.7 * z)
    return lapse(z, 0.5) if chance == 0 else np.full_like(z, chance)


def overdispersion(z: Floats) -> Floats:
    """Exactly 0 nine times in ten, so that binomial data keep the intervals that they deserve."""
    excess = np.maximum(z - 1.28, 0) ** 2
    return excess / (excess + 20)
