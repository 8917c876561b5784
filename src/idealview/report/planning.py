"""The report of `plan`. The words are in templates/plan.html."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from idealview.analysis.forecast import Forecast, lengths
from idealview.plot import labels, layout
from idealview.plot.style import colour, styled
from idealview.report.page import Plot, write_report

_MOST_DRAWN_CELLS = 12


def write_plan_report(forecasts: Sequence[Forecast], folder: Path) -> None:
    titles = {
        each: f"{each.study.name} ({each.study.cell_label})" if each.study.cell else each.study.name
        for each in forecasts
    }
    with styled():
        plots = {
            each: Plot(f"{titles[each]} precision", precision_figure(each))
            for each in forecasts[:_MOST_DRAWN_CELLS]
        }
        write_report("plan.html", folder, titles=titles, plots=plots)


def precision_figure(forecast: Forecast) -> Figure:
    study, curves = forecast.study, forecast.tables["precision_by_trials"]
    count = len(study.conditions)
    figure, all_axes = layout.panels(min(count, layout.MOST_PANELS))
    places = np.arange(len(curves)) // len(lengths(study)) % count
    for place, (axes, condition) in enumerate(zip(all_axes, study.conditions, strict=False)):
        observers = curves[places == place].groupby("observer", sort=False)
        for index, (name, rows) in enumerate(observers):
            if rows.precision.notna().any():
                ink, dashes = colour(name), layout.DASHES[index % len(layout.DASHES)]
                band = rows.precision_10, rows.precision_90
                axes.fill_between(rows.trials, *band, color=ink, alpha=0.08, lw=0)
                axes.plot(rows.trials, rows.precision, ".", ls=dashes, color=ink, label=name)
        if not axes.lines:
            axes.text(0.5, 0.7, "no efficiency", transform=axes.transAxes, ha="center", color="0.4")
        axes.axhline(forecast.target, color="0.5", lw=0.7, zorder=0)
        axes.axvline(study.task.trials, color="0.5", lw=0.7, ls=":", zorder=0)
        shown = [*curves.precision.dropna(), forecast.target]
        axes.set(xscale="log", yscale="log", ylim=(min(shown) / 1.4, max(shown) * 1.4))
        axes.set_xlim(curves.trials.min() / 1.15, curves.trials.max() * 1.15)
        axes.set_xticks(lengths(study), map(str, lengths(study)))
        axes.minorticks_off()
        layout.round_log_ticks(axes, "y")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: labels.percent(value)))
        name = labels.condition_name(study, condition)
        layout.label(axes, name, "Trials for each condition", "Precision")
    layout.add_legend(figure)
    return figure
