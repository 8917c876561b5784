"""The figures of viewpoint, detection and confusions. Captions are in templates/responses.html."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from idealview.analysis.findings import Findings
from idealview.analysis.trends.axis import FROM_LEARNED
from idealview.config.study import Study
from idealview.plot import responses as plots
from idealview.report.page import Plot

_LEAST_ANGLES = 3


class ResponsePlot(NamedTuple):
    kind: str  # which picks its caption
    plot: Plot
    table: pd.DataFrame  # what is drawn
    participants: int
    adaptive: bool  # a staircase set the levels


def response_plots(
    findings: Findings, title: str, tables: dict[str, pd.DataFrame]
) -> Iterator[ResponsePlot]:
    modes = dict.fromkeys(person.mode for person in findings.people)
    if findings.has_several_object_sets:  # an object's number means another for each person
        tables = {name: table for name, table in tables.items() if name != "confusion"}
    adaptive = any(study.procedure.kind != "constant" for _, _, study, _ in findings.sessions())
    for mode in modes:
        of_mode = {
            name: table[table["mode"].fillna(mode) == mode]
            for name, table in tables.items()
            if len(table) and mode in table["mode"].to_numpy()
        }
        participants = max((table.participant.nunique() for table in of_mode.values()), default=0)
        for kind, figure, table, panels in _figures(findings.study, of_mode):
            name = f"{title} {kind.replace('_', ' ')}"
            plot = Plot(name, figure, panels, mode=mode if len(modes) > 1 else "")
            yield ResponsePlot(kind, plot, table, participants, adaptive)


def _figures(
    study: Study, tables: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, Figure, pd.DataFrame, int]]:
    if (table := tables.get("viewpoint")) is not None:
        matched, same = (table[table.basis == basis] for basis in ("matched", "same_trials"))
        if matched[FROM_LEARNED].nunique() >= _LEAST_ANGLES:
            figure = plots.viewpoint_figure(study, matched, ["noise_sd"])
            nearest_first = matched.sort_values(FROM_LEARNED, kind="stable")
            yield "viewpoint", figure, nearest_first, 2 * matched.noise_sd.nunique()
        varied = same[same.groupby("views")[FROM_LEARNED].transform("nunique") >= _LEAST_ANGLES]
        if len(varied):
            figure = plots.viewpoint_figure(study, varied, ["views", "noise_sd"])
            conditions = varied.groupby(["views", "noise_sd"], dropna=False).ngroups
            yield "viewpoint_within_sets", figure, varied, 2 * conditions
    if (table := tables.get("detection")) is not None:
        table = table[table.observer == "participant"]
        yield "detection", plots.detection_figure(study, table), table, 1
    if (table := tables.get("confusion")) is not None:
        panels, table = table.views.nunique(), table[table.observer == "participant"]
        yield "confusions", plots.confusion_figure(study, table), table, panels
