"""Results across participants, conditions and studies. See templates/comparisons.html."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from idealview.analysis.findings import Findings
from idealview.analysis.group.tests import Group
from idealview.analysis.points import Point, participants, reference_observer
from idealview.analysis.results import Results
from idealview.analysis.rows import Row, grouped
from idealview.analysis.status import Status
from idealview.analysis.trends.axis import TrendAxis, numeric_axis
from idealview.analysis.trends.fitting import Trend
from idealview.config.study import Study
from idealview.plot import trends as plots
from idealview.plot.layout import MOST_PANELS
from idealview.plot.sessions import efficiency_figure
from idealview.report.page import Plot
from idealview.report.titles import panel_titles

_MOST_NOISE_FIGURES = 6


def is_shown_as_group(points: Iterable[Point]) -> bool:
    """Two participants' mean has so wide an interval that their own results say more."""
    return len(participants(points)) > 2


def lacks_estimates(points: Iterable[Point]) -> bool:
    return any(math.isnan(point.efficiency.value) for point in points)


@dataclass(frozen=True, eq=False)
class GroupSection:
    group: Group
    title: str

    @property
    def study(self) -> Study:
        return self.group.points[0].findings.study

    @property
    def mode(self) -> str:
        return self.group.points[0].person.mode

    @property
    def participants(self) -> int:
        return len(participants(self.group.points))

    @property
    def object_sets(self) -> int:
        return len({point.object_set for point in self.group.points})

    @property
    def has_several_noises(self) -> bool:
        return len({point.noise_sd for point in self.group.points}) > 1

    @property
    def has_model_gaps(self) -> bool:
        """Whether a model has a threshold for some sets of objects, and not for others."""
        cells = grouped(self.group.points, lambda p: (p.model.observer, p.views, p.noise_sd))
        return any(
            len({point.model.estimate.status == Status.OK for point in cell}) > 1
            for cell in cells.values()
        )

    def plot(self) -> Plot:
        name, points = f"{self.title} group efficiency", self.group.points
        return Plot(name, efficiency_figure(points, self.group), off_scale=lacks_estimates(points))


class NoisePlot(NamedTuple):
    plot: Plot
    participant: str  # empty for a group
    averages_fits: bool


class NoiseSection(NamedTuple):
    title: str
    observer: str
    plots: list[NoisePlot]
    rows: list[Row]


def noise_sections(results: Results) -> Iterator[NoiseSection]:
    firsts = [curves[0].points[0] for curves, _ in results.noise]
    titles = panel_titles([(("mode", each.person.mode), *each.design) for each in firsts])
    for index, (title, (curves, rows)) in enumerate(zip(titles, results.noise, strict=True)):
        observer, drawn = reference_observer(row["observer"] for row in rows), []
        by_participant = grouped(curves, lambda curve: curve.points[0].person.participant)
        if is_shown_as_group(curve.points[0] for curve in curves):
            by_participant = {"": curves}
        for who, theirs in by_participant.items():
            if index < _MOST_NOISE_FIGURES and any(curve.fitted > 1 for curve in theirs):
                plot = Plot(f"equivalent noise {title} {who}", plots.noise_figure(theirs, observer))
                test_sets = {curve.points[0].views for curve in theirs}
                drawn.append(NoisePlot(plot, who, len(theirs) > len(test_sets)))
        yield NoiseSection(title, observer, drawn, [r for r in rows if r["observer"] == observer])


class TrendPlot(NamedTuple):
    plot: Plot
    axis: TrendAxis
    has_group: bool
    observers_by_fit: dict[str, list[str]]  # "line", "parabola", or why there is no curve


def trend_plots(trends: Sequence[Trend]) -> Iterator[TrendPlot]:
    modes = {trend.first.person.mode for trend in trends}
    for (mode, axis), along in grouped(trends, lambda t: (t.first.person.mode, t.axis)).items():
        of_groups = {
            t.held for t in along if t.participant is None and is_shown_as_group(chain(*t.cells))
        }
        wanted = [t for t in along if (t.participant is None) == (t.held in of_groups)]
        panels = grouped(wanted, lambda t: (("who", t.participant or "group"), *t.held))
        titled = list(zip(panel_titles([*panels]), panels.values(), strict=True))[:MOST_PANELS]
        drawn = [trend for _, panel in titled for trend in panel]
        plot = Plot(
            f"efficiency by {axis.name}",
            plots.trend_figure(titled),
            len(panels),
            off_scale=any(math.isnan(each.value) for trend in drawn for each in trend.estimates),
            mode=mode if len(modes) > 1 else "",
        )
        observers = {
            fit: list(dict.fromkeys(trend.first.model.observer for trend in fitted))
            for fit, fitted in grouped(drawn, lambda trend: trend.model).items()
        }
        yield TrendPlot(plot, axis, any(t.participant is None for t in drawn), observers)


def sweep_plots(findings: Sequence[Findings]) -> dict[str, Plot]:
    """The models' thresholds against each swept setting."""
    drawn = {}
    for key in findings[0].study.cell:
        values = [each.study.cell[key] for each in findings]
        axis = numeric_axis(key, values)
        xs = [axis.value(value) if axis.numeric else _in_brief(value) for value in values]
        points = [(x, e, model) for x, e in zip(xs, findings, strict=True) for model in e.models]
        panels = grouped(points, lambda point, key=key: _held_in_sweep(point, key))  # type: ignore[misc]
        if varied := {held: p for held, p in panels.items() if len({x for x, _, _ in p}) > 1}:
            titled = list(zip(panel_titles([*varied]), varied.values(), strict=True))
            figure = plots.sweep_figure(axis, titled[:MOST_PANELS])
            drawn[key] = Plot(f"threshold by {key}", figure, len(titled))
    return drawn


def _in_brief(value: Any) -> str:
    if isinstance(value, dict):
        value = [*value.values()]
    return " ".join(map(_in_brief, value)) if isinstance(value, list) else str(value)


def _held_in_sweep(point: plots.SweepPoint, key: str) -> tuple[tuple[str, Any], ...]:
    """All else that a panel must hold fixed: thresholds in other units never share one."""
    _, findings, model = point
    others = [
        (name, _in_brief(value) if isinstance(value, list | dict) else value)
        for name, value in findings.study.cell.items()
        if name != key
    ]
    sweeps_the_noise = key.startswith("noise") and len(findings.study.noise.fixed_sds) == 1
    noise_sd = None if sweeps_the_noise else model.condition.noise_sd
    where = ("views", model.condition.views), ("noise_sd", noise_sd)
    return *others, *where, ("unit", model.condition.scale.label)
