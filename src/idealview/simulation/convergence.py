"""The threshold of an observer that stands on a sample, which doubles until the answer settles."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.analysis.study_thresholds import ModelThreshold
from idealview.simulation.bracketing import SETTLED

_GAINS_TO_COME = 4  # times what the last two doublings added to the best accuracy
_ACCURACY_ERROR = 0.01  # that a settled sample may still have
_CHANCE_OF_RECOVERY = 0.25  # that a better sample gets right an image that this one gets wrong
_RISK = 0.05  # of being wrong that a criterion is never reached


def doubled_threshold(
    screen: Callable[[int], ModelThreshold],
    measure: Callable[[int], ModelThreshold],
    sizes: Sequence[int],
    criterion: float,
    images: int | None,
) -> tuple[ModelThreshold, int]:
    """The threshold, and the size that gave it. `screen` takes a few trials, and `measure` all.

    One small move can be luck, since a sparse sample's threshold wanders, so the move before it
    must be small too. It also drifts slowly, so the threshold comes from up to two further
    doublings, and the interval allows for the rest. `images` counts the distinct stimuli. It is
    None for a model that is known to reach any criterion.
    """
    history = []
    for size in sizes:
        history.append(last := screen(size))
        if len(history) < 3:
            continue
        earlier, latest = np.abs(np.diff(np.log([each.strength.value for each in history[-3:]])))
        if latest < SETTLED and earlier < 2 * SETTLED:
            final = min(4 * size, sizes[-1])
            if (found := measure(final)).strength.status == Status.OK:
                slack = max(earlier + latest, SETTLED, _shift_by_error(found, criterion))
                return _widened(found, slack), final
        gain = abs(last.best_accuracy - history[-3].best_accuracy)
        is_flat = last.best_accuracy + _GAINS_TO_COME * gain < criterion
        if images and is_flat and is_out_of_reach(last.best_accuracy, images, criterion):
            return last, size
    return _unsettled(last), size


def is_out_of_reach(best_accuracy: float, images: int, criterion: float) -> bool:
    """At high contrast each image is always right or always wrong, by a match that may be close."""
    right = round(best_accuracy * images)
    spare = math.floor(criterion * images) - right
    return spare >= 0 and bool(bdtrc(spare, images - right, _CHANCE_OF_RECOVERY) < _RISK)


def audited(
    found: ModelThreshold,
    plain: ModelThreshold,
    aimed: ModelThreshold,
    images: int,
    criterion: float,
) -> ModelThreshold:
    """What a plain sample `found` on a large test set, if an aimed one bears it out.

    The last two were each run on a few `images` of that set.
    """
    if found.strength.status == Status.OK:
        gap = abs(math.log(aimed.strength.value / plain.strength.value))
        return _widened(found, gap) if gap < 2 * SETTLED else _unsettled(found)
    best = max(found.best_accuracy, aimed.best_accuracy)
    if is_out_of_reach(best, images, criterion):
        return replace(found, best_accuracy=best)
    return _unsettled(found)


def _shift_by_error(found: ModelThreshold, criterion: float) -> float:
    """How far the threshold would move, in ln strength. On a shallow curve that is far."""
    rising = np.maximum.accumulate(found.accuracy)
    ends = criterion + _ACCURACY_ERROR * np.array([-1, 1])
    return float(np.ptp(np.interp(ends, rising, np.log(found.strengths))) / 2)


def _unsettled(last: ModelThreshold) -> ModelThreshold:
    return replace(last, strength=Estimate(status=Status.NOT_CONVERGED), best_accuracy=math.nan)


def _widened(found: ModelThreshold, slack: float) -> ModelThreshold:
    """Add what is left of a sample's own error, in ln strength, to the interval."""
    value, ends = found.strength.value, (found.strength.low, found.strength.high)
    below, above = (math.hypot(math.log(end / value), slack) for end in ends)
    return replace(
        found, strength=Estimate(value, value * math.exp(-below), value * math.exp(above))
    )
