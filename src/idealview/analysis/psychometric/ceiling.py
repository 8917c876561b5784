"""Whether a fitted threshold might be no more than a curve that levels off at the criterion."""

import math
from dataclasses import replace

from idealview.analysis.estimates import Estimate
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.status import Status

_CLEAR_LOG_ODDS = math.log(3)
_TELLING = 50  # trials × (criterion − chance)²; fewer could seldom give such odds


def checked_threshold(fit: Fit, criterion: float) -> Estimate:
    """The threshold, which is `ok` only if the data favour the fit over such a ceiling.

    One in doubt is withheld unless they at least favour the fit over guessing.
    """
    threshold, chance = fit.threshold(criterion), fit.chance
    if math.isnan(threshold.value) or not chance:
        return threshold

    def log_odds_against(ceiling: float) -> float:
        return fit.posterior.log_evidence - fit.capped_evidence((ceiling - chance) / (1 - chance))

    if threshold.status == Status.OK:
        telling = fit.counts.total.sum() * (criterion - chance) ** 2 / _TELLING
        if log_odds_against(criterion) > _CLEAR_LOG_ODDS * min(telling, 1):
            return threshold
        threshold = replace(threshold, status=Status.MAY_LEVEL_OFF)
    is_guessing = log_odds_against(chance) < _CLEAR_LOG_ODDS
    return Estimate(status=Status.BELOW_CRITERION) if is_guessing else threshold
