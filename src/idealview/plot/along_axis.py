"""Series along an axis of numbers or of categories."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from idealview.analysis.trends.axis import FROM_EITHER, FROM_LEARNED, TrendAxis
from idealview.arrays import Floats
from idealview.plot import layout

AXIS_LABELS = {
    FROM_LEARNED: "Angle from learned view (deg)",
    FROM_EITHER: "From learned or virtual view (deg)",
    "noise_sd": "Target jitter SD (deg)",
    "session": "Session",
}


def axis_label(axis: TrendAxis) -> str:
    if axis.is_frequency:
        return "Centre of noise band (cycles/deg)"
    return (
        axis.name
        if axis.name == "noise_sd" and not axis.numeric
        else AXIS_LABELS.get(axis.name, axis.name)
    )


def places_on(axis: TrendAxis, levels: list[Any], xs: list[Any], index: int, count: int) -> Floats:
    """Where one of several series stands: a little to the side, so that none hides another."""
    step = layout.dodge(index, count)
    if not axis.numeric:
        return np.array([levels.index(x) for x in xs]) + step
    positions = axis.position(xs) + 0.14 * step * np.ptp(axis.position(levels))
    return 2**positions if axis.log else positions


def lay_axis(axes: Axes, axis: TrendAxis, levels: list[Any]) -> None:
    if not axis.numeric:
        layout.category_axis(axes, levels)
        return
    positions = axis.position(levels)
    ends = np.array([positions.min(), positions.max()]) + (np.ptp(positions) or 1) * np.array(
        [-0.1, 0.1]
    )
    axes.set(xscale="log" if axis.log else "linear", xlim=2**ends if axis.log else ends)
    are_apart = (np.diff(np.sort(positions)) > 0.13 * np.ptp(positions)).all()
    if are_apart and axis.name[:5] != "from_":
        axes.set_xticks(levels, [f"{level:.{3 if axis.is_frequency else 6}g}" for level in levels])
        axes.xaxis.set_minor_locator(NullLocator())
    elif axis.log:
        layout.round_log_ticks(axes, "x")
