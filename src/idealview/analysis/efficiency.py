"""A participant's efficiency against a model, at one criterion."""

import math

import numpy as np

from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import ModelThreshold, PersonThreshold
from idealview.analysis.ratios import ratio, ratio_draws
from idealview.arrays import Floats


def efficiency(person: PersonThreshold, model: ModelThreshold, criterion: float) -> Estimate:
    """The estimate, with an interval that holds the errors of both thresholds. Never clipped.

    A model that has only bounds gives only bounds.
    """
    own, other = person.estimate, model.estimate
    status = (
        other.status if other.status != "ok" or own.status == "ok" else f"participant_{own.status}"
    )
    if person.fit is None or math.isnan(own.value):
        return Estimate(status=status)
    if math.isnan(other.value):
        return Estimate(np.nan, (other.low / own.high) ** 2, (other.high / own.low) ** 2, status)
    return ratio(other, own.value, person.fit.threshold_draws(criterion), status)


def efficiency_draws(person: PersonThreshold, model: ModelThreshold, criterion: float) -> Floats:
    assert person.fit is not None
    return ratio_draws(model.estimate, person.fit.threshold_draws(criterion))
