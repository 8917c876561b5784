"""What one efficiency shows. templates/claims.html has the sentence for each verdict."""

import math
from enum import StrEnum, auto

from idealview.analysis.points import Point
from idealview.analysis.status import Status


class Verdict(StrEnum):
    BETTER = auto()
    WORSE = auto()
    UNDECIDED = auto()
    DOUBTFUL_FIT = auto()
    HANDICAPPED_MODEL = auto()
    NO_PARTICIPANT_THRESHOLD = auto()
    NO_MODEL_THRESHOLD = auto()
    # Against a model that never reaches the criterion:
    ABOVE_PLATEAU = auto()
    NOT_ABOVE_PLATEAU = auto()
    HANDICAPPED_PLATEAU = auto()


def verdict_of(point: Point) -> Verdict:
    model, efficiency = point.model, point.efficiency
    if model.estimate.status == Status.CRITERION_NOT_REACHED:
        if point.beats_model:
            return Verdict.ABOVE_PLATEAU
        return Verdict.NOT_ABOVE_PLATEAU if model.is_fair_rival else Verdict.HANDICAPPED_PLATEAU
    if model.estimate.status != Status.OK:
        return Verdict.NO_MODEL_THRESHOLD
    if math.isnan(efficiency.value):
        return Verdict.NO_PARTICIPANT_THRESHOLD
    if point.beats_model:
        return Verdict.BETTER
    if point.person.estimate.status != Status.OK:
        return Verdict.DOUBTFUL_FIT
    if not model.is_fair_rival:
        return Verdict.HANDICAPPED_MODEL
    return Verdict.WORSE if efficiency.high < 1 else Verdict.UNDECIDED
