"""Figures of psychometric fits and of equivalent noise, one panel for each group."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from idealview.analysis.curves import FittedCurve as Curve
from idealview.analysis.equivalent_noise.fitting import NoiseFit
from idealview.analysis.estimates import Estimate
from idealview.analysis.external.groups import Group, title
from idealview.analysis.rows import grouped
from idealview.analysis.status import Status
from idealview.arrays import Floats
from idealview.plot import layout
from idealview.plot.style import CYCLE, styled

_FIT, _MARK = CYCLE[:2]


def curve_figure(
    fits: Sequence[tuple[str, Curve, float]],
    level_label: str,
    efficiencies: Sequence[tuple[Group, Estimate]],
) -> Figure:
    """Each titled fit's data, curve, band and threshold at the criterion; then their efficiency."""
    has_curve = sum(found.value > 0 for _, found in efficiencies) > 1
    with styled():
        figure, panels = _panels(len(fits), level_label, "Proportion correct", has_curve)
        if has_curve:
            _draw_efficiencies(panels.pop(), efficiencies)
        for axes, (name, curve, criterion) in zip(panels, fits, strict=True):
            fit, counts, threshold = curve.fit, curve.fit.counts, curve.fit.threshold(criterion)
            if curve.is_bias_free:
                axes.set_ylabel("Accuracy without bias")
            levels = _lay_axis(axes, counts.levels, threshold, log=fit.axis.log)
            if threshold.status != Status.TOO_FEW_LEVELS:
                axes.fill_between(levels, *fit.band(levels), color=_FIT, alpha=0.18, linewidth=0)
                axes.plot(levels, fit.predict(levels), color=_FIT)
            areas = 6 + 30 * counts.total / counts.total.max()
            proportions = counts.correct / counts.total
            axes.scatter(counts.levels, proportions, areas, "black", linewidths=0, clip_on=False)
            if fit.chance:
                axes.axhline(fit.chance, color="grey", linestyle=":", linewidth=0.8)
            _mark(axes, name, threshold, criterion)
            axes.set_ylim(0, 1.03)
    return figure


def noise_figure(
    fits: Sequence[tuple[str, NoiseFit, Floats, Floats]], noise_label: str, energy_label: str
) -> Figure:
    """Each titled fit with its noise densities and energies, and its equivalent noise."""
    with styled():
        figure, panels = _panels(len(fits), noise_label, energy_label)
        for axes, (name, fit, noise, energy) in zip(panels, fits, strict=True):
            knee = fit.equivalent_noise
            knee = knee if knee.value > 0 else Estimate(status=knee.status)  # 0 is off a log axis
            grid = _lay_axis(axes, noise, knee, log=True)
            axes.plot(noise, energy, "o", color="black", clip_on=False, zorder=3)
            axes.set_yscale("log")
            axes.fill_between(grid, *fit.band(grid), color=_FIT, alpha=0.18, linewidth=0)
            axes.plot(grid, fit.predict(grid), color=_FIT)
            _mark(axes, name, knee, float(fit.predict(knee.value)))
    return figure


def _panels(
    count: int, x_label: str, y_label: str, one_more: bool = False
) -> tuple[Figure, list[Axes]]:
    total = count + one_more
    columns = total if total <= 3 else math.ceil(math.sqrt(total))
    rows = math.ceil(total / columns)
    figure = Figure(figsize=(0.4 + 3.2 * columns, 0.3 + 2.5 * rows))
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(total)]
    for axes in panels[:count]:
        axes.set(xlabel=x_label, ylabel=y_label)
    return figure, panels


def _draw_efficiencies(axes: Axes, efficiencies: Sequence[tuple[Group, Estimate]]) -> None:
    """Against the last grouping column, with a series for each value of the others."""
    *others, along = efficiencies[0][0]
    places = list(dict.fromkeys(group[along] for group, _ in efficiencies))
    places.sort(key=lambda label: (label == "", label))
    series = grouped(efficiencies, lambda each: title({name: each[0][name] for name in others}))
    for index, (name, own) in enumerate(series.items()):
        xs = [places.index(group[along]) + layout.dodge(index, len(series)) for group, _ in own]
        found, ink = [each for _, each in own], CYCLE[index % len(CYCLE)]
        axes.plot(xs, [each.value for each in found], color=ink, linewidth=0.8)
        layout.draw_estimates(axes, xs, found, ink, "o", name)
    layout.category_axis(axes, places)
    layout.efficiency_axis([axes], with_100=False)
    axes.set(xlabel=along, ylabel="Efficiency")
    if 1 < len(series) <= len(CYCLE):
        axes.legend()


def _lay_axis(axes: Axes, levels: Floats, estimate: Estimate, *, log: bool) -> Floats:
    """Fix an x axis that holds the levels and the estimate, and give points along it."""
    shown = np.append(levels, estimate.value)
    positive, from_zero = shown[shown > 0], log and levels.min() == 0
    if log and positive.size:
        if not from_zero:
            axes.set_xscale("log")
        else:  # zero lies a short linear stretch to the left of the first power of ten
            first = 10 ** np.floor(np.log10(positive.min()))
            axes.set_xscale("symlog", linthresh=first, linscale=0.6)
    scale = axes.xaxis.get_transform()
    low, high = scale.transform(np.array([np.nanmin(shown), np.nanmax(shown)]))
    margin = 0.05 * ((high - low) or abs(high) or 1)
    start = low if from_zero else low - margin
    grid = scale.inverted().transform(np.linspace(start, high + margin, 120))
    axes.set_xlim(grid[0], grid[-1])
    if axes.get_xscale() == "log":
        layout.round_log_ticks(axes, "x")
    return grid


def _mark(axes: Axes, name: str, estimate: Estimate, height: float) -> None:
    axes.plot([estimate.low, estimate.high], [height, height], color=_MARK, linewidth=2, zorder=4)
    axes.plot(estimate.value, height, "D", color=_MARK, zorder=4)
    status = "" if estimate.status == Status.OK else f" ({estimate.status})"
    axes.set_title(textwrap.fill(name + status, 42, max_lines=3))
