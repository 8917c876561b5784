"""Titles that tell studies, groups and panels apart by their settings."""

from collections.abc import Iterable, Sequence
from typing import Any

from idealview.analysis.findings import Findings
from idealview.analysis.group.tests import Group
from idealview.analysis.rows import grouped
from idealview.config.settings import differences

Titles = dict[Findings, str]


def study_titles(findings: Sequence[Findings]) -> Titles:
    """Each study's name, with those settings that tell it from others of that name."""
    titles = {}
    for name, namesakes in grouped(findings, lambda each: each.study.name).items():
        settings = [each.study.cell for each in namesakes]
        if not all(settings) or len(set(map(repr, settings))) < len(namesakes):
            settings = [each.settings for each in namesakes]
        keys = differences(settings)
        for index, each in enumerate(namesakes):
            shown = ", ".join(f"{key} = {values[index]}" for key, values in keys.items())
            titles[each] = f"{name} ({shown})" if shown else name
    return {each: titles[each] for each in findings}


def group_title(group: Group, titles: Titles) -> str:
    if not group.is_pooled:
        return titles[group.points[0].findings]
    first, *others = (point.findings.study.cell for point in group.points)
    held = [f"{k} = {v}" for k, v in first.items() if all(each.get(k) == v for each in others)]
    return f"{group.labels['study']} ({', '.join([*held, 'pooled'])})"


def panel_titles(settings: Sequence[Iterable[tuple[str, Any]]]) -> list[str]:
    """Short titles from each panel's settings: only what tells it from the other panels."""
    tables, told_apart = [dict(held) for held in settings], 1
    parts: list[list[str]] = [[] for _ in settings]
    for key in dict.fromkeys(key for table in tables for key in table):
        short = "SD" if key == "noise_sd" else key.rpartition(".")[2]
        values = (table.get(key) for table in tables)
        words = [[] if v is None else [v if isinstance(v, str) else f"{short} {v}"] for v in values]
        longer = [part + word for part, word in zip(parts, words, strict=True)]
        if (distinct := len(set(map(tuple, longer)))) > told_apart:
            parts, told_apart = longer, distinct
    return [", ".join(part) for part in parts]


def participant_name(participant: str, mode: str) -> str:
    """With the mode, unless the data are a lab's or the name already says it."""
    return participant if mode in ("lab", participant) else f"{participant} ({mode})"
