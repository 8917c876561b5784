"""The report's main figures: stimuli, psychometric curves and efficiencies."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings
from idealview.analysis.group.tests import Group
from idealview.analysis.points import Point
from idealview.analysis.rows import condition_key, grouped
from idealview.analysis.study_thresholds import PersonThreshold
from idealview.arrays import Floats
from idealview.plot import layout
from idealview.plot.curves import psychometric_curve
from idealview.plot.efficiencies import draw_series
from idealview.plot.images import stimuli, strip
from idealview.plot.labels import condition_name, measure_name, set_and_noise
from idealview.plot.layout import add_legend, panels
from idealview.plot.style import colour


def gallery_figure(rows: Sequence[tuple[str, list[Floats]]]) -> Figure:
    """A contact sheet, with one titled row of frames for each entry. Grey is zero contrast."""
    strips = [strip(frames) for _, frames in rows]
    shapes = [min(each.shape[0] / each.shape[1], 0.125) for each in strips]
    width, title = 8.0, 0.24
    heights = [width * shape + title for shape in shapes]
    figure, top = layout.blank_figure(width, sum(heights)), 1.0
    for (name, _), frames, height in zip(rows, strips, heights, strict=True):
        top -= height / sum(heights)
        axes = figure.add_axes((0, top, 1, (height - title) / sum(heights)), anchor="W")
        stimuli(frames, ax=axes)
        figure.text(0, top + (height - title + 0.05) / sum(heights), name)
    return figure


def curves_figure(findings: Findings, people: Sequence[PersonThreshold] = ()) -> Figure:
    """Accuracy against level in each condition: every model, and one participant's data."""
    study = findings.study
    conditions = study.conditions[: layout.MOST_PANELS]
    figure, all_axes = panels(len(conditions))
    for axes, condition in zip(all_axes, conditions, strict=True):
        fitted = [person for person in people if person.condition == condition and person.fit]
        models = findings.models_in(condition, people[0].participant if people else None)
        psychometric_curve([*models, *fitted], ax=axes)
        title = condition_name(study, condition)
        layout.label(axes, title, condition.scale.label, measure_name(study))
    add_legend(figure)
    return figure


def efficiency_figure(points: Sequence[Point], group: Group | None = None) -> Figure:
    """Efficiency against each observer by condition: one participant's, or a group's."""
    cells = list(dict.fromkeys((point.views, point.noise_sd) for point in points))
    observers = grouped(points, lambda point: point.model.observer)
    size_in = min(max(0.28 * len(observers) * len(cells), 3.6), 7.8), 2.3
    figure, (axes,) = panels(1, size_in=size_in, label_lines=int(len(cells) > 2))
    means = {(row["observer"], *condition_key(row)): row for row in (group.rows if group else ())}
    for index, (observer, against) in enumerate(observers.items()):
        members = grouped(against, lambda point: (point.views, point.noise_sd))
        xs = np.array([cells.index(cell) for cell in members]) + layout.dodge(index, len(observers))
        estimates, ink = [first.efficiency for first, *_ in members.values()], colour(observer)
        if group:
            rows = (means[observer, *cell] for cell in members)
            estimates = [Estimate.from_cells(row, "efficiency") for row in rows]
            places = np.repeat(xs, [len(cell) for cell in members.values()])
            values = [point.efficiency.value for cell in members.values() for point in cell]
            beside = 0.3 * (layout.dodge(1, len(observers)) - layout.dodge(0, len(observers)))
            axes.plot(places + beside, values, ".", color=ink, alpha=0.45, mew=0, ms=5)
        beaten = [any(point.beats_model for point in cell) for cell in members.values()]
        draw_series(axes, xs, estimates, index, ink, observer, beaten)
    several = len({noise_sd for _, noise_sd in cells}) > 1
    layout.category_axis(axes, [set_and_noise(*cell, several) for cell in cells])
    layout.efficiency_axis([axes])
    layout.label(axes, y="Efficiency")
    add_legend(figure)
    return figure
