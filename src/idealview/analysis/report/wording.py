"""Results as plain sentences."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from idealview.analysis.curves.points import Point
from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings, ModelResult, PersonResult
from idealview.analysis.rows import grouped
from idealview.config.settings import differences
from idealview.config.study import Study
from idealview.scales import Condition

_KNOWS = {
    "snapshot": "the learned views, and nothing more",
    "affine": "the learned views, and how 2D affine maps near the identity change them",
    "virtual_view": "the learned views, and that the objects are bilaterally symmetric",
    "ideal": "the objects in full and how the test poses are drawn",
    "affine_nearest": "the learned views, under any 2D affine map",
    "linear_combination": "the three-dimensional span of each object's views",
    "rbf": "the learned views, interpolated by Gaussian units",
}
DEFINITIONS = {
    "energy": "the model's threshold energy ÷ the participant's",
    "variance": "(the participant's threshold jitter ÷ the model's)²",
    "excess_variance": "the model's threshold excess of distractor over target variance "
    "÷ the participant's",
}
_FALSE_ASSUMPTIONS = {
    "symmetry": "Its assumption of symmetry is false for these objects, so here it is a control.",
    "orthography": "It assumes orthographic projection, but these stimuli are in perspective.",
}
_TROUBLES = {
    "below_criterion": "accuracy stayed below the criterion at the levels shown",
    "above_criterion": "accuracy stayed above the criterion at the levels shown",
    "no_trend": "accuracy did not change with the level",
    "too_few_levels": "too few levels were shown",
    "no_trials": "there are no valid trials",
    "extrapolated": "the threshold lies outside the levels shown",
    "poor_fit": "the fitted curve describes the data poorly",
    "unbounded": "the data leave one end of the interval open",
}


def percent(share: float) -> str:
    return f"{share:,.0%}" if share >= 0.0995 else f"{100 * share:.2g}%"


def interval(found: Estimate, show: Callable[[float], str] = percent) -> str:
    low, high = ("an open end" if math.isnan(end) else show(end) for end in (found.low, found.high))
    return f"{low} to {high}"


def condition_name(study: Study, condition: Condition) -> str:
    return set_and_noise(condition.views, condition.noise_sd, len(study.noise_sds) > 1)


def set_and_noise(views: str, noise_sd: float | None, several_noises: bool) -> str:
    return f"{views}, SD {noise_sd:g}" if several_noises else views


def measure_name(study: Study) -> str:
    return "Φ(d′/2)" if study.task.is_yes_no else "Proportion correct"


def with_interval(found: Estimate, show: Callable[[float], str] = percent) -> str:
    """An estimate for a table's cell, or the reason that there is none."""
    trouble = found.status.removeprefix("participant_").replace("_", " ")
    if math.isnan(found.value):
        return f"no threshold ({trouble})" if found.status.startswith("participant_") else trouble
    bounded = not (math.isnan(found.low) and math.isnan(found.high))
    text = show(found.value) + f" ({interval(found, show)})" * bounded
    return text if found.status == "ok" else f"{text}, {trouble}"


def number(value: float) -> str:
    """Plain, or with a power of ten where that is shorter: 0.02 and 3×10⁻⁵."""
    return f"{value:g}" if value == 0 or 1e-3 <= abs(value) < 1e5 else scientific(value)


def three_digits(value: float) -> str:
    return number(float(f"{value:.3g}"))


def scientific(value: float) -> str:
    digits, power = f"{value:e}".split("e")
    raised = str(int(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{float(digits):g}×10{raised}".removeprefix("1×")


def p_text(p_value: float) -> str:
    return "" if math.isnan(p_value) else "< 0.001" if p_value < 0.001 else f"{p_value:.2g}"


def listing(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def titles(findings: Sequence[Findings]) -> dict[Findings, str]:
    """Each study's name, with those settings that tell it from others of that name."""
    found = {}
    for name, same in grouped(findings, lambda each: each.study.name).items():
        swept = all(each.study.cell for each in same)
        for settings in ([each.study.cell for each in same] * swept, [e.settings for e in same]):
            if len(set(map(repr, settings))) == len(same):
                break
        keys = differences(settings)
        for index, each in enumerate(same):
            shown = ", ".join(f"{key} = {values[index]}" for key, values in keys.items())
            found[each] = f"{name} ({shown})" if shown else name
    return {each: found[each] for each in findings}


def panel_titles(helds: Sequence[Iterable[tuple[str, Any]]]) -> list[str]:
    """Short titles from each panel's settings: only what tells it from the other panels."""
    tables, told = [dict(held) for held in helds], 1
    parts: list[list[str]] = [[] for _ in helds]
    for key in dict.fromkeys(key for table in tables for key in table):
        short = "SD" if key == "noise_sd" else key.rpartition(".")[2]
        values = (table.get(key) for table in tables)
        words = [[] if v is None else [v if isinstance(v, str) else f"{short} {v}"] for v in values]
        longer = [part + word for part, word in zip(parts, words, strict=True)]
        if (distinct := len(set(map(tuple, longer)))) > told:
            parts, told = longer, distinct
    return [", ".join(part) for part in parts]


def person_name(person: PersonResult) -> str:
    return (
        person.participant
        if person.mode in ("lab", person.participant)
        else f"{person.participant} ({person.mode})"
    )


def design_sentence(study: Study) -> str:
    task = {
        "identify": f"Name one of {study.choices} objects",
        "discriminate": "Pick the less distorted of two copies of a known object",
        "detect": "Say whether an object is present",
        "old_new": f"Say whether an object is one of the {study.old_objects} learned",
    }[study.task.kind]
    measure = "Φ(d′/2), the accuracy without bias," if study.task.is_yes_no else "accuracy"
    return (
        f"{task}, in {study.noise.kind} noise. A threshold is the level at which {measure} "
        f"crosses {percent(study.task.criterion)}."
    )


def simulated_participant(study: Study) -> str:
    model = study.simulation.participant
    added = f", an equivalent noise of SD {model.equivalent_noise_sd:g}"
    return (
        f"the {model.observer} observer with internal noise for an efficiency of "
        f"{percent(model.efficiency)}{added * bool(model.equivalent_noise_sd)} and lapses on "
        f"{percent(model.lapse)} of trials"
    )


def knowledge(study: Study, observer: str) -> str:
    """What an observer knows; empty for a user's own."""
    if observer == "ideal" and study.options(observer).values["poses"] == "uniform":
        return "the objects in full, but takes all poses to be equally likely"
    return _KNOWS.get(observer, "")


def observer_sentences(findings: Findings) -> list[str]:
    sentences = []
    for name, model in {model.observer: model for model in findings.models}.items():
        knows = knowledge(findings.study, name)
        ceiling = ", so nobody can do better" * (knows == _KNOWS["ideal"])
        start = (
            f"{name} knows {knows}{ceiling}." if knows else f"{name} is the study's own observer."
        )
        sentences.append(
            " ".join([start, *map(_FALSE_ASSUMPTIONS.__getitem__, model.false_assumptions)])
        )
    return sentences


def model_trouble(model: ModelResult, criterion: float) -> str:
    """Why a model has no threshold."""
    name = model.observer
    match model.threshold.status:
        case "criterion_not_reached":
            return (
                f"{name} never passes {percent(criterion)} correct: its best accuracy is "
                f"{percent(model.best_accuracy)}."
            )
        case "no_external_noise":
            return f"Without external noise, nothing limits {name}, so it has no threshold."
        case "observer_failed":
            return f"{name} failed, so it has no threshold."
        case "not_converged":
            key = "max_poses" if "max_poses" in model.chosen else "max_warps"
            remedy = ", or test on a fixed sample of poses such as { random = 64 }"
            return (
                f"{name} had not converged at {key} = {model.chosen[key]:,}, so it has no "
                f"threshold. Raise {key}{remedy * (key == 'max_poses')}."
            )
    return f"{name} has no threshold, since the criterion is too near chance to measure."


def result_sentence(point: Point) -> str:
    """What one efficiency means."""
    person, model, found = point.person, point.model, point.found
    criterion = point.findings.study.task.criterion
    name, own = model.observer, person.threshold
    trouble = _TROUBLES.get(own.status, own.status.replace("_", " "))
    if model.threshold.status == "criterion_not_reached":
        verdict = f", and so does better than {name} can" if point.beats_model else ""
        reached = (
            ""
            if person.fit is None
            else f" The participant reaches {percent(person.best_accuracy)}{verdict}."
        )
        return model_trouble(model, criterion) + reached
    if model.threshold.status != "ok":
        bounds = (
            "" if math.isnan(found.low) else f" Efficiency against it lies from {interval(found)}."
        )
        return model_trouble(model, criterion) + bounds
    if math.isnan(found.value):
        return f"There is no efficiency against {name}, since {trouble}."
    if found.low > 1:
        verdict = (
            f"the participant does better than {name} can, so knows something that it does not"
        )
        if name == "ideal":
            verdict = (
                "this should be impossible if the ideal knows the test set, so check the set-up"
            )
    elif found.high < 1:
        verdict = f"the participant falls short of {name}"
    else:
        verdict = f"the data do not tell the participant from {name}"
    caution = "" if own.status == "ok" else f" Take care: {trouble}."
    amount = f"{percent(found.value)} ({interval(found)})"
    return f"Efficiency against {name} is {amount}: {verdict}.{caution}"
