"""What a report says across participants, conditions and studies."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from idealview.analysis.equivalent_noise.sessions import NoiseCurve
from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings
from idealview.analysis.group.tests import FIT_ALLOWANCE, Group
from idealview.analysis.points import Point, participants, reference_observer
from idealview.analysis.rows import Row, grouped
from idealview.analysis.trends.axes import numeric_axis
from idealview.analysis.trends.fitting import Trend
from idealview.plot import layout
from idealview.plot import sessions as plots
from idealview.plot import trends as trend_plots
from idealview.plot.labels import set_and_noise
from idealview.report import wording
from idealview.report.page import Block, Grid, Notice, Plot, Section
from idealview.report.sections import efficiency_caption, left_out_panels
from idealview.report.wording import counted, p_text, three_digits, with_interval

_MOST_NOISE_FIGURES = 6
_NO_CURVE = {
    "poor_fit": "A curve for {} is left out where it would not fit the points.",
    "too_few_levels": "A curve for {} is left out where too few levels have an efficiency.",
    "off_scale": "A curve for {} is left out where it would pass a point that is off the scale.",
}


def is_shown_as_group(points: Iterable[Point]) -> bool:
    """Two participants' mean has so wide an interval that their own results say more."""
    return len(participants(points)) > 2


def group_name(group: Group) -> str:
    mode, sets = group.points[0].person.mode, len({point.object_set for point in group.points})
    people = counted(len(participants(group.points)), f"{mode} participant".removeprefix("lab "))
    return people + f" and {sets} object sets" * (sets > 1)


def group_section(group: Group, title: str) -> Section:
    several = len({row["noise_sd"] for row in group.rows}) > 1

    def start(row: Row, views: str) -> Row:
        where = set_and_noise(views, row["noise_sd"], several)
        return {"observer": row["observer"], "test set": where}

    means = [
        start(row, row["views"])
        | {
            "efficiency": with_interval(Estimate.from_cells(row, "efficiency")),
            "without threshold": row["without_threshold"],
            "better than model": row["better_than_model"],
            "df": row["df"],
            "p (over 100%)": p_text(row["p_holm"]),
            "model rejected": {True: "yes", False: "no", None: ""}[row["model_rejected"]],
        }
        for row in group.rows
    ]
    contrasts = [
        start(row, f"{row['views']} ÷ {row['against']}")
        | {
            "ratio of efficiencies": with_interval(Estimate.from_cells(row, "ratio"), three_digits),
            "df": row["df"],
            "p": p_text(row["p_holm"]),
        }
        for row in group.contrasts
    ]
    blocks: list[Block | Section] = [
        Plot(
            f"{title} group efficiency",
            plots.efficiency_figure(group.points, group),
            "Geometric means, with each participant as a small dot. "
            + efficiency_caption(group.points),
        ),
        Grid(
            pd.DataFrame(means),
            "From a mixed model on log efficiency. The two counts are of participants; where some "
            "have no threshold, the mean is estimated without those thresholds and is marked "
            "incomplete, and p is from a sign test that counts them as under 100%. The "
            f"one-sided p allows {FIT_ALLOWANCE - 1:.0%} for bias in the fits, and is adjusted by "
            "Holm's method over each observer's conditions.",
        ),
    ]
    if contrasts:
        caption = (
            "The two-sided p is adjusted by Holm's method for each observer; intervals are not. "
            "An incomplete ratio leaves out the missing thresholds, and may be biased."
        )
        blocks.append(Section("Contrasts", [Grid(pd.DataFrame(contrasts), caption)], folded=True))
    return Section(f"Group of {group_name(group)}", blocks)


def noise_section(pools: Sequence[tuple[list[NoiseCurve], list[Row]]]) -> Section:
    firsts = [curves[0].points[0] for curves, _ in pools]
    titles = wording.panel_titles([(("mode", each.person.mode), *each.design) for each in firsts])
    blocks: list[Block] = []
    for number, (title, (curves, rows)) in enumerate(zip(titles, pools, strict=True)):
        observer, start = (
            reference_observer(row["observer"] for row in rows),
            f"{title}. " * bool(title),
        )
        if number < _MOST_NOISE_FIGURES:
            people = grouped(curves, lambda curve: curve.points[0].person.participant)
            if is_shown_as_group(curve.points[0] for curve in curves):
                people = {"": curves}
            blocks += [
                _noise_plot(own, observer, title, who)
                for who, own in people.items()
                if any(curve.fitted > 1 for curve in own)
            ]
        table = pd.DataFrame(
            {
                "participant": row["participant"] or f"group of {row['participants']}",
                "test set": row["views"],
                "equivalent noise (deg²)": with_interval(
                    Estimate.from_cells(row, "equivalent_noise"), three_digits
                ),
                "high-noise efficiency": with_interval(
                    Estimate.from_cells(row, "high_noise_efficiency", "efficiency_")
                ),
                "left out": counted(row["levels_left_out"], "level")
                if row["participant"]
                else counted(row["without_estimate"], "participant"),
            }
            for row in rows
            if row["observer"] == observer
        )
        blocks.append(Grid(table, f"{start}High-noise efficiency is against {observer}."))
    return Section("Equivalent noise", blocks)


def trends_section(trends: Sequence[Trend], notes: list[str]) -> Section:
    blocks: list[Block] = [Notice(note) if "confounded" in note else note for note in notes]
    modes = {trend.first.person.mode for trend in trends}
    for (mode, axis), own in grouped(trends, lambda t: (t.first.person.mode, t.axis)).items():
        of_groups = {
            trend.held
            for trend in own
            if trend.participant is None and is_shown_as_group(chain(*trend.cells))
        }
        shown = [t for t in own if (t.participant is None) == (t.held in of_groups)]
        panels = grouped(shown, lambda t: (("who", t.participant or "group"), *t.held))
        titled = list(zip(wording.panel_titles(list(panels)), panels.values(), strict=True))
        titled, mark = titled[: layout.MOST_PANELS], f" ({mode} data)" * (len(modes) > 1)
        caption = _trend_caption([trend for _, each in titled for trend in each])
        blocks.append(
            Plot(
                f"efficiency by {axis.name}{mark}",
                trend_plots.trend_figure(titled),
                caption + left_out_panels(len(panels)) + mark,
            )
        )
    return Section("Efficiency curves", blocks)


def sweep_section(findings: Sequence[Findings]) -> Section:
    blocks = []
    for key in findings[0].study.cell:
        values = [each.study.cell[key] for each in findings]
        axis = numeric_axis(key, values)
        xs = values if axis.numeric else [_in_brief(value) for value in values]
        points = [(x, e, model) for x, e in zip(xs, findings, strict=True) for model in e.models]
        panels = grouped(points, lambda point, key=key: _held_in_sweep(point, key))  # type: ignore[misc]
        varied = {held: own for held, own in panels.items() if len({x for x, _, _ in own}) > 1}
        if varied:
            titled = list(zip(wording.panel_titles(list(varied)), varied.values(), strict=True))
            figure = trend_plots.sweep_figure(axis, titled[: layout.MOST_PANELS])
            caption = f"Each model's threshold against {key}. A cross marks where it has none."
            blocks.append(
                Plot(f"threshold by {key}", figure, caption + left_out_panels(len(titled)))
            )
    return Section("Thresholds across the sweep", blocks)


def _noise_plot(curves: list[NoiseCurve], observer: str, title: str, who: str) -> Plot:
    several = len(curves) > len({curve.points[0].views for curve in curves})
    caption = (
        f"{title}. " * bool(title)
        + f"Participant {who}. " * bool(who)
        + "Thresholds fitted by E = slope × (N + Neq), and the efficiency that follows from the "
        f"fit. Dotted lines are the thresholds of {observer}."
        + " Each curve is a geometric mean of separate fits."
        * several
    )
    return Plot(
        f"equivalent noise {title} {who}", trend_plots.noise_figure(curves, observer), caption
    )


def _in_brief(value: Any) -> str:
    parts = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    )
    return str(value) if parts is None else " ".join(map(_in_brief, parts))


def _held_in_sweep(point: trend_plots.SweepPoint, key: str) -> tuple[tuple[str, Any], ...]:
    """All else that a panel must hold fixed: thresholds in other units never share one."""
    _, findings, model = point
    others = [
        (name, _in_brief(value) if isinstance(value, list | dict) else value)
        for name, value in findings.study.cell.items()
        if name != key
    ]
    noise_sd = None if key.startswith("noise") else model.condition.noise_sd
    if len(findings.study.noise_sds) > 1:
        noise_sd = model.condition.noise_sd
    where = ("views", model.condition.views), ("noise_sd", noise_sd)
    return *others, *where, ("unit", model.condition.scale.label)


def _trend_caption(trends: Sequence[Trend]) -> str:
    axis, models = trends[0].axis, grouped(trends, lambda trend: trend.model)
    sentences = [f"Efficiency against each observer, by {axis.name}."]
    if axis.name.startswith("from_"):
        nearest = "learned or virtual" if "virtual" in axis.name else "learned"
        sentences = [f"Efficiency at each test set's mean angle from the nearest {nearest} view."]
    if any(trend.participant is None for trend in trends):
        sentences.append("A group's points are geometric means from the mixed model.")
    if "line" in models or "parabola" in models:
        sentences.append(
            "Each curve, with its band, is a line in log efficiency, "
            "or a parabola where no line fits."
        )
    for model, text in _NO_CURVE.items():
        if names := dict.fromkeys(trend.first.model.observer for trend in models.get(model, ())):
            sentences.append(text.format(wording.listing(names)))
    if any(pd.isna(found.value) for trend in trends for found in trend.estimates):
        sentences.append(layout.OFF_SCALE_KEY)
    return " ".join(sentences)
