"""Figures of what was answered: by viewpoint, as hits and false alarms, and as confusions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from idealview.analysis.estimates import Estimate, mean_of_estimates
from idealview.analysis.trends.axis import FROM_LEARNED
from idealview.config.study import Study
from idealview.plot import layout
from idealview.plot.along_axis import AXIS_LABELS
from idealview.plot.labels import measure_name, set_and_noise
from idealview.plot.style import colour

_MOST_NUMBERED = 8  # objects, for a confusion matrix to print its cells


def viewpoint_figure(study: Study, table: pd.DataFrame, by: list[str]) -> Figure:
    """Accuracy beside d′, in a row of panels for each value of the columns `by`."""
    parts = list(table.groupby(by, sort=False, dropna=False))[: layout.MOST_PANELS // 2]
    figure, all_axes = layout.panels(2 * len(parts), share_y=False, columns=2)
    measures = {
        measure_name(study): ["accuracy", "low", "high"],
        "d′": ["d_prime", "d_prime_low", "d_prime_high"],
    }
    for row, (_, part) in enumerate(parts):
        views = part.views.iloc[0] if "views" in by else "all test sets"
        title = set_and_noise(views, part.noise_sd.iloc[0], len(study.noise.fixed_sds) > 1)
        for axes, (name, columns) in zip(all_axes[2 * row :], measures.items(), strict=False):
            for index, (observer, rows_of_observer) in enumerate(
                part.groupby("observer", sort=False)
            ):
                cells, estimates = _over_participants(
                    rows_of_observer, [FROM_LEARNED, "views"], columns
                )
                _draw_series(axes, [angle for angle, _ in cells], estimates, str(observer), index)
            layout.label(axes, title, AXIS_LABELS[FROM_LEARNED], name)
        all_axes[2 * row].axhline(study.chance, color="0.7", lw=0.7, zorder=0)
        all_axes[2 * row].set_ylim(-0.02, 1.04)
        all_axes[2 * row + 1].axhline(0, color="0.7", lw=0.7, zorder=0)
    layout.add_legend(figure)
    return figure


def detection_figure(study: Study, table: pd.DataFrame) -> Figure:
    """The participants' d′ and bias in each condition."""
    figure, all_axes = layout.panels(2, share_y=False, label_lines=1)
    several = len(study.noise.fixed_sds) > 1
    places = {(each.views, each.noise_sd or 0): x for x, each in enumerate(study.conditions)}
    measures = {
        "d′": ["d_prime", "low", "high"],
        "Bias, c": ["bias", "bias_low", "bias_high"],
    }
    for axes, (name, columns) in zip(all_axes, measures.items(), strict=True):
        cells, estimates = _over_participants(
            table.fillna({"noise_sd": 0}), ["views", "noise_sd"], columns
        )
        layout.draw_estimates(axes, [places[cell] for cell in cells], estimates, "k", "o", "")
        axes.axhline(0, color="0.7", lw=0.7, zorder=0)
        layout.category_axis(axes, [set_and_noise(*cell, several) for cell in places])
        layout.label(axes, y=name)
    return figure


def confusion_figure(study: Study, table: pd.DataFrame) -> Figure:
    """A matrix for each test set, in which each row is shared out over the responses."""
    parts, size = list(table.groupby("views", sort=False))[: layout.MOST_PANELS], study.choices
    side_in = 1.2 if size < 6 else 1.9
    columns = min(len(parts), 4 if size < 6 and len(parts) not in (5, 6) else 3)
    figure, all_axes = layout.panels(len(parts), size_in=(side_in, side_in), columns=columns)
    for axes, (views, part) in zip(all_axes, parts, strict=True):
        counts = np.zeros((size, size))
        np.add.at(counts, (part["object"], part["response"]), part["count"])
        shown = counts.sum(axis=1, keepdims=True)
        proportions = counts / np.where(shown, shown, np.nan)
        if size > _MOST_NUMBERED:
            axes.imshow(
                proportions, cmap="Greys", vmin=0, vmax=1, interpolation="none", aspect="auto"
            )
        else:
            axes.pcolormesh(range(size), range(size), proportions, cmap="Greys", vmin=0, vmax=1)
            for row, column in np.argwhere(np.isfinite(proportions)):
                proportion = proportions[row, column]
                ink = "w" if proportion > 0.55 else "k"
                axes.text(
                    column,
                    row,
                    f"{100 * proportion:.0f}",
                    c=ink,
                    size=7.5,
                    ha="center",
                    va="center",
                )
        ticks = range(0, size, -(-size // _MOST_NUMBERED))
        axes.set(xticks=ticks, yticks=ticks, ylim=(size - 0.5, -0.5))
        axes.spines[:].set_visible(True)
        layout.label(axes, str(views), "Object named", "Object shown")
        axes.yaxis.set_label_coords(-0.3 / side_in, 0.5)
    return figure


def _over_participants(
    table: pd.DataFrame, by: list[str], columns: list[str]
) -> tuple[list[Any], list[Estimate]]:
    """In each cell, the one row's own interval, or the mean of several rows and its interval."""
    values, cells = table[columns].to_numpy(float), dict(sorted(table.groupby(by).indices.items()))
    estimates = []
    for rows in cells.values():
        known = values[rows][np.isfinite(values[rows, 0])]
        estimates.append(Estimate(*mean_of_estimates(known)) if len(known) else Estimate())
    return list(cells), estimates


def _draw_series(
    axes: Axes, xs: list[float], estimates: list[Estimate], name: str, index: int
) -> None:
    values, ink = [each.value for each in estimates], colour(name)
    if name == "participant":
        layout.draw_estimates(axes, xs, estimates, ink, "o", name)
    else:
        style: Any = {"ls": layout.DASHES[(index - 1) % 4], "marker": layout.MARKERS[index % 8]}
        axes.plot(xs, values, color=ink, lw=1.1, ms=3.5, label=name, **style)
