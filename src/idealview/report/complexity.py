"""The report on viewpoint complexity. The words are in templates/complexity.html."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from idealview.analysis.status import Status
from idealview.plot.style import styled
from idealview.report.page import Plot, write_report

_TESTED_ON = {"stored": ("#0072B2", "on the stored views"), "fresh": ("#E69F00", "on fresh poses")}


def write_complexity_report(
    cells: list[tuple[str, str, pd.DataFrame, pd.Series]], tolerance: float, folder: Path
) -> None:
    """Each cell is its title, the name of its levels, its curves and its row of the summary."""
    with styled():
        sections = [
            (title, curves, summary, Plot(f"{title} complexity", _figure(label, curves, summary)))
            for title, label, curves, summary in cells
        ]
        write_report("complexity.html", folder, sections=sections, tolerance=tolerance)


def _figure(label: str, curves: pd.DataFrame, summary: pd.Series) -> Figure:
    figure = Figure(figsize=(5, 3.4))
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="Stored views of each object")
    for tested_on, (colour, name) in _TESTED_ON.items():
        rows = curves[curves.tested_on == tested_on]
        axes.fill_between(rows.stored_views, rows.low, rows.high, color=colour, alpha=0.2, lw=0)
        axes.plot(rows.stored_views, rows.threshold, "o-", color=colour, label=name)
    axes.set_ylabel(f"{label} at threshold")
    axes.legend()
    if summary.status == Status.OK:
        axes.axvline(summary.complexity, color="0.5", lw=0.8)
    return figure
