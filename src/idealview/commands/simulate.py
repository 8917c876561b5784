"""`simulate`: the thresholds of a study's model observers, in every cell of its sweep."""

import logging
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from idealview.analysis.findings import Findings
from idealview.analysis.tables import thresholds_table
from idealview.config.study import Study
from idealview.config.study_file import read_studies
from idealview.errors import located
from idealview.experiments.experiment import Experiment
from idealview.experiments.gallery import gallery
from idealview.files import StrPath, refuse_existing, staged_results
from idealview.io.tables import write_table
from idealview.simulation.findings import model_findings
from idealview.simulation.jobs import map_jobs
from idealview.simulation.jobs.checkpoints import Checkpoints
from idealview.simulation.jobs.on_dask import ClusterLostError
from idealview.simulation.jobs.parcels import sources_of

log = logging.getLogger(__name__)

_TABLE = "thresholds.csv"


def simulate(
    study: StrPath,
    *,
    out: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Return each observer's threshold in each condition.

    Given `out`, also write thresholds.csv and report.html there; an interrupted sweep then resumes.
    `scheduler` is the address of a Dask cluster to use in place of the local cores.
    """
    studies, home = read_studies(study), Path(study).parent
    refuse_existing(out, overwrite=overwrite, folder=True)
    kept = Checkpoints(Path(out), home) if out is not None and len(studies) > 1 else None
    try:
        with located(study):
            findings = _simulate_cells(studies, home, kept, workers, scheduler)
        for note in dict.fromkeys(note for each in findings for note in each.notes):
            log.warning(note)
        table = thresholds_table(findings)
        if out is not None:
            with staged_results(out, overwrite=overwrite) as folder:
                _write_report(findings, home, folder)
                write_table(table, folder / _TABLE)
    except (KeyboardInterrupt, ClusterLostError):
        if kept and kept.has_cells and (overwrite or not Path(out or "", _TABLE).exists()):
            log.warning("Stopped, with the finished cells kept. The same command resumes.")
        raise
    return table


def _write_report(findings: list[Findings], home: Path, folder: Path) -> None:
    from idealview.report.documents import MOST_DRAWN_CELLS, write_simulation_report

    drawn = [
        replace(each, gallery=gallery(Experiment.of(each.study, home)))
        for each in findings[:MOST_DRAWN_CELLS]
    ]
    write_simulation_report(drawn + findings[MOST_DRAWN_CELLS:], folder)


@dataclass(frozen=True)
class _Cell:
    """A job. For a cluster, objects from files are read here and travel with it."""

    study: Study
    home: Path
    experiment: Experiment | None


def _simulate_cells(
    studies: list[Study],
    home: Path,
    kept: Checkpoints | None,
    workers: int | None,
    scheduler: str | None,
) -> list[Findings]:
    done = {
        index: found for index, each in enumerate(studies) if kept and (found := kept.load(each))
    }
    missing = [index for index in range(len(studies)) if index not in done]
    cells = []
    for study in (studies[index] for index in missing):
        with _in_cell(study):
            travels = scheduler and study.objects.paths
            cells.append(_Cell(study, home, Experiment.of(study, home) if travels else None))
    code = sources_of((name for study in studies for name in study.observers), home)
    for index, found in map_jobs(
        _simulate_cell,
        cells,
        workers=workers,
        scheduler=scheduler,
        description="Sweeping",
        code=code,
    ):
        done[missing[index]] = found
        if kept:
            kept.save(found)
    return [done[index] for index in range(len(studies))]


def _simulate_cell(cell: _Cell) -> Findings:
    study = cell.study
    with _in_cell(study):
        experiment = cell.experiment or Experiment.of(study, cell.home)
        experiment.check_observers()
        return model_findings(experiment, study.observers, study.cell, pictures=False)


def _in_cell(study: Study) -> AbstractContextManager[None]:
    return located(f"in the cell {study.cell_label}") if study.cell else nullcontext()
