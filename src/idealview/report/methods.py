"""The paragraphs of the methods. The words are in templates/methods.html."""

from collections.abc import Sequence
from typing import NamedTuple

from idealview.analysis.findings import Findings
from idealview.analysis.psychometric.by_stimulus import MeanRises
from idealview.analysis.results import Results
from idealview.analysis.rows import grouped
from idealview.analysis.status import Status
from idealview.analysis.trialwise.resemblance import COLUMNS
from idealview.report.page import paragraphs
from idealview.report.protocol import Protocol
from idealview.report.titles import study_titles


class Paragraph(NamedTuple):
    title: str
    sentences: list[str]
    like: str = ""  # the study whose paragraph holds all that this one leaves out


class Analyses(NamedTuple):
    """Those that gave a result."""

    by_stimulus: bool
    equivalent_noise: bool
    trends: bool
    groups: bool
    object_sets: bool
    trialwise: set[str]


def methods_paragraphs(findings: Sequence[Findings], results: Results) -> list[str]:
    """One for each study, then one on the analysis. A study's variants give only what differs."""
    studies = []
    by_name = grouped(study_titles(findings).items(), lambda titled: titled[0].study.name)
    for (first, first_title), *variants in by_name.values():
        base = _topics(first)
        studies.append(Paragraph(first_title, base))
        for variant, title in variants:
            topics = _topics(variant)
            changed = {new: old for new, old in zip(topics, base, strict=True) if new != old}
            if all(_sentences(new) >= _sentences(old) for new, old in changed.items()):
                studies.append(Paragraph(title, list(changed), like=first_title))
            else:  # it lacks a sentence that the first has, and so is not "as" the first
                studies.append(Paragraph(title, topics))
    return paragraphs("methods.html", "methods", studies, _analyses(findings, results))


def _sentences(text: str) -> int:
    return f"{text} ".count(". ")


def _topics(findings: Findings) -> list[str]:
    return paragraphs("protocol.html", "protocol", Protocol(findings))


def _analyses(findings: Sequence[Findings], results: Results) -> Analyses:
    fits = (point.person.fit for point in results.points)
    return Analyses(
        by_stimulus=any(fit and isinstance(fit.curves.rises, MeanRises) for fit in fits),
        equivalent_noise=bool(results.noise),
        trends=any(trend.model in ("line", "parabola") for trend in results.trends),
        groups=bool(results.groups),
        object_sets=any(
            row["object_sets"] > 1
            for group in results.groups
            if not group.points[0].findings.study.design.objects_by_participant
            for row in group.rows
        ),
        trialwise={
            name
            for each in findings
            for person in each.resemblances
            for name in COLUMNS
            if {Status.OK, Status.UNBOUNDED} & {*getattr(person, name).get("status", ())}
        },
    )
