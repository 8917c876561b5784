"""The figures of `fit` and `fit-noise`, with one panel for each group."""

import math
from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from idealview.analysis.equivalent_noise.fitting import NoiseFit
from idealview.analysis.external.groups import title
from idealview.analysis.status import Status
from idealview.analysis.threshold import Threshold
from idealview.plot import layout
from idealview.plot.curves import psychometric_curve
from idealview.plot.efficiencies import efficiency
from idealview.plot.noise import equivalent_noise
from idealview.plot.style import CYCLE, styled


def thresholds_figure(thresholds: Sequence[Threshold], level: str, table: pd.DataFrame) -> Figure:
    """Each group's curve; then, if the `table` has several, efficiency against its last label."""
    has_efficiencies = "efficiency" in table and int((table.efficiency > 0).sum()) > 1
    with styled():
        figure, panels = _panels(len(thresholds) + has_efficiencies)
        for axes, threshold in zip(panels, thresholds, strict=False):
            psychometric_curve(threshold, ax=axes, color=CYCLE[0], label="")
            heading = _heading(threshold.factors, threshold.estimate.status)
            layout.label(axes, heading, level, axes.get_ylabel())
        if has_efficiencies:
            along = table.columns[table.columns.get_loc("criterion") - 1]
            axes = efficiency(table, x=along, ax=panels[-1])
            layout.label(axes, x=axes.get_xlabel(), y="Efficiency")
            if 1 < len(axes.get_legend_handles_labels()[1]) <= len(CYCLE):
                layout.add_legend(figure)
    return figure


def noise_fits_figure(fits: Sequence[NoiseFit], noise: str, energy: str) -> Figure:
    with styled():
        figure, panels = _panels(len(fits))
        for axes, fit in zip(panels, fits, strict=True):
            equivalent_noise(fit, ax=axes, color=CYCLE[0])
            layout.label(axes, _heading(fit.labels, fit.status), noise, energy)
    return figure


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    return layout.panels(count, share_y=False, size_in=(2.6, 1.9), columns=columns)


def _heading(labels: dict, status: Status) -> str:
    """The status comes first, so that a long title cannot push it out."""
    return title(labels) if status == Status.OK else f"({status}) {title(labels)}".strip()
