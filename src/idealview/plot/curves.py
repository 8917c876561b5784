"""Psychometric curves, of people and models alike."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from idealview.analysis.curves import Curve, FittedCurve
from idealview.analysis.selection import Selection
from idealview.analysis.status import Status
from idealview.analysis.threshold import Threshold
from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.plot import layout
from idealview.plot.labels import accuracy_name, series_name
from idealview.plot.style import CYCLE, colour

_AROUND_THRESHOLD = 5  # the factor in strength that is shown on each side of a model's threshold


def psychometric_curve(
    thresholds: Threshold | Iterable[Threshold],
    *,
    ax: Axes | None = None,
    color: Any = None,
    label: str | None = None,
) -> Axes:
    """Draw accuracy against level, with the criterion as a grey line.

    A fit has its data (larger dots hold more trials), its curve with the 95% band, and its
    threshold as a diamond with the interval. A model has its simulated accuracy.

    Parameters
    ----------
    thresholds : Threshold, or several
        Such as the result of `fit_psychometric`, or some of an analysis's `people` and `models`.
    ax : Axes
        Where to draw; by default on a new figure.
    color : Matplotlib colour
        By default one participant is black, and each model has a colour of its own.
    label : str
        For `ax.legend()`; by default whose curve it is.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from idealview import analysis, plot
    >>> fit = analysis.fit_psychometric([1, 2, 4, 8], [59, 68, 84, 97], 100, chance=0.5)
    >>> ax = plot.psychometric_curve(fit, ax=Figure().subplots())
    >>> ax.get_xscale(), ax.get_ylabel()
    ('log', 'Proportion correct')
    """
    drawn = layout.checked(thresholds, Threshold, "psychometric_curve takes thresholds")
    units = {each.scale.label for each in drawn if each.scale}
    if len(units) > 1:
        raise InputError(f"{' and '.join(sorted(units))} cannot share an axis. Draw them apart.")
    axes = layout.given_or_new(ax)
    curves = [each.curve for each in drawn if each.curve]
    grid = _lay_level_axis(axes, drawn)
    for index, (threshold, (name, ink)) in enumerate(zip(drawn, _looks(drawn), strict=True)):
        ink, name = ink if color is None else color, name if label is None else label
        if isinstance(threshold.curve, FittedCurve):
            _draw_fit(axes, threshold, threshold.curve, grid, ink, name)
        elif threshold.curve:
            dashes = layout.DASHES[index % len(layout.DASHES)]
            levels, accuracy = threshold.curve.levels, threshold.curve.accuracy
            axes.plot(levels, accuracy, ls=dashes, lw=1.4, color=ink, label=name)
        elif not math.isnan(threshold.estimate.value):
            layout.mark_estimate(axes, threshold.estimate, threshold.criterion, ink, name)
    for criterion in {each.criterion for each in drawn}:
        axes.axhline(criterion, color="0.7", lw=0.7, zorder=0)
    layout.widen(axes, "y", min(map(_lowest_accuracy, curves), default=0), 1.03)
    axes.set_xlabel(units.pop() if units else axes.get_xlabel() or "Level")
    axes.set_ylabel(accuracy_name(any(curve.is_bias_free for curve in curves)))
    return axes


def _looks(thresholds: Sequence[Threshold]) -> list[tuple[str, str]]:
    """A name and a colour for each. Curves of one observer are told apart by their labels."""
    observers = [each.labels.get("observer", "participant") for each in thresholds]
    looks, shared = [], 0
    for threshold, observer in zip(thresholds, observers, strict=True):
        pairs = zip(thresholds, observers, strict=True)
        alike = Selection(each for each, other in pairs if other == observer)
        if len(alike) == 1:
            looks.append((observer, colour(observer)))
            continue
        keys = [*{"observer"} & threshold.labels.keys(), *alike.varying()]
        name = series_name({key: threshold.labels.get(key) for key in keys})
        looks.append((name or observer, CYCLE[shared % len(CYCLE)]))
        shared += 1
    return looks


def _draw_fit(
    axes: Axes, threshold: Threshold, curve: FittedCurve, grid: Floats, ink: Any, name: str
) -> None:
    """The curve runs over the levels tested, and on to the threshold."""
    covered = np.append(curve.levels_tested, threshold.estimate.value)
    low, high = np.nanmin(covered), np.nanmax(covered)
    levels = np.r_[low, grid[(grid > low) & (grid < high)], high]
    has_line = threshold.estimate.status != Status.TOO_FEW_LEVELS
    if has_line:
        axes.fill_between(levels, *curve.band(levels), color=ink, alpha=0.12, lw=0)
        axes.plot(levels, curve.predict(levels), color=ink, lw=1.4, label=name)
    areas = 6 + 24 * curve.trials / curve.trials.max()
    dots = axes.scatter(curve.levels, curve.accuracy, areas, color=ink, lw=0, zorder=3)
    dots.set_label("" if has_line else name)
    layout.mark_estimate(axes, threshold.estimate, threshold.criterion, ink)


def _lowest_accuracy(curve: Curve) -> float:
    lowest = (curve.chance or 0) - 0.15
    if isinstance(curve, FittedCurve):
        lowest = np.fmin.reduce(curve.accuracy - 0.03, initial=lowest)
    return max(lowest, -0.03)


def _lay_level_axis(axes: Axes, thresholds: Sequence[Threshold]) -> Floats:
    """Fix an x axis that holds the data and the thresholds, and give points along it."""
    shown = np.concatenate([_levels_to_show(each) for each in thresholds])
    if not (shown := shown[np.isfinite(shown)]).size:  # only models, and none has a threshold
        shown = np.concatenate([[], *(each.curve.levels for each in thresholds if each.curve)])
    if not shown.size:
        return shown
    fits = [each.curve.fit for each in thresholds if isinstance(each.curve, FittedCurve)]
    positive = shown[shown > 0]
    if all(fit.axis.log for fit in fits) and positive.size and shown.min() >= 0:
        if shown.min() == 0:  # zero lies a short linear stretch to the left of a power of ten
            first = 10 ** np.floor(np.log10(positive.min()))
            axes.set_xscale("symlog", linthresh=first, linscale=0.6)
        elif axes.get_xscale() == "linear" and axes.get_autoscalex_on():
            axes.set_xscale("log")
    elif axes.get_xscale() == "log" and positive.size < shown.size:
        axes.set_xscale("linear")
    scale = axes.xaxis.get_transform()
    low, high = scale.transform(np.array([shown.min(), shown.max()]))
    margin = 0.05 * ((high - low) or abs(high) or 1)
    grid = scale.inverted().transform(np.linspace(low - margin, high + margin, 80))
    layout.widen(axes, "x", grid[0], grid[-1])
    if axes.get_xscale() == "log":
        layout.round_log_ticks(axes, "x")
    elif axes.get_xscale() == "symlog" and positive.size:
        layout.round_ticks_from_zero(axes, positive.min())
    return grid


def _levels_to_show(threshold: Threshold) -> Floats:
    estimate, scale = threshold.estimate, threshold.scale
    if isinstance(threshold.curve, FittedCurve):
        return np.append(threshold.curve.levels, estimate.value)
    if threshold.curve is None or scale is None or math.isnan(estimate.value):
        return np.array([estimate.value, estimate.low, estimate.high])
    strength = threshold.in_strength(scale).value
    return scale.level([strength / _AROUND_THRESHOLD, strength * _AROUND_THRESHOLD])
