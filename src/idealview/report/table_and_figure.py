"""The two files that a fit may write. Matplotlib is loaded only for a figure."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from idealview import limits
from idealview.errors import InputError
from idealview.files import StrPath, refuse_existing, staged_together
from idealview.io.tables import write_table
from idealview.io.tables.sources import Source

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_outputs(
    inputs: Sequence[Source | None], out: StrPath | None, plot: StrPath | None, *, overwrite: bool
) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace an input."""
    if out is not None and Path(out).suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"{out}: a table's name must end in .csv, .tsv or .xlsx.")
    if plot is not None:
        from idealview.plot.style import figure_format

        figure_format(plot)
    for path in (out, plot):
        refuse_existing(path, overwrite=overwrite, inputs=inputs)


def check_panels(count: int, plot: StrPath | None) -> None:
    if plot is not None:
        limits.check(
            count, limits.PLOT_GROUPS, "groups in a plot", "Leave out --plot, or use fewer."
        )


def write_outputs(
    frame: pd.DataFrame,
    draw: Callable[[], "Figure"],
    out: StrPath | None,
    plot: StrPath | None,
    *,
    overwrite: bool,
) -> None:
    paths = [path for path in (out, plot) if path is not None]
    with staged_together(paths, overwrite=overwrite) as drafts:
        if out is not None:
            write_table(frame, drafts[0])
        if plot is not None:
            from idealview.plot.style import save

            save(draw(), drafts[-1])
