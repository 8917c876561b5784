"""Figures along an axis: efficiency curves, threshold against noise, and sweeps."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from idealview.analysis.equivalent_noise.sessions import (
    NoiseCurve,
    energy,
    model_e_over_n,
    noise_density,
)
from idealview.analysis.estimates import Estimate, mean_of_estimates
from idealview.analysis.findings import Findings, ModelThreshold
from idealview.analysis.points import Point
from idealview.analysis.rows import grouped
from idealview.analysis.trends.axis import TrendAxis
from idealview.analysis.trends.fitting import Trend
from idealview.arrays import Floats
from idealview.plot import layout
from idealview.plot.along_axis import axis_label, lay_axis, places_on
from idealview.plot.efficiencies import draw_series
from idealview.plot.noise import DensityAxis
from idealview.plot.style import CYCLE, colour

SweepPoint = tuple[Any, Findings, ModelThreshold]


def trend_figure(titled: Sequence[tuple[str, list[Trend]]]) -> Figure:
    """A panel for each title, with a trend for each observer."""
    axis = titled[0][1][0].axis
    if axis.is_frequency:  # thresholds stand to the left of their efficiencies
        figure, pairs = layout.panels(2 * len(titled), share_y=False, columns=2)
        all_axes = pairs[1::2]
        for left, right, (title, trends) in zip(pairs[::2], all_axes, titled, strict=True):
            _draw_thresholds(left, title, trends)
            if right is not all_axes[0]:
                right.sharey(all_axes[0])
    else:
        figure, all_axes = layout.panels(len(titled), label_lines=int(not axis.numeric))
    for axes, (title, trends) in zip(all_axes, titled, strict=True):
        axes.set_yscale("log")
        levels = list(dict.fromkeys(x for trend in trends for x in trend.xs))
        for index, trend in enumerate(trends):
            observer = trend.first.model.observer
            xs, ink = places_on(axis, levels, trend.xs, index, len(trends)), colour(observer)
            if trend.model in ("line", "parabola"):
                drawn = [x for x, e in zip(trend.xs, trend.estimates, strict=True) if e.value > 0]
                grid = (np.geomspace if axis.log else np.linspace)(drawn[0], drawn[-1], 20)
                layout.draw_band(axes, grid, trend.band(grid), ink, layout.DASHES[index % 4])
            beaten = [any(point.beats_model for point in cell) for cell in trend.cells]
            draw_series(axes, xs, trend.estimates, index, ink, observer, beaten)
        lay_axis(axes, axis, levels)
        layout.label(axes, title, axis_label(axis), "Efficiency")
    layout.efficiency_axis(all_axes)
    layout.add_legend(figure)
    return figure


def sweep_figure(axis: TrendAxis, titled: Sequence[tuple[str, list[SweepPoint]]]) -> Figure:
    """Each model's threshold against one swept setting."""
    units = {point[2].condition.scale.label for _, points in titled for point in points}
    figure, all_axes = layout.panels(
        len(titled), share_y=len(units) == 1, label_lines=int(not axis.numeric)
    )
    for axes, (title, points) in zip(all_axes, titled, strict=True):
        axes.set(yscale="log", ymargin=0.12)
        points = sorted(points, key=lambda point: point[0]) if axis.numeric else points
        levels = list(dict.fromkeys(x for x, _, _ in points))
        observers = grouped(points, lambda point: point[2].observer)
        for index, (observer, members) in enumerate(observers.items()):
            xs = places_on(axis, levels, [x for x, _, _ in members], index, len(observers))
            estimates = [model.estimate for _, _, model in members]
            ink = colour(observer)
            if axis.numeric:
                axes.plot(
                    xs, [e.value for e in estimates], color=ink, ls=layout.DASHES[index % 4], lw=1
                )
            draw_series(axes, xs, estimates, index, ink, observer)
        lay_axis(axes, axis, levels)
        unit = points[0][2].condition.scale.label
        x_label = axis_label(axis) if axis.is_frequency else axis.name
        layout.label(axes, title, x_label, _threshold_label(unit))
    for axes in all_axes:
        layout.round_log_ticks(axes, "y")
    layout.add_legend(figure)
    return figure


def noise_figure(curves: Sequence[NoiseCurve], observer: str) -> Figure:
    """Threshold energy and efficiency against noise density, in a colour for each test set."""
    figure, (left, right) = layout.panels(2, share_y=False, size_in=(2.9, 2.3))
    axis = DensityAxis(np.array([noise_density(p) for curve in curves for p in curve.points]))
    grid, wide = axis.grid_in_noise, axis.grid
    sets = grouped(curves, lambda curve: curve.points[0].views)
    for index, (views, members) in enumerate(sets.items()):
        ink, marker = CYCLE[index % len(CYCLE)], layout.MARKERS[index % len(layout.MARKERS)]
        points = [p for curve in members for p in curve.points if p.model.observer == observer]
        xs = axis.place(np.array([noise_density(point) for point in points]))
        xs *= np.exp(0.5 * layout.dodge(index, len(sets)))
        energies = [_threshold_energy(point) for point in points]
        for axes, estimates in ((left, energies), (right, [point.efficiency for point in points])):
            if len(members) == 1:
                layout.draw_estimates(axes, xs, estimates, ink, marker, views)
            else:
                axes.plot(xs, [e.value for e in estimates], marker, color=ink, ms=3.5, label=views)
        if fitted := [curve for curve in members if not math.isnan(curve.fit.best[0])]:
            layout.draw_band(left, wide, _averaged([each.energies(wide) for each in fitted]), ink)
            bands = [each.efficiencies(observer, grid) for each in fitted]
            layout.draw_band(right, grid, _averaged(bands), ink)
        if model := members[0].model_in_noise(observer):
            left.plot(grid, model_e_over_n(model) * grid, color=ink, ls=":", lw=1)
    left.set_yscale("log")
    axis.lay(left)
    right.set(xscale="log", xlim=grid[[0, -1]])
    layout.round_log_ticks(right, "x")
    layout.round_log_ticks(left, "y")
    layout.efficiency_axis([right], with_100=False)
    layout.label(left, "", "Noise density, N (deg²)", "Threshold energy, E (deg²)")
    layout.label(right, "", "Noise density, N (deg²)", f"Efficiency against {observer}")
    layout.add_legend(figure)
    return figure


def _draw_thresholds(axes: Axes, title: str, trends: list[Trend]) -> None:
    """The participants' thresholds with their intervals, and each model's as a line."""
    first = trends[0]
    axes.set(yscale="log", ymargin=0.12)
    for index, trend in enumerate(trends):
        ink, dashes = colour(trend.first.model.observer), layout.DASHES[index % 4]
        axes.plot(trend.xs, trend.model_thresholds, color=ink, ls=dashes, lw=1.2)
    ink = colour("participant")
    axes.plot(first.xs, [each.value for each in first.thresholds], color=ink, lw=0.8)
    draw_series(axes, first.xs, first.thresholds, 0, ink, "participant")
    lay_axis(axes, first.axis, first.xs)
    layout.round_log_ticks(axes, "y")
    unit = _threshold_label(first.first.person.scale.label)
    layout.label(axes, title, axis_label(first.axis), unit)


def _threshold_label(unit: str) -> str:
    return f"Threshold {unit[0].lower()}{unit[1:]}"


def _threshold_energy(point: Point) -> Estimate:
    contrast = point.person.estimate
    value, low, high = (energy(point, c) for c in (contrast.value, contrast.low, contrast.high))
    return Estimate(value, low, high)


def _averaged(bands: list[Floats]) -> Floats:
    """One participant's own band, or the geometric mean of several curves with its interval."""
    return bands[0] if len(bands) == 1 else np.exp(mean_of_estimates(np.log(bands)))
