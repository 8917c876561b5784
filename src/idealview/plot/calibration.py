"""The figure of a display's calibration."""

from matplotlib.figure import Figure

from idealview.analysis.luminance import MAX_MISFIT, LuminanceFit
from idealview.plot.style import CYCLE, styled


def luminance_figure(fit: LuminanceFit) -> Figure:
    with styled():
        figure = Figure(figsize=(4.5, 4.4))
        curve, misfit = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        curve.plot(fit.table, color=CYCLE[0], label="Look-up table")
        curve.plot(fit.levels, fit.readings, "o", color=CYCLE[1], label="Readings")
        curve.set(ylabel="Luminance (cd/m²)", title=fit.method.capitalize())
        curve.legend()
        misfit.axhline(0, color=CYCLE[0])
        misfit.plot(fit.levels, 100 * fit.misfits, "o", color=CYCLE[1])
        limit = 110 * MAX_MISFIT
        misfit.set(xlabel="Grey level", ylabel="Misfit\n(% of range)", ylim=(-limit, limit))
    return figure
