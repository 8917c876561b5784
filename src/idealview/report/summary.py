"""The main results, at the top of a report. The words are in templates/summary.html."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import PersonThreshold
from idealview.analysis.points import Point, reference_observer
from idealview.analysis.results import Results
from idealview.analysis.rows import Row, condition_key, grouped
from idealview.analysis.status import Status
from idealview.plot.labels import condition_name, set_and_noise
from idealview.report.comparisons import GroupSection, is_shown_as_group
from idealview.report.titles import Titles, group_title


class Line(NamedTuple):
    """One participant or one group, in one condition."""

    title: str
    condition: str
    observer: str  # the reference
    efficiency: Estimate  # against it
    points: dict[str, Point]  # by observer; in a group, the one in which that model did best
    beaten: list[str]  # the models that did worse than anyone here
    group: GroupSection | None = None
    rows: dict[str, Row] = {}  # the group's, by observer

    @property
    def person(self) -> PersonThreshold:
        return self.points[self.observer].person

    @property
    def without_threshold(self) -> int:
        """How many of a group have none."""
        return self.rows[self.observer]["without_threshold"] if self.group else 0

    @property
    def is_notable(self) -> bool:
        """Whether it gets a sentence: a model was beaten, or a threshold is missing."""
        lacking = self.without_threshold if self.group else math.isnan(self.person.estimate.value)
        return bool(self.beaten or lacking)


class Summary:
    def __init__(self, results: Results, titles: Titles) -> None:
        groups = [group for group in results.groups if is_shown_as_group(group.points)]
        groups.sort(key=lambda group: not group.is_pooled)
        in_groups = {point for group in groups for point in group.points}
        alone = [point for point in results.points if point.overall and point not in in_groups]
        sections = [GroupSection(group, group_title(group, titles)) for group in groups]
        lines = [line for section in sections for line in _group_lines(section)]
        by_person = grouped(alone, lambda point: point.person)
        lines += [_participant_line(points, titles) for points in by_person.values()]
        self.lines = [e for e in lines if e.efficiency.status != Status.NO_EXTERNAL_NOISE] or lines
        self.has_groups, self.has_several_studies = bool(groups), len(titles) > 1
        self.noise_rows = _noise_rows(results.noise[0][1]) if len(results.noise) == 1 else []


def _participant_line(points: list[Point], titles: Titles) -> Line:
    findings, by_observer = points[0].findings, {point.model.observer: point for point in points}
    observer = reference_observer(by_observer)
    beaten = [name for name, point in by_observer.items() if point.beats_model]
    condition = condition_name(findings.study, points[0].person.condition)
    efficiency = by_observer[observer].efficiency
    return Line(titles[findings], condition, observer, efficiency, by_observer, beaten)


def _group_lines(section: GroupSection) -> Iterator[Line]:
    members = grouped(section.group.points, lambda point: (point.views, point.noise_sd))
    for key, of_condition in grouped(section.group.rows, condition_key).items():
        rows = {row["observer"]: row for row in of_condition}
        ranked = sorted(members[key], key=lambda point: np.nan_to_num(point.model.best_accuracy))
        observer, points = reference_observer(rows), {p.model.observer: p for p in ranked}
        beaten = [name for name, r in rows.items() if r["model_rejected"] or r["better_than_model"]]
        condition = set_and_noise(*key, section.has_several_noises)
        efficiency = Estimate.from_cells(rows[observer], "efficiency")
        yield Line(section.title, condition, observer, efficiency, points, beaten, section, rows)


def _noise_rows(rows: list[Row]) -> list[Row]:
    """Equivalent noise against the reference: a group's, or else each participant's."""
    observer = reference_observer(row["observer"] for row in rows)
    of_groups = [row for row in rows if row.get("participants", 0) > 2]
    shown = of_groups or [row for row in rows if row["participant"]]
    return [row for row in shown if row["observer"] == observer and row["equivalent_noise"] >= 0]
