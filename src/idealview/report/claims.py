"""What a result shows, in a sentence that claims no more."""

import math

from idealview.analysis.findings import ModelThreshold, PersonThreshold
from idealview.analysis.points import Point
from idealview.config.study import Study
from idealview.plot.labels import percent
from idealview.report.knowledge import is_ceiling, is_ceiling_of_each_set
from idealview.report.wording import interval

_TROUBLES = {
    "below_criterion": "accuracy was not shown to reach the criterion",
    "above_criterion": "accuracy stayed above the criterion at the levels shown",
    "no_trend": "accuracy did not clearly change with the level",
    "too_few_levels": "too few levels were shown",
    "no_trials": "there are no valid trials",
    "extrapolated": "the threshold lies outside the levels shown",
    "poor_fit": "the fitted curve describes the data poorly",
    "unbounded": "the data leave one end of the interval open",
    "may_level_off": "accuracy may level off at the criterion, and never pass it",
    "not_converged": "the fit did not converge",
}


def trouble_of(person: PersonThreshold) -> str:
    """Why a participant's threshold is missing or in doubt."""
    return _TROUBLES.get(person.estimate.status, "")


def accuracy_text(study: Study, accuracy: float) -> str:
    return (
        f"Φ(d′/2) = {percent(accuracy)}" if study.task.is_yes_no else f"{percent(accuracy)} correct"
    )


def beaten_ideal(study: Study) -> str:
    """What it means to do better than `ideal` in one test set."""
    if is_ceiling_of_each_set(study):
        return "Nobody can beat this ideal: unless that is chance, check the set-up."
    if is_ceiling(study):
        return "The ideal can be beaten in one test set, at a cost in the others."
    return "With its options here, the ideal is no ceiling."


def model_trouble(model: ModelThreshold, study: Study) -> str:
    """Why a model has no threshold."""
    name = model.observer
    match model.estimate.status:
        case "criterion_not_reached":
            return (
                f"{name} never passes {percent(study.task.criterion)} by more than its sampling "
                f"error: its best was {accuracy_text(study, model.best_accuracy)}."
            )
        case "no_external_noise":
            return f"Without external noise, {name} has no threshold."
        case "observer_failed":
            return f"{name} failed, so it has no threshold."
        case "not_converged":
            key = "max_poses" if "max_poses" in model.chosen else "max_warps"
            remedy = ", as may a fixed sample such as { random = 64 }" if key == "max_poses" else ""
            return (
                f"{name} had not converged at {key} = {model.chosen[key]:,}, so whether and where "
                f"it passes the criterion is not known. A higher {key} may help{remedy}."
            )
    return f"{name} has no threshold, since the criterion is too near chance to measure."


def result_sentence(point: Point) -> str:
    """What one efficiency means."""
    person, model, found, study = point.person, point.model, point.found, point.findings.study
    name, trouble = model.observer, trouble_of(person)
    if model.estimate.status == "criterion_not_reached":
        return f"{model_trouble(model, study)} {_against_a_ceiling(point)}".strip()
    if model.estimate.status != "ok":
        bounds = (
            "" if math.isnan(found.low) else f" Efficiency against it lies from {interval(found)}."
        )
        return model_trouble(model, study) + bounds
    if math.isnan(found.value):
        return f"There is no efficiency against {name}, since {trouble}."
    amount = f"Efficiency against {name} is {percent(found.value)} ({interval(found)})"
    if not model.is_fair_rival:
        trouble = trouble or f"so few new objects handicap {name}"
    if trouble and not point.beats_model:
        return f"{amount}, but take care: {trouble}."
    if point.beats_model:
        meaning = (
            beaten_ideal(study) if name == "ideal" else f"So {name} alone cannot explain this."
        )
        return f"{amount}: the participant does better. {meaning}"
    if found.high < 1:
        return f"{amount}: the participant falls short of it."
    return f"{amount}: the data do not show which does better."


def _against_a_ceiling(point: Point) -> str:
    if point.beats_model:
        name = point.model.observer
        return f"The participant is clearly above both, and so does better than {name}."
    if not point.model.is_fair_rival:
        return "So few new objects handicap it, so that says nothing of the participant."
    if not len(trials := point.person.easier_trials):
        return ""
    right = int((trials.answer == trials.response).sum())
    return (
        f"The participant was right on {right:,} of the {len(trials):,} easiest trials, and is not "
        "shown to do better."
    )
