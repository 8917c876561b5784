"""Results as plain sentences."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings, PersonThreshold
from idealview.analysis.rows import grouped
from idealview.config.settings import differences
from idealview.config.study import Study
from idealview.plot.labels import percent, scientific

DEFINITIONS = {
    "energy": "the model's threshold energy ÷ the participant's",
    "variance": "(the participant's threshold jitter ÷ the model's)²",
    "excess_variance": "the model's threshold excess of distractor over target variance "
    "÷ the participant's",
}
_WITHOUT_MEAN = {
    "no_estimates": "nobody has an estimate",
    "one_estimate": "only one has an estimate",
}


def interval(found: Estimate, show: Callable[[float], str] = percent) -> str:
    low, high = ("an open end" if math.isnan(end) else show(end) for end in (found.low, found.high))
    return f"{low} to {high}"


def with_interval(found: Estimate, show: Callable[[float], str] = percent) -> str:
    """An estimate for a table's cell, or the reason that there is none."""
    if found.status in _WITHOUT_MEAN:
        return _WITHOUT_MEAN[found.status]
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


def person_name(person: PersonThreshold) -> str:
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
