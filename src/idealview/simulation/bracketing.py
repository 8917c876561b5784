"""The threshold of a bank of poses that stands for all of them, between two bounds.

A bank of poses does better than the ideal on its own poses, and worse on fresh ones. Each fresh
pose is paired with the nearest of the bank, in the same noise, so that the gap between the two
bounds is known better than either.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.analysis.study_thresholds import ModelThreshold
from idealview.arrays import Floats
from idealview.config.condition import Condition
from idealview.experiments.experiment import Experiment
from idealview.observers.base import Sample
from idealview.simulation.monte_carlo import Simulation
from idealview.simulation.threshold_search import find_threshold
from idealview.tasks.model import Model

SETTLED = 0.02  # how little a threshold may still depend on a sample: 4% in energy
SCREENING_TRIALS = 4000
_GAP_POWER = 0.8  # for wires, the gap falls about as the bank's size to this power
_AIM = 0.7 * SETTLED  # leaves room for the gap's sampling error
_LONGEST_LEAP = 16  # in the bank's size
_MOST_REPEATS = 8
_TRIALS_A_REPEAT = 500  # keeps over a hundred clusters for the interval


def bracketed_threshold(
    experiment: Experiment,
    condition: Condition,
    model_of: Callable[[int], Model],
    first_size: int,
    sample: Sample,
) -> tuple[ModelThreshold, int]:
    """The threshold, or else its bounds, and the number of poses that gave it.

    Each gap foretells the size that is needed. Only a size that may do gets all the trials.
    """
    assert sample.poses is not None
    trials, limit = experiment.study.simulation.trials, sample.largest_size
    size, hopeful = first_size, False
    while True:
        count = trials if hopeful else min(trials, SCREENING_TRIALS)
        purpose = "simulation" if hopeful else "convergence"
        lower, upper = _bounds(
            experiment, condition, model_of(size), sample.poses(size), count, purpose
        )
        gap = abs(math.log(upper.strength.value / lower.strength.value))
        gap = math.inf if math.isnan(gap) else gap
        if hopeful and gap < SETTLED:
            return replace(upper, strength=_between(lower.strength, upper.strength)), size
        if size == limit and (hopeful or gap >= SETTLED):
            bounds = Estimate(
                math.nan, lower.strength.low, upper.strength.high, Status.NOT_CONVERGED
            )
            return replace(upper, strength=bounds), size
        leap = min(max((gap / _AIM) ** (1 / _GAP_POWER), 2 if hopeful else 1), _LONGEST_LEAP)
        larger = min(first_size * math.ceil(size * leap / first_size), limit)
        size, hopeful = larger, gap * (size / larger) ** _GAP_POWER < 1.5 * SETTLED


def _bounds(
    experiment: Experiment,
    condition: Condition,
    model: Model,
    poses: Floats,
    trials: int,
    purpose: str,
) -> tuple[ModelThreshold, ModelThreshold]:
    """On the bank's own poses, and on fresh ones.

    Projecting a signal costs far more than scoring a trial, so each meets several noises.
    """
    repeats = min(trials // _TRIALS_A_REPEAT // 2 * 2, _MOST_REPEATS) or 1  # even, as signs are
    fresh = Simulation(experiment, condition, model, None, trials, purpose, repeats=repeats)
    own = replace(fresh, views=experiment.scene.posed(poses), near_fresh=True)
    return find_threshold(own), find_threshold(fresh)


def _between(lower: Estimate, upper: Estimate) -> Estimate:
    """Midway, in an interval that holds both bounds' own."""
    low, high = min(lower.low, upper.low), max(lower.high, upper.high)
    return replace(upper, value=math.sqrt(lower.value * upper.value), low=low, high=high)
