"""Figures of the model comparison and of classification images."""

import numpy as np
from matplotlib.figure import Figure

from idealview.analysis.estimates import Estimate
from idealview.analysis.trialwise.images import ClassificationImage
from idealview.analysis.trialwise.resemblance import Resemblance, response_names
from idealview.config.study import Study
from idealview.plot import layout
from idealview.plot.images import draw_standard_errors
from idealview.plot.labels import set_and_noise
from idealview.plot.style import colour

_MOST_COLUMNS = 16


def comparison_figure(study: Study, person: Resemblance) -> Figure:
    figure, (left, right) = layout.panels(2, share_y=False, size_in=(3.1, 1.9), label_lines=1)
    names, several = list(person.comparison.observer), len(study.noise.fixed_sds) > 1
    for index, row in enumerate(person.comparison.itertuples()):
        ink, marker = colour(row.observer), layout.MARKERS[index % len(layout.MARKERS)]
        estimates = [Estimate(row.difference, row.low, row.high)]
        layout.draw_estimates(left, [index], estimates, ink, marker, row.observer)
        cells = list(person.consistency[person.consistency.observer == row.observer].itertuples())
        estimates = [Estimate(cell.kappa, cell.low, cell.high) for cell in cells]
        xs = np.arange(len(cells)) + layout.dodge(index, len(names))
        layout.draw_estimates(right, xs, estimates, ink, marker, row.observer)
        layout.mark_missing(right, xs, estimates, [False] * len(xs), ink)
    layout.category_axis(left, names)
    layout.category_axis(right, [set_and_noise(c.views, c.noise_sd, several) for c in cells])
    layout.label(left, "Prediction of responses", y="Log likelihood, less the best")
    layout.label(right, "Error consistency", y="κ")
    for axes in (left, right):
        axes.axhline(0, color="0.5", lw=0.7, zorder=0)
    right.margins(y=0.15)
    layout.add_legend(figure)
    return figure


def classification_figure(study: Study, person: Resemblance) -> Figure:
    """A row for the participant and each observer; a column for each test set and response."""
    names = ["participant", *person.comparison.get("observer", ())]
    responses = response_names(study)
    columns = [(views, place) for views in person.images for place in range(len(responses))]
    columns = columns[:_MOST_COLUMNS]
    height, width = next(iter(person.images.values()))["participant"].shape[1:]
    gap = max(width // 12, 1)
    mosaic = np.full((len(names), height + gap, len(columns), width + gap), np.nan)
    smoothed = {
        (views, name): ClassificationImage(z, responses).smoothed()
        for views, by_observer in person.images.items()
        for name, z in by_observer.items()
    }
    for row, column in np.ndindex(len(names), len(columns)):
        views, place = columns[column]
        if (views, names[row]) in smoothed:
            mosaic[row, :height, column, :width] = smoothed[views, names[row]][place]

    left_in, top_in, cell_in = 1.1, 0.42, min(6.9 / len(columns), 1.0)
    row_in = cell_in * (height + gap) / (width + gap)
    across_in, up_in = cell_in * len(columns), row_in * len(names)
    figure = layout.blank_figure(left_in + across_in, top_in + up_in)
    left = left_in / (left_in + across_in)
    axes = figure.add_axes((left, 0, 1 - left, up_in / (top_in + up_in)))
    sheet = mosaic.reshape(len(names) * (height + gap), -1)
    draw_standard_errors(axes, sheet, extent=(0, across_in, 0, up_in))
    axes.set_axis_off()
    for row, name in enumerate(names):
        short = name if len(name) < 16 else f"…{name[-14:]}"
        axes.text(-0.08, up_in - row_in * (row + 0.5), short, ha="right", va="center")
    for column, (views, place) in enumerate(columns):
        axes.text(cell_in * column, up_in + 0.05, f"“{responses[place]}”", size=7)
        if place == 0:
            axes.text(cell_in * column, up_in + 0.23, views)
    return figure
