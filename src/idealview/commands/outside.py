"""What `fit` and `fit_noise` share: the model to compare with, and the files to write."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from idealview import limits
from idealview.analysis.external.groups import Group
from idealview.analysis.external.reference import Reference
from idealview.errors import InputError, located
from idealview.files import StrPath, refuse_existing, staged_together
from idealview.io.tables import Table, read_table, read_tables, table_files, write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Source: TypeAlias = StrPath | pd.DataFrame
Sources: TypeAlias = Source | Iterable[StrPath]


def input_files(sources: Sources) -> list[Path]:
    """With each folder's tables in its place. A DataFrame has none."""
    if isinstance(sources, pd.DataFrame):
        return []
    return table_files([sources] if isinstance(sources, str | PathLike) else sources)


def load(sources: Sources, files: list[Path], columns: list[str], sheet: str | None) -> Table:
    if isinstance(sources, pd.DataFrame):
        return Table.from_frame(sources)
    return read_tables(files, columns, sheet)


def grouping(by: str | Sequence[str]) -> list[str]:
    return [by] if isinstance(by, str) else list(dict.fromkeys(by))


def load_reference(ideal: Source | None, study: StrPath | None, observer: str) -> Reference | None:
    """The model's thresholds, from a table or simulated from a study."""
    if ideal is not None and study is not None:
        raise InputError("Give the ideal's thresholds with --ideal or with --study, not both.")
    if study is not None:
        return Reference(Table.from_frame(_simulated(Path(study), observer), str(study)), observer)
    if isinstance(ideal, pd.DataFrame):
        return Reference(Table.from_frame(ideal), observer)
    return None if ideal is None else Reference(read_table(ideal, ["criterion"]), observer)


def _simulated(path: Path, observer: str) -> pd.DataFrame:
    """The thresholds of one observer, which the study need not list."""
    from idealview.analysis.tables import thresholds_table
    from idealview.config.study_file import read_studies
    from idealview.experiments.experiment import Experiment
    from idealview.simulation.findings import model_findings

    study, *others = read_studies(path)
    if others:
        raise InputError(f"{path} is a sweep. Simulate it, and pass its table as --ideal.")
    with located(path):
        study.check_observer(observer, f"--observer {observer}")
        found = model_findings(Experiment.of(study, path.parent), [observer], {}, pictures=False)
    if found.notes:  # a user's own observer has failed
        raise InputError(found.notes[0])
    return thresholds_table([found])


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


def result_row(group: Group, results: dict[str, Any]) -> dict[str, Any]:
    """A group's labels, then its results. A label gives way to a result of the same name."""
    return {
        f"by_{name}" if name in results else name: None if label == "" else label
        for name, label in group.items()
    } | results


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
