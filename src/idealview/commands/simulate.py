"""`simulate`: the thresholds of a study's model observers, in every cell of its sweep."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from idealview.analysis.findings import Findings
from idealview.analysis.tables import thresholds_table
from idealview.config.study import Study, StudyLike
from idealview.experiments.experiment import Experiment
from idealview.experiments.gallery import gallery
from idealview.files import StrPath, refuse_existing, staged_results
from idealview.io.tables import write_table
from idealview.simulation.jobs.checkpoints import Checkpoints
from idealview.simulation.jobs.on_dask import ClusterLostError
from idealview.simulation.sweeps import simulate_cells

log = logging.getLogger(__name__)

_TABLE = "thresholds.csv"


def simulate(
    study: StudyLike,
    *,
    observer: Any = (),
    out: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Each model observer's threshold in each condition, as a table.

    Parameters
    ----------
    study
        A `Study`, a dict or a path.
    observer
        Further observers: a name, or a class or instance of your own; a list of them; or a dict by
        the names that they are to have.
    out
        A folder for thresholds.csv and report.html. An interrupted sweep then resumes.
    workers
        How many cores to use. By default, all.
    scheduler
        The address of a Dask cluster, to use in place of the local cores.
    overwrite
        Replace earlier output.

    Examples
    --------
    >>> import idealview as iv
    >>> study = {"objects": {}, "noise": {"kind": "vertex"}, "observers": {"ideal": {}}}
    >>> iv.simulate(study, observer="snapshot")[["observer", "threshold"]].round(1)
       observer  threshold
    0     ideal        0.8
    1  snapshot        0.8
    """
    study = Study.of(study).with_observers(observer)
    refuse_existing(out, overwrite=overwrite, folder=True)
    kept = (
        Checkpoints(Path(out), study.folder) if out is not None and len(study.cells) > 1 else None
    )
    try:
        findings = simulate_cells(study, kept, workers, scheduler)
        table = thresholds_table(findings)
        if out is not None:
            with staged_results(out, overwrite=overwrite) as folder:
                _write_report(findings, folder)
                write_table(table, folder / _TABLE)
    except (KeyboardInterrupt, ClusterLostError):
        if kept and kept.has_cells and (overwrite or not Path(out or "", _TABLE).exists()):
            log.warning("Stopped, with the finished cells kept. The same command resumes.")
        raise
    return table


def _write_report(findings: list[Findings], folder: Path) -> None:
    from idealview.report.documents import MOST_DRAWN_CELLS, write_simulation_report

    drawn = [
        replace(each, gallery=gallery(Experiment.of(each.study)))
        for each in findings[:MOST_DRAWN_CELLS]
    ]
    write_simulation_report(drawn + findings[MOST_DRAWN_CELLS:], folder)
