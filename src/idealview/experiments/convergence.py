"""The threshold of an observer that stands on a sample, which doubles until the answer settles."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from idealview.arrays import Z95
from idealview.experiments.bracketing import SETTLED
from idealview.experiments.crossing import Crossing

# A sampled model is said to miss the criterion only if it would still do so after gaining this
# many times what its last two doublings gave, and its sampling error.
_GAINS_TO_COME = 4
_ACCURACY_ERROR = 0.03


def doubled_crossing(
    screen: Callable[[int], Crossing],
    measure: Callable[[int], Crossing],
    sizes: Sequence[int],
    criterion: float | None,
) -> tuple[Crossing, int]:
    """The threshold, and the size that gave it. `screen` takes a few trials, and `measure` all.

    One small move can be luck, since a sparse sample's threshold wanders, so the move before it
    must be small too. It also drifts slowly, so the threshold comes from up to two further
    doublings, and the interval allows for the rest. Without a `criterion`, the model is known to
    reach any, and a sample that does not has only failed to converge.
    """
    history = []
    for size in sizes:
        history.append(last := screen(size))
        if len(history) < 3:
            continue
        earlier, latest = np.abs(np.diff(np.log([each.value for each in history[-3:]])))
        if latest < SETTLED and earlier < 2 * SETTLED:
            final = min(4 * size, sizes[-1])
            if (found := measure(final)).status == "ok":
                return _widened(found, max(earlier + latest, SETTLED)), final
        gain = abs(last.best_accuracy - history[-3].best_accuracy)
        if criterion and last.best_accuracy + _GAINS_TO_COME * gain + _ACCURACY_ERROR < criterion:
            return last, size
    return _unsettled(last), size


def audited(
    found: Crossing, plain: Crossing, aimed: Crossing, images: int, criterion: float
) -> Crossing:
    """What a plain sample `found` on a large test set, if an aimed one bears it out.

    The last two were each run on a few `images` of that set.
    """
    if found.status == "ok":
        gap = abs(math.log(aimed.value / plain.value))
        return _widened(found, gap) if gap < 2 * SETTLED else _unsettled(found)
    best = max(found.best_accuracy, aimed.best_accuracy)
    if best + Z95 * math.sqrt(0.25 / images) + _ACCURACY_ERROR < criterion:
        return replace(found, best_accuracy=best)
    return _unsettled(found)


def _unsettled(last: Crossing) -> Crossing:
    return Crossing("not_converged", strengths=last.strengths, accuracy=last.accuracy)


def _widened(found: Crossing, slack: float) -> Crossing:
    """Add what is left of a sample's own error, in ln strength, to the interval."""
    below, above = (
        math.hypot(math.log(end / found.value), slack) for end in (found.low, found.high)
    )
    return replace(found, low=found.value * math.exp(-below), high=found.value * math.exp(above))
