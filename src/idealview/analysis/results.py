"""Curves, groups and response counts, computed once for both the tables and the report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from idealview.analysis import responses
from idealview.analysis.equivalent_noise.sessions import (
    NoiseCurve,
    noise_curves,
    noise_pools,
    noise_rows,
)
from idealview.analysis.findings import Findings
from idealview.analysis.group.tests import Group, groups_of
from idealview.analysis.points import Point, points_of
from idealview.analysis.rows import Row
from idealview.analysis.trends.finding import trends_of
from idealview.analysis.trends.fitting import Trend

_RESPONSE_TABLES = {
    "viewpoint": responses.viewpoint_table,
    "detection": responses.detection_table,
    "confusion": responses.confusion_table,
}


@dataclass(frozen=True, eq=False)
class Results:
    points: list[Point]
    groups: list[Group]
    noise: list[tuple[list[NoiseCurve], list[Row]]]  # each design's curves and rows
    trends: list[Trend]
    notes: list[str]  # on settings that have no curve of their own
    responses: dict[Findings, dict[str, pd.DataFrame]]


def results_of(findings: Sequence[Findings]) -> Results:
    points, tables = points_of(findings), {}
    for each in findings:
        answers = responses.answers_of(each)
        tables[each] = {name: make(each, answers) for name, make in _RESPONSE_TABLES.items()}
    noise = [(pool, list(noise_rows(pool))) for pool in noise_pools(noise_curves(points))]
    return Results(points, groups_of(points), noise, *trends_of(points), tables)


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Versions of pandas differ on how to join a column of None to one of numbers."""
    objects = {
        name for table in tables for name, kind in table.dtypes.items() if kind == np.dtype(object)
    }
    alike = [table.astype(dict.fromkeys(objects & {*table}, object)) for table in tables]
    return pd.concat(alike, ignore_index=True)


def curve_tables(results: Results) -> dict[str, pd.DataFrame]:
    """The tidy tables by name, empty where they do not apply. See docs/efficiency-curves.md."""
    groups = [(group.labels | {"pooled": group.is_pooled}, group) for group in results.groups]
    rows = {
        "equivalent_noise": [row for _, content in results.noise for row in content],
        "efficiency_curves": [row for trend in results.trends for row in trend.rows()],
        "group": [labels | row for labels, group in groups for row in group.rows],
        "contrasts": [labels | row for labels, group in groups for row in group.contrasts],
    }
    tables = {name: pd.DataFrame(content) for name, content in rows.items()}
    for name in _RESPONSE_TABLES:
        parts = [
            content[name].assign(**each.labels)[[*each.labels, *content[name]]]
            for each, content in results.responses.items()
            if len(content[name])
        ]
        tables[name] = stacked(parts) if parts else pd.DataFrame()
    return tables
