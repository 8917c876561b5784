"""Threshold energy against noise density."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from idealview.analysis.equivalent_noise.fitting import NoiseFit
from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.arrays import Floats
from idealview.plot import layout


def equivalent_noise(
    fit: NoiseFit, *, ax: Axes | None = None, color: Any = "black", label: str = ""
) -> Axes:
    """Draw threshold energy against noise density on log axes, with the fit and its 95% band.

    A diamond marks the equivalent noise, with its interval. Zero noise stands apart on the left.

    Parameters
    ----------
    fit : NoiseFit
        The result of `fit_equivalent_noise`, or one of an analysis's `noise_fits`.
    ax : Axes
        Where to draw; by default on a new figure.
    color : Matplotlib colour
    label : str
        For `ax.legend()`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from idealview import analysis, plot
    >>> fit = analysis.fit_equivalent_noise([0, 1, 4, 16], [201, 298, 603, 1795])
    >>> plot.equivalent_noise(fit, ax=Figure().subplots()).get_ylabel()
    'Threshold energy, E'
    """
    layout.checked([fit], NoiseFit, "equivalent_noise takes the result of fit_equivalent_noise")
    axes, knee = layout.given_or_new(ax), fit.equivalent_noise
    axes.set(xlabel="Noise density, N", ylabel="Threshold energy, E")
    if not fit.noise.size:
        return axes
    axis = DensityAxis(np.append(fit.noise, knee.value if knee.value > 0 else fit.noise[0]))
    axes.set_yscale("log")
    axes.plot(axis.place(fit.noise), fit.energy, "o", color=color, ms=4, label=label, zorder=3)
    layout.draw_band(
        axes, axis.grid, np.array([fit.predict(axis.grid), *fit.band(axis.grid)]), color
    )
    if knee.value > 0:
        is_open = knee.status == Status.UNBOUNDED and np.isnan(knee.high)
        ends = np.clip([knee.low, np.inf if is_open else knee.high], axis.grid[0], axis.grid[-1])
        shown = Estimate(knee.value, *ends.tolist())
        layout.mark_estimate(axes, shown, float(fit.predict(knee.value)), color)
    axis.lay(axes)
    layout.round_log_ticks(axes, "y")
    return axes


class DensityAxis:
    """A log axis of noise. Zero stands apart, where any measurable Neq has levelled a fit off."""

    def __init__(self, densities: Floats) -> None:
        positive = densities[densities > 0]
        least, most = (positive.min(), positive.max()) if positive.size else (1.0, 1.0)
        self._zero = least / 30 if densities.min() == 0 else None
        self.grid_in_noise = np.geomspace(least / 1.7, most * 1.7, 40)
        self.grid = np.geomspace(least / 12, most * 1.7, 50) if self._zero else self.grid_in_noise

    def place(self, densities: Floats) -> Floats:
        return np.where(densities > 0, densities, self._zero or np.nan)

    def lay(self, axes: Axes) -> None:
        zero, grid = self._zero, self.grid
        axes.set_xscale("log")
        layout.widen(axes, "x", zero / 1.5 if zero else grid[0], grid[-1])
        layout.round_log_ticks(axes, "x")
        if zero:
            ticks = [tick for tick in axes.get_xticks() if 5 * zero < tick <= axes.get_xlim()[1]]
            axes.set_xticks([zero, *ticks], ["0", *map(axes.xaxis.get_major_formatter(), ticks)])
            axes.text(
                2 * zero, 0, "//", transform=axes.get_xaxis_transform(), ha="center", va="center"
            )
