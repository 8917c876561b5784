"""The report on viewpoint complexity."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from idealview.plot.style import colour, styled
from idealview.report.page import MODELS_ONLY, Grid, Plot, Section, write_report

_TESTED_ON = {"stored": ("ideal", "on the stored views"), "fresh": ("snapshot", "on fresh poses")}


def write_complexity_report(
    cells: list[tuple[str, str, pd.DataFrame, pd.Series]], tolerance: float, folder: Path
) -> None:
    """Each cell is its title, the name of its levels, its curves and its row of the summary."""
    with styled():
        sections = [_section(*cell, tolerance) for cell in cells]
        write_report(folder, "Viewpoint complexity", [MODELS_ONLY, *sections])


def _section(
    title: str, label: str, curves: pd.DataFrame, found: pd.Series, tolerance: float
) -> Section:
    figure = Figure(figsize=(5, 3.4))
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="Stored views of each object")
    for tested_on, (observer, name) in _TESTED_ON.items():
        rows = curves[curves.tested_on == tested_on]
        axes.fill_between(
            rows.stored_views, rows.low, rows.high, color=colour(observer), alpha=0.2, lw=0
        )
        axes.plot(rows.stored_views, rows.threshold, "o-", color=colour(observer), label=name)
    axes.set_ylabel(f"{label} at threshold")
    axes.legend()
    if found.status == "ok":
        axes.axvline(found.complexity, color="0.5", lw=0.8)
        verdict = (
            f"The threshold levels off at about {found.complexity:,.0f} views of each object "
            f"({found.low:,.0f} to {found.high:,.0f}): from there on it is within {tolerance:.0%}, "
            "in energy or variance, of the threshold for all poses."
        )
    else:
        verdict = (
            f"The threshold has not been shown to level off by {curves.stored_views.max():,} "
            "views. Raise --max-views, or simulation.trials."
        )
    caption = (
        "The threshold for all poses lies between the two curves. Bands span samples of views."
    )
    table = curves[["stored_views", "tested_on", "threshold", "low", "high", "status"]]
    return Section(title, [verdict, Plot(f"{title} complexity", figure, caption), Grid(table)])
