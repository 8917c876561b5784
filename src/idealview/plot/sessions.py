"""The report's main figures: stimuli, psychometric curves and efficiencies."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from idealview.analysis.accuracy import accuracy_of
from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings, PersonThreshold
from idealview.analysis.group.tests import Group
from idealview.analysis.points import Point
from idealview.analysis.rows import condition_key, grouped
from idealview.arrays import Floats
from idealview.config.study import Study
from idealview.plot import layout
from idealview.plot.labels import condition_name, measure_name, set_and_noise
from idealview.plot.layout import add_legend, panels
from idealview.plot.style import colour

_BINS = 10


def gallery_figure(rows: Sequence[tuple[str, list[Floats]]]) -> Figure:
    """A contact sheet, with one titled row of frames for each entry. Grey is zero contrast."""
    strips = [_strip(frames) for _, frames in rows]
    shapes = [min(strip.shape[0] / strip.shape[1], 0.125) for strip in strips]
    width, title = 8.0, 0.24
    heights = [width * shape + title for shape in shapes]
    figure, top = layout.blank_figure(width, sum(heights)), 1.0
    for (name, _), strip, height in zip(rows, strips, heights, strict=True):
        top -= height / sum(heights)
        axes = figure.add_axes((0, top, 1, (height - title) / sum(heights)), anchor="W")
        axes.imshow(strip, cmap="gray", vmin=-1, vmax=1, interpolation="none")
        figure.text(0, top + (height - title + 0.05) / sum(heights), name)
        axes.set_axis_off()
    return figure


def _strip(frames: list[Floats]) -> Floats:
    """Frames side by side on one scale, with white gaps."""
    height, width = np.max([frame.shape for frame in frames], axis=0)
    gap, cells = np.ones((height, max(width // 32, 1))), []
    for frame in frames:
        spare = np.subtract((height, width), frame.shape)
        cells += [np.pad(frame, np.column_stack([spare // 2, spare - spare // 2])), gap]
    return np.hstack(cells[:-1])


def curves_figure(findings: Findings, people: Sequence[PersonThreshold] = ()) -> Figure:
    """Accuracy against level in each condition: every model, and one participant's data."""
    study = findings.study
    conditions = study.conditions[: layout.MOST_PANELS]
    figure, all_axes = panels(len(conditions))
    for axes, condition in zip(all_axes, conditions, strict=True):
        axes.set_xscale("log")
        models, level = findings.models_in(condition), condition.scale.level
        own = [person for person in people if person.condition == condition and person.fit]
        for index, model in enumerate(models):
            style = layout.DASHES[index % len(layout.DASHES)]
            axes.plot(
                level(model.strengths),
                model.accuracy,
                ls=style,
                lw=1.4,
                color=colour(model.observer),
                label=model.observer,
            )
        for person in own:
            _draw_person(axes, study, person)
        thresholds = [m.strength.value for m in models] + [p.strength.value for p in own]
        thresholds += [p.trials.strength.median() for p in own]  # so that the data always show
        if known := [value for value in thresholds if not math.isnan(value)]:
            axes.set_xlim(*sorted(level([min(known) / 5, max(known) * 5])))
        axes.axhline(study.task.criterion, color="0.7", lw=0.7, zorder=0)
        title = condition_name(study, condition)
        layout.label(axes, title, condition.scale.label, measure_name(study))
        layout.round_log_ticks(axes, "x")
        axes.set_ylim(max(study.chance - 0.15, 0), 1.03)
    add_legend(figure)
    return figure


def _draw_person(axes: Axes, study: Study, person: PersonThreshold) -> None:
    assert person.fit is not None
    level, logs = person.condition.scale.level, np.log(person.trials.strength.to_numpy())
    strengths = np.exp(np.linspace(logs.min(), logs.max(), 30))
    axes.fill_between(level(strengths), *person.fit.band(strengths), color="k", alpha=0.12, lw=0)
    axes.plot(level(strengths), person.fit.predict(strengths), "k", lw=1.4, label="participant")
    edges = np.unique(logs)
    if len(edges) > _BINS:
        edges = np.quantile(logs, np.arange(_BINS) / _BINS)
    bins = np.digitize(logs, edges)
    answer, response = (person.trials[name].to_numpy(int) for name in ("answer", "response"))
    points = [
        (
            np.exp(logs[rows].mean()),
            accuracy_of(answer[rows], response[rows], yes_no=study.task.is_yes_no).value,
            rows.sum(),
        )
        for rows in np.equal.outer(np.unique(bins), bins)
    ]
    strength, accuracy, count = np.transpose(points)
    axes.scatter(level(strength), accuracy, 6 + 24 * count / count.max(), "k", lw=0, zorder=3)


def efficiency_figure(points: Sequence[Point], group: Group | None = None) -> Figure:
    """Efficiency against each observer by condition: one participant's, or a group's."""
    cells = list(dict.fromkeys((point.views, point.noise_sd) for point in points))
    observers = grouped(points, lambda point: point.model.observer)
    size_in = min(max(0.28 * len(observers) * len(cells), 3.6), 7.8), 2.3
    figure, (axes,) = panels(1, size_in=size_in, label_lines=int(len(cells) > 2))
    means = {(row["observer"], *condition_key(row)): row for row in (group.rows if group else ())}
    for index, (observer, own) in enumerate(observers.items()):
        members = grouped(own, lambda point: (point.views, point.noise_sd))
        xs = np.array([cells.index(cell) for cell in members]) + layout.dodge(index, len(observers))
        found, ink = [first.found for first, *_ in members.values()], colour(observer)
        if group:
            rows = (means[observer, *cell] for cell in members)
            found = [Estimate.from_cells(row, "efficiency") for row in rows]
            places = np.repeat(xs, [len(cell) for cell in members.values()])
            values = [point.found.value for cell in members.values() for point in cell]
            beside = 0.3 * (layout.dodge(1, len(observers)) - layout.dodge(0, len(observers)))
            axes.plot(places + beside, values, ".", color=ink, alpha=0.45, mew=0, ms=5)
        marker = layout.MARKERS[index % len(layout.MARKERS)]
        layout.draw_estimates(axes, xs, found, ink, marker, observer)
        beaten = [any(point.beats_model for point in cell) for cell in members.values()]
        layout.mark_missing(axes, xs, found, beaten, ink)
    several = len({noise_sd for _, noise_sd in cells}) > 1
    layout.category_axis(axes, [set_and_noise(*cell, several) for cell in cells])
    layout.efficiency_axis([axes])
    layout.label(axes, y="Efficiency")
    add_legend(figure)
    return figure
