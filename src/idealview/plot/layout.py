"""Panels, legends and axes. Margins are fixed in inches, since solving a layout is slow."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.plot.labels import percent, scientific

MOST_PANELS = 12
DASHES = ["-", (0, (5, 2)), (0, (3, 1, 1, 1)), (0, (1, 1.5))]  # curves that coincide all show
MARKERS = "osDvPX*h"

Result = TypeVar("Result")

_LEFT_IN, _RIGHT_IN, _TOP_IN, _BOTTOM_IN = 0.78, 0.14, 0.36, 0.52
_LINE_IN, _LETTER_IN = 0.19, 0.064


def given_or_new(axes: Axes | None) -> Axes:
    """A new figure is pyplot's, so that a notebook shows it."""
    if axes is not None:
        return axes
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def checked(results: Any, kind: type[Result], usage: str) -> list[Result]:
    """Refuse what a public function cannot draw, before it makes a figure."""
    listed = list(results) if isinstance(results, list | tuple | Iterator) else [results]
    if not listed:
        raise InputError(f"{usage}, and was given none.")
    for result in listed:
        if not isinstance(result, kind):
            raise InputError(f"{usage}, not a {type(result).__name__}.")
    return listed


def widen(axes: Axes, which: str, low: float, high: float) -> None:
    """Set an axis's limits, so that they still hold any that were set before."""
    if not getattr(axes, f"get_autoscale{which}_on")():
        ends = getattr(axes, f"get_{which}lim")()
        low, high = min(low, *ends), max(high, *ends)
    axes.set(**{f"{which}lim": (low, high)})


def blank_figure(width_in: float, height_in: float) -> Figure:
    return Figure(figsize=(width_in, height_in), layout="none")  # type: ignore[arg-type]


def panels(
    count: int,
    *,
    share_y: bool = True,
    size_in: tuple[float, float] | None = None,
    columns: int | None = None,
    label_lines: int = 0,
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, each with room for a title, two labels and more lines of tick labels."""
    columns = columns or (2 if count == 4 else min(count, 3))
    rows = math.ceil(count / columns)
    width, height = size_in or {1: (4.0, 2.5), 2: (2.6, 1.9)}.get(columns, (1.95, 1.6))
    bottom = _BOTTOM_IN + 0.14 * label_lines
    step = np.array([_LEFT_IN + width + _RIGHT_IN, bottom + height + _TOP_IN])
    whole = step * [columns, rows]
    figure = blank_figure(*whole)
    for index in range(count):
        corner = step * [index % columns, rows - 1 - index // columns] + [_LEFT_IN, bottom]
        first = figure.axes[0] if share_y and index else None
        axes = figure.add_axes((*corner / whole, *[width, height] / whole), sharey=first)
        axes.xaxis.set_label_coords(0.5, (0.24 - bottom) / height)
        axes.yaxis.set_label_coords((0.17 - _LEFT_IN) / width, 0.5)
        axes.locator_params(nbins=5)
    return figure, figure.axes


def label(axes: Axes, title: str = "", x: str = "", y: str = "") -> None:
    letters = int((width_in(axes) + 0.5) / _LETTER_IN / 1.1)
    axes.set_title(textwrap.fill(title, letters, max_lines=2, placeholder="…"), y=1, pad=4)
    axes.set(xlabel=x, ylabel=y)
    if axes.get_yscale() == "linear":  # its tick labels are short
        axes.yaxis.set_label_coords(-0.5 / width_in(axes), 0.5)


def width_in(axes: Axes) -> float:
    return axes.bbox.width / axes.figure.dpi


def add_legend(figure: Figure) -> None:
    """One legend for all panels, in a strip that is added under them."""
    entries = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if not entries:
        return
    width, height = figure.get_size_inches()
    needs = [0.4 + _LETTER_IN * len(name) for name in entries]
    columns = len(needs) if sum(needs) < width else max(int(width / max(needs)), 1)
    strip = _LINE_IN * math.ceil(len(needs) / columns) + 0.06
    figure.set_size_inches(width, height + strip)
    kept = height / (height + strip)
    for axes in figure.axes:
        left, bottom, across, up = axes.get_position(original=True).bounds
        axes.set_position((left, 1 - kept + bottom * kept, across, up * kept))
    spacing = {"columnspacing": 1.1, "handletextpad": 0.4, "handlelength": 1.8, "borderaxespad": 0}
    figure.legend(entries.values(), entries, loc="lower center", ncols=columns, **spacing)


def category_axis(axes: Axes, names: Sequence[Any]) -> None:
    """One place for each name, at 0, 1, 2 and on. Names wrap or slant to fit."""
    letters = int(width_in(axes) / len(names) / _LETTER_IN / 1.25)
    texts = [str(name) for name in names]
    axes.set_xlim(-0.5, len(names) - 0.5)
    lines = [
        [
            line
            for part in text.split(", ", 1)
            for line in textwrap.wrap(part, max(letters, 1), break_long_words=False)
        ]
        for text in texts
    ]
    if all(len(wrapped) < 3 and max(map(len, wrapped), default=0) <= letters for wrapped in lines):
        axes.set_xticks(range(len(names)), ["\n".join(wrapped) for wrapped in lines])
    else:
        short = [text if len(text) < 19 else f"{text[:8]}…{text[-9:]}" for text in texts]
        axes.set_xticks(range(len(names)), short, rotation=25, ha="right", size=7.5)


def dodge(index: int, count: int) -> float:
    """How far from a category's place one of several series stands."""
    return min(0.7, 0.18 * count) * ((index + 0.5) / count - 0.5)


def draw_estimates(
    axes: Axes, xs: Any, estimates: Sequence[Estimate], colour: str, marker: str, name: str
) -> None:
    """Points with their intervals. An open end runs to the point alone."""
    value, low, high = np.reshape(
        [(each.value, each.low, each.high) for each in estimates], (-1, 3)
    ).T
    ends = np.column_stack([np.fmin(low, value), np.fmax(high, value), np.full(len(value), np.nan)])
    axes.plot(np.repeat(xs, 3), ends.ravel(), color=colour, lw=1.2, solid_capstyle="butt")
    axes.plot(xs, value, marker, color=colour, ms=5, label=name, zorder=3)


def mark_estimate(axes: Axes, estimate: Estimate, height: float, ink: Any, name: str = "") -> None:
    """A place along the x axis, with its interval. An open end runs to the point alone."""
    ends = np.fmin(estimate.low, estimate.value), np.fmax(estimate.high, estimate.value)
    axes.plot(ends, [height, height], color=ink, lw=1.6, solid_capstyle="butt", zorder=4)
    axes.plot(estimate.value, height, "D", color=ink, mfc="white", ms=4.5, label=name, zorder=4)


def draw_band(axes: Axes, xs: Floats, band: Floats, ink: Any, dashes: Any = "-") -> None:
    """The band does not set the limits, so that a wide one cannot flatten the data."""
    axes.plot(xs, band[0], color=ink, lw=1.2, ls=dashes)
    limits = axes.dataLim.frozen()
    axes.fill_between(xs, band[1], band[2], color=ink, alpha=0.13, lw=0)
    axes.dataLim.set(limits)


def mark_missing(
    axes: Axes, xs: Any, estimates: Sequence[Estimate], beaten: Sequence[bool], colour: str
) -> None:
    """Draw an arrow where a model without a threshold was beaten, and a cross in any other gap."""
    missing = np.array([math.isnan(each.value) for each in estimates])
    unreached = (
        np.array([each.status == Status.CRITERION_NOT_REACHED for each in estimates]) & beaten
    )
    arrow = [(0, -1), (0, 1), (-0.45, 0.3), (0, 1), (0.45, 0.3), (0, 1)]
    for chosen, height, marker, size in (
        (unreached, 0.95, arrow, 11),
        (missing & ~unreached, 0, "x", 4),
    ):
        if chosen.any():
            axes.plot(
                np.asarray(xs)[chosen],
                np.full(chosen.sum(), height),
                ls="",
                marker=marker,
                ms=size,
                mew=1.2,
                clip_on=False,
                zorder=3,
                color=colour,
                transform=axes.get_xaxis_transform(),
            )


def efficiency_axis(all_axes: Sequence[Axes], *, with_100: bool = True) -> None:
    """Finish the log axis of efficiency that the panels share."""
    spans = [axes.dataLim.intervaly for axes in all_axes]
    ends = [end for span in spans for end in span if 0 < end < math.inf] + [1.0] * with_100
    low, high = np.log([min(ends, default=0.1), max(ends, default=1)])
    low = min(low, high - 0.8)
    span = high - low
    for axes in all_axes:
        axes.set(yscale="log", ylim=np.exp([low - 0.1 * span, high + 0.16 * span]))
        axes.axhline(1, color="0.5", lw=0.7, zorder=0)
    round_log_ticks(all_axes[0], "y")
    all_axes[0].yaxis.set_major_formatter(FuncFormatter(lambda value, _: percent(value)))


def round_log_ticks(axes: Axes, which: str) -> None:
    """Ticks at round numbers, as many as the range has room for."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(np.log10(np.maximum(axis.get_view_interval(), 1e-300)))
    powers = 10.0 ** np.arange(math.floor(low), math.ceil(high) + 1)
    tiny = low < -3.3
    show = scientific if tiny else "{:g}".format
    for steps in ([1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]):
        ticks = np.outer(powers, steps).ravel()
        ticks = ticks[(ticks >= 10**low) & (ticks <= 10**high)]
        letters = np.array([len(show(tick)) for tick in ticks])
        gaps_in = np.diff(np.log10(ticks)) / max(high - low, 1e-9) * width_in(axes)
        apart = (gaps_in > _LETTER_IN * ((letters[1:] + letters[:-1]) / 2 + 1.5)).all()
        if len(ticks) <= 6 and (apart or which == "y"):
            break
    if len(ticks) > 6:  # every second or third power of ten, with 1 among them
        ticks = ticks[np.log10(ticks).round() % math.ceil(len(ticks) / 6) == 0]
    axis.set_major_locator(MaxNLocator(4) if high - low < 0.4 else FixedLocator(ticks.tolist()))
    axis.set_major_formatter(FuncFormatter(lambda value, _: show(value) if value else "0"))
    axis.set_minor_locator(NullLocator())


def round_ticks_from_zero(axes: Axes, least: float) -> None:
    """On a log x axis that starts at 0: that, and a few round numbers from about `least` up."""
    high = axes.get_xlim()[1]
    powers = 10.0 ** np.arange(math.floor(math.log10(least)), math.ceil(math.log10(high)) + 1)
    for steps in ([1, 2, 5], [1, 3], [1]):
        ticks = np.outer(powers, steps).ravel()
        if len(ticks := ticks[ticks <= high]) <= 4:
            break
    shown = [0, *ticks[:: math.ceil(len(ticks) / 4)]]
    axes.set_xticks(shown, [f"{tick:g}" for tick in shown])
