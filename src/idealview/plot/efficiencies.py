"""Efficiency by condition, on a log axis."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from idealview.analysis.bands import BAND, BAND_COLUMNS, band_edges
from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.analysis.trends.axis import TrendAxis, numeric_axis
from idealview.errors import InputError, suggest
from idealview.plot import layout
from idealview.plot.along_axis import axis_label, lay_axis, places_on
from idealview.plot.labels import series_name
from idealview.plot.style import CYCLE, colour

if TYPE_CHECKING:
    from idealview.analysis.session_analysis import Analysis

_FIRST_RESULTS = ("criterion", "equivalent_noise", "efficiency")  # the labels come before these


def efficiency(
    result: "Analysis | pd.DataFrame", *, x: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw efficiencies with their 95% intervals, on a log axis with a grey line at 100%.

    Whatever else differs between the rows, such as the observer, makes a series of its own. A
    cross on the axis marks a row without an estimate.

    Parameters
    ----------
    result : Analysis or DataFrame
        Some rows of an analysis's `efficiency` or `group`, or the table of `fit` or `fit_noise`.
        Of a whole analysis, `efficiency` is drawn.
    x : str
        The column along the axis; by default the last label that varies, other than `observer`.
        Bands of noise stand at their centre frequencies, on a log axis.
    ax : Axes
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> from idealview import plot
    >>> table = pd.DataFrame({"views": ["old", "new"], "efficiency": [0.2, 0.05]})
    >>> table = table.assign(low=[0.15, 0.03], high=[0.3, 0.1])
    >>> ax = plot.efficiency(table, ax=Figure().subplots())
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['old', 'new']
    """
    table = result if isinstance(result, pd.DataFrame) else getattr(result, "efficiency", None)
    if not isinstance(table, pd.DataFrame) or "efficiency" not in table or table.empty:
        raise InputError("There is nothing to draw. Give a table with a column efficiency.")
    if "definition" in table and table.definition.nunique() > 1:
        raise InputError("Efficiency means another thing under each definition. Draw them apart.")
    labels = _labels(table)
    varying = [name for name in labels if labels[name].nunique(dropna=False) > 1]
    if x is None:
        conditions = [name for name in varying if name != "observer"]
        x = conditions[-1] if conditions else "views" if "views" in labels else None
    elif x not in labels:
        raise InputError(f"x: there is no label '{x}'. {suggest(x, labels)}")
    along = [""] * len(table) if x is None else ["" if pd.isna(v) else v for v in labels[x]]
    places, estimates = list(dict.fromkeys(along)), _estimates(table)
    others = [name for name in labels if name != x and name in (*varying, "observer")]
    names = [
        series_name({name: labels[name].iloc[i] for name in others}) for i in range(len(table))
    ]
    series = list(dict.fromkeys(names))
    axis = TrendAxis(x or "", numeric=False)
    if x in BAND_COLUMNS and all(map(band_edges, places)):
        axis = numeric_axis(BAND, places)
    levels = [axis.value(place) for place in places]

    axes = layout.given_or_new(ax)
    for index, name in enumerate(series):
        rows = [row for row, other in enumerate(names) if other == name]
        xs = places_on(axis, levels, [axis.value(along[row]) for row in rows], index, len(series))
        ink = colour(name) if others == ["observer"] else CYCLE[index % len(CYCLE)]
        draw_series(axes, xs, [estimates[row] for row in rows], index, ink, name)
    lay_axis(axes, axis, levels)
    layout.efficiency_axis([axes])
    axes.set(xlabel=axis_label(axis), ylabel="Efficiency")
    return axes


def draw_series(
    axes: Axes,
    xs: Any,
    estimates: Sequence[Estimate],
    index: int,
    ink: str,
    name: str,
    beaten: Sequence[bool] | None = None,
) -> None:
    """One of several series, with a mark wherever it has no estimate."""
    layout.draw_estimates(
        axes, xs, estimates, ink, layout.MARKERS[index % len(layout.MARKERS)], name
    )
    layout.mark_missing(axes, xs, estimates, beaten or [False] * len(estimates), ink)


def _labels(table: pd.DataFrame) -> pd.DataFrame:
    first = min(table.columns.get_loc(name) for name in _FIRST_RESULTS if name in table)
    labels = table.iloc[:, :first].astype(object)
    if "session" in labels:
        labels["session"] = labels.session.fillna("pooled")
    return labels


def _estimates(table: pd.DataFrame) -> list[Estimate]:
    """In the table of a fit, plain `low` and `high` belong to the threshold."""
    prefix = "efficiency_" if "efficiency_low" in table else ""
    columns = table.reindex(columns=["efficiency", f"{prefix}low", f"{prefix}high"])
    return [
        Estimate(value, low, high, Status.NO_ESTIMATE if np.isnan(value) else Status.OK)
        for value, low, high in columns.to_numpy(float).tolist()
    ]
