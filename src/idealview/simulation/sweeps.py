"""Simulating every cell of a sweep, here or on a cluster."""

import logging
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from idealview.analysis.findings import Findings
from idealview.analysis.selection import Selection
from idealview.analysis.study_thresholds import ModelThreshold
from idealview.config.study import Study, StudyLike
from idealview.errors import located
from idealview.experiments.experiment import Experiment
from idealview.simulation.findings import model_findings
from idealview.simulation.jobs import map_jobs
from idealview.simulation.jobs.checkpoints import Checkpoints
from idealview.simulation.jobs.parcels import sources_of

log = logging.getLogger(__name__)

_MANY_CELLS = 24


def thresholds(
    study: StudyLike,
    *,
    observer: Any = (),
    workers: int | None = None,
    scheduler: str | None = None,
) -> Selection[ModelThreshold]:
    """What `idealview.simulate` finds, as objects that hold each model's accuracy curve too.

    Parameters
    ----------
    study
        A `Study`, a dict or a path.
    observer
        Further observers: a name, or a class or instance of your own, or several.
    workers, scheduler
        As in `idealview.simulate`.

    Examples
    --------
    >>> import idealview as iv
    >>> study = {"objects": {}, "noise": {"kind": "vertex"}, "observers": {"ideal": {}}}
    >>> (ideal,) = iv.simulation.thresholds(study)
    >>> print(f"{ideal.observer}: {ideal.estimate.value:.1f} deg")
    ideal: 0.8 deg
    """
    findings = simulate_cells(Study.of(study).with_observers(observer), None, workers, scheduler)
    return Selection(model for each in findings for model in each.models)


def simulate_cells(
    study: Study,
    kept: Checkpoints | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Findings]:
    """The models' thresholds in each cell. Those that are `kept` are not done again."""
    cells = study.cells
    done = {index: found for index, cell in enumerate(cells) if kept and (found := kept.load(cell))}
    missing = [index for index in range(len(cells)) if index not in done]
    with study.located():
        results = map_jobs(
            _simulate_cell,
            [_job(cells[index], is_remote=bool(scheduler)) for index in missing],
            workers=workers,
            scheduler=scheduler,
            description="Sweeping",
            in_processes=len(missing) >= _MANY_CELLS,
            code=sources_of(cells),
        )
        for index, found in results:
            done[missing[index]] = found
            if kept:
                kept.save(found)
    findings = [done[index] for index in range(len(cells))]
    for note in dict.fromkeys(note for each in findings for note in each.notes):
        log.warning(note)
    return findings


def _job(cell: Study, *, is_remote: bool) -> Study | Experiment:
    """For a cluster, objects from files are read here and travel with the job."""
    with _in_cell(cell):
        return Experiment.of(cell) if is_remote and cell.objects.paths else cell


def _simulate_cell(job: Study | Experiment) -> Findings:
    cell = job if isinstance(job, Study) else job.study
    with _in_cell(cell):
        experiment = Experiment.of(job) if isinstance(job, Study) else job
        experiment.check_observers()
        return model_findings(experiment, cell.observers, cell.cell, pictures=False)


def _in_cell(study: Study) -> AbstractContextManager[None]:
    return located(f"in the cell {study.cell_label}") if study.cell else nullcontext()
