"""Whether a fitted threshold might be no more than a curve that levels off at the criterion."""

import math
from dataclasses import replace

from idealview.analysis.estimates import Estimate
from idealview.analysis.fits.fitted import Fit

_CLEAR_LOG_ODDS = math.log(3)
_TELLING = 50  # trials × (criterion − chance)²; fewer could seldom give such odds


def checked_threshold(fit: Fit, criterion: float) -> Estimate:
    """The threshold, which is `ok` only if the data favour the fit over such a ceiling."""
    threshold, chance = fit.threshold(criterion), fit.chance
    if threshold.status != "ok" or not chance:
        return threshold
    capped = fit.capped_evidence((criterion - chance) / (1 - chance))
    log_odds = fit.posterior.log_evidence - capped
    telling = fit.counts.total.sum() * (criterion - chance) ** 2 / _TELLING
    is_clear = log_odds > _CLEAR_LOG_ODDS * min(telling, 1)
    return threshold if is_clear else replace(threshold, status="may_level_off")
