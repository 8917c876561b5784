"""The top of a report: its main results."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings
from idealview.analysis.group.tests import Group
from idealview.analysis.points import Point, reference_observer
from idealview.analysis.results import Results
from idealview.analysis.rows import Row, condition_key, grouped
from idealview.plot.labels import condition_name, percent, set_and_noise
from idealview.report import wording
from idealview.report.claims import accuracy_text, beaten_ideal, trouble_of
from idealview.report.comparisons import (
    group_name,
    is_shown_as_group,
)
from idealview.report.page import Block, Grid, Section
from idealview.report.wording import listing, three_digits, with_interval

_MOST_SENTENCES, _MOST_ROWS = 4, 24


class Line(NamedTuple):
    title: str
    who: str
    where: str
    observer: str
    found: Estimate  # the efficiency against that observer
    beaten: list[str]  # the models that did worse
    claims: list[str]
    lacking: str = ""  # how many of a group have no threshold


def summary_section(results: Results, titles: dict[Findings, str]) -> Section:
    groups = [group for group in results.groups if is_shown_as_group(group.points)]
    groups.sort(key=lambda group: not group.is_pooled)
    in_groups = {point for group in groups for point in group.points}
    alone = [point for point in results.points if point.overall and point not in in_groups]
    lines = [line for group in groups for line in _group_lines(group, titles)]
    lines += [_person_line(own, titles) for own in grouped(alone, lambda p: p.person).values()]
    lines = [line for line in lines if line.found.status != "no_external_noise"] or lines
    sentences = [_sentence(line, len(titles) > 1) for line in lines if line.claims]
    if not any(line.beaten for line in lines):
        sentences.insert(0, "No result below is shown to be better than a model's.")
    sentences = _first_few(sentences) + _first_few(list(_noise_sentences(results)))
    table = pd.DataFrame(
        {
            "study": line.title if len(titles) > 1 else None,
            "who": line.who,
            "test set": line.where,
            f"efficiency against {line.observer}": with_interval(line.found),
            "without a threshold": line.lacking or None,
            "better than": ", ".join(line.beaten) or None,
        }
        for line in lines[:_MOST_ROWS]
    )
    caption = (
        "A participant is better than a model if the whole 95% interval is over 100%, or over a "
        "criterion that the model never reaches, with no correction for the number of comparisons."
    )
    if groups:
        caption += " A group's efficiency is tested with Holm's correction."
    if len(lines) > _MOST_ROWS:
        caption += f" These are the first {_MOST_ROWS} of {len(lines)} rows."
    blocks: list[Block] = [sentences, Grid(table.dropna(axis=1, how="all"), caption)]
    return Section("At a glance", blocks)


def group_title(group: Group, titles: dict[Findings, str]) -> str:
    if group.is_pooled:
        first, *others = {
            point.findings: point.findings.study.cell for point in group.points
        }.values()
        held = [f"{k} = {v}" for k, v in first.items() if all(each.get(k) == v for each in others)]
        return f"{group.labels['study']} ({', '.join([*held, 'pooled'])})"
    return titles[group.points[0].findings]


def _first_few(sentences: list[str]) -> list[str]:
    more = len(sentences) - _MOST_SENTENCES
    if more < 2:
        return sentences
    return [*sentences[:_MOST_SENTENCES], f"There are {more} more such results below."]


def _sentence(line: Line, with_title: bool) -> str:
    start = f"{line.title}, test set" if with_title else "Test set"
    return f"{start} {line.where}: {' '.join(line.claims)}"


def _ceiling(point: Point) -> str:
    return f"at best {accuracy_text(point.findings.study, point.model.best_accuracy)}"


def _person_line(points: list[Point], titles: dict[Findings, str]) -> Line:
    person, study = points[0].person, points[0].findings.study
    by_name = {point.model.observer: point for point in points}
    who = f"participant {wording.person_name(person)}"
    if person.participant == person.mode:
        who = f"the {person.mode} participant"
    beaten = {
        name: f"efficiency {percent(point.found.low)} or more"
        if point.found.low > 1
        else _ceiling(point)
        for name, point in by_name.items()
        if point.beats_model
    }
    claims = []
    if beaten:
        claims.append(f"{who} did better than {listing(f'{k} ({v})' for k, v in beaten.items())}.")
    elif math.isnan(person.estimate.value):
        claims.append(f"{who} has no threshold, since {trouble_of(person)}.")
    if "ideal" in beaten:
        claims.append(beaten_ideal(study))
    observer, where = reference_observer(by_name), condition_name(study, person.condition)
    found = by_name[observer].found
    return Line(titles[points[0].findings], who, where, observer, found, [*beaten], claims)


def _group_lines(group: Group, titles: dict[Findings, str]) -> Iterator[Line]:
    cells = grouped(group.rows, condition_key)
    points = {(p.model.observer, p.views, p.noise_sd): p for p in group.points}
    several = len({noise_sd for _, noise_sd in cells}) > 1
    for cell, rows in cells.items():
        by_name: dict[str, Row] = {row["observer"]: row for row in rows}
        observer, where = reference_observer(by_name), set_and_noise(*cell, several)
        claims, beaten = [], []
        for name, row in by_name.items():
            passing = f"{row['better_than_model']} of {row['participants']}"
            if row["model_rejected"]:
                claims.append(f"The group did better than {name} ({_test_of_100(row)}).")
                beaten.append(name)
            elif row["better_than_model"]:
                how = "not shown for the group"
                if row["status"] == "criterion_not_reached":
                    how = _ceiling(points[name, *cell])
                claims.append(f"{passing} did better than {name} ({how}).")
                beaten.append(f"{name} ({passing})")
            if name == "ideal" and row["model_rejected"]:
                claims.append(beaten_ideal(group.points[0].findings.study))
        row, lacking = by_name[observer], ""
        if row["without_threshold"]:
            lacking = f"{row['without_threshold']} of {row['participants']}"
            claims.insert(0, f"{lacking} had no threshold.")
        found, title = Estimate.from_cells(row, "efficiency"), group_title(group, titles)
        yield Line(title, group_name(group), where, observer, found, beaten, claims, lacking)


def _test_of_100(row: Row) -> str:
    basis = (
        "sign test" if row["status"] == "incomplete" else f"efficiency {percent(row['efficiency'])}"
    )
    return f"{basis}, p {'= ' if row['p_holm'] >= 0.001 else ''}{wording.p_text(row['p_holm'])}"


def _noise_sentences(results: Results) -> Iterator[str]:
    for _, rows in results.noise if len(results.noise) == 1 else ():
        observer = reference_observer(row["observer"] for row in rows)
        for row in [row for row in rows if row.get("participants", 0) > 2] or [
            row for row in rows if row["participant"]
        ]:
            if row["observer"] == observer and row["equivalent_noise"] >= 0:
                who = f"participant {row['participant']}" if row["participant"] else "the group"
                noise = with_interval(Estimate.from_cells(row, "equivalent_noise"), three_digits)
                high = with_interval(
                    Estimate.from_cells(row, "high_noise_efficiency", "efficiency_")
                )
                yield (
                    f"Test set {row['views']}, {who}: equivalent noise in deg² is {noise}; "
                    f"high-noise efficiency against {observer} is {high}."
                )
