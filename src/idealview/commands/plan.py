"""`plan`: what a design can find, before any data are collected."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from idealview import limits
from idealview.analysis import forecast
from idealview.analysis.forecast import Forecast, Row, RunResult
from idealview.analysis.status import Status
from idealview.arrays import batches
from idealview.config.blocking import blocks_of
from idealview.config.rig import read_rig
from idealview.config.study import Study, StudyLike
from idealview.errors import InputError
from idealview.experiments.duration import block_minutes
from idealview.experiments.experiment import Experiment
from idealview.files import StrPath, refuse_existing, staged_results
from idealview.io.tables import write_tables
from idealview.simulation import planning
from idealview.simulation.jobs import map_jobs
from idealview.simulation.jobs.parcels import sources_of
from idealview.simulation.planning import Preparation, Verdicts

log = logging.getLogger(__name__)

_RUNS_A_JOB = 5
_MANY_STAIRCASES = 100
_COMPARED_SHARE = 0.1  # of the runs: each costs several times what another does
_FEWEST_COMPARED = 20
_COMPARED_PIXELS = 2**28  # in one session, which is held in memory
_HEADROOM = 1.4  # how far past the threshold a staircase needs to go, in level

_Job = tuple[Callable[[Preparation, range], list[Any]], Preparation, range]


@dataclass(frozen=True, eq=False)
class Plan:
    """The tables that `plan` writes, each under the name of its file."""

    precision: pd.DataFrame
    precision_by_trials: pd.DataFrame
    contrasts: pd.DataFrame
    comparison: pd.DataFrame
    levels: pd.DataFrame
    duration: pd.DataFrame


def plan(
    study: StudyLike,
    *,
    observer: Any = (),
    out: StrPath | None = None,
    runs: int = 200,
    precision: float = 0.25,
    rig: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Plan:
    """Run a study many times with its simulated participant, and forecast what it will find.

    Parameters
    ----------
    study
        A `Study`, a dict or a path.
    observer
        Further observers: a name, or a class or instance of your own; a list of them; or a dict by
        the names that they are to have.
    out
        A folder for the tables and report.html.
    runs
        How many sessions to simulate.
    precision
        The one to find the trials for: 0.25 is an interval from the efficiency ÷ 1.25 to the
        efficiency × 1.25.
    rig
        A rig file, whose display limits the levels.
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
    >>> iv.plan(study, runs=3).duration.trials.tolist()
    [200]
    """
    if runs < 1:
        raise InputError(f"runs: {runs} is too few. Use 1 or more; 200 is usual.")
    limits.check(runs, limits.PLAN_RUNS, "runs", "Use fewer; 200 is usual.")
    if not 0 < precision <= 2:
        raise InputError(
            f"precision: {precision:g} is not above 0 and up to 2. For ±25%, give 0.25."
        )
    # Every run has the objects of the seed.
    study = (
        Study.of(study).with_observers(observer).replace({"design.objects_by_participant": False})
    )
    measured = None if rig is None else read_rig(rig)
    refuse_existing(out, overwrite=overwrite, folder=True)
    code = sources_of(study.cells)
    spread = partial(_in_order, workers=workers, scheduler=scheduler, code=code)
    with study.located():
        cells = [(Experiment.of(each), measured) for each in study.cells]
        designs = spread(planning.prepare, cells, description="Simulating observers")
        jobs = [job for design in designs for job in _jobs(design, runs)]
        is_long = runs * len(study.conditions) >= _MANY_STAIRCASES
        done = spread(_work, jobs, description="Running sessions", in_processes=is_long)
    minutes = {
        number: parts
        for block in blocks_of(study.cells)
        for number, parts in zip(
            block, block_minutes([cells[each][0] for each in block]), strict=True
        )
    }
    results: dict[tuple[object, Preparation], list[Any]] = {}
    for (work, design, _), found in zip(jobs, done, strict=True):
        results.setdefault((work, design), []).extend(found)
    forecasts = [
        _forecast(
            design,
            results[planning.staircase_runs, design],
            results.get((planning.comparison_runs, design), []),
            precision,
            minutes[number],
        )
        for number, design in enumerate(designs)
    ]
    for note in dict.fromkeys(note for each in forecasts for note in each.notes):
        log.warning(note)
    tables = {field.name: _table(forecasts, field.name) for field in fields(Plan)}
    if out is not None:
        from idealview.report.planning import write_plan_report

        with staged_results(out, overwrite=overwrite) as folder:
            write_plan_report(forecasts, folder)
            write_tables(tables, folder)
    return Plan(**tables)


def _in_order(work: Callable[[Any], Any], jobs: Sequence[Any], **options: Any) -> list[Any]:
    done = dict(map_jobs(work, jobs, **options))
    return [done[index] for index in range(len(jobs))]


def _work(job: _Job) -> list[Any]:
    work, design, numbers = job
    return work(design, numbers)


def _jobs(design: Preparation, runs: int) -> Iterator[_Job]:
    """The long ones come first, so that no worker is left with one at the end."""
    compared = min(runs, max(round(runs * _COMPARED_SHARE), _FEWEST_COMPARED))
    if not planning.compared_observers(design) or _is_too_large(design):
        compared = 0
    short: list[_Job] = [(planning.staircase_runs, design, each) for each in _numbers(runs)]
    long: list[_Job] = [(planning.comparison_runs, design, each) for each in _numbers(compared)]
    yield from [*long, *short]


def _numbers(runs: int) -> list[range]:
    return [range(runs)[part] for part in batches(runs, _RUNS_A_JOB)]


def _is_too_large(design: Preparation) -> bool:
    study, camera = design.experiment.study, design.experiment.scene.camera
    pixels = study.session_trials * study.task.stimuli * camera.height * camera.width
    return not study.noise.on_vertices and pixels > _COMPARED_PIXELS


def _forecast(
    design: Preparation,
    runs: list[RunResult],
    verdicts: list[Verdicts],
    target: float,
    minutes: dict[str, float],
) -> Forecast:
    study, models = design.experiment.study, design.models
    curves = pd.DataFrame(forecast.curve_rows(study, models, runs))
    duration = {"trials": study.session_trials, "minutes": sum(minutes.values())}
    tables = {
        "precision": pd.DataFrame(forecast.precision_rows(study, models, curves, target)),
        "precision_by_trials": curves,
        "contrasts": pd.DataFrame(forecast.contrast_rows(study, models, runs)),
        "comparison": pd.DataFrame(forecast.verdict_rows(study, verdicts)),
        "levels": pd.DataFrame(_level_rows(design)),
        "duration": pd.DataFrame([duration | {f"{k}_minutes": v for k, v in minutes.items()}]),
    }
    too_large = "The model comparison is not forecast, since a session's frames would fill memory."
    notes = [*design.notes, too_large] if _is_too_large(design) else design.notes
    return Forecast(study, target, len(runs), tables, notes)


def _level_rows(design: Preparation) -> Iterator[Row]:
    """The simulated participant's true threshold, beside the highest level of the display."""
    study = design.experiment.study
    for condition, accuracy, ceiling in zip(
        study.conditions, design.accuracies, design.ceilings, strict=True
    ):
        strength = accuracy.threshold(study.task.criterion)
        threshold = float(condition.scale.level(strength)) if 0 < strength < np.inf else np.nan
        troubles = {
            Status.DISPLAY_REFUSED: math.isnan(ceiling),
            Status.CRITERION_NOT_REACHED: strength == np.inf,
            Status.ABOVE_CRITERION: strength == 0,
            Status.BEYOND_DISPLAY: threshold > ceiling,
            Status.NEAR_DISPLAY_LIMIT: threshold * _HEADROOM > ceiling,
            Status.DISPLAY_UNKNOWN: math.isinf(ceiling),
        }
        yield {
            "views": condition.views,
            "noise_sd": np.nan if condition.noise_sd is None else condition.noise_sd,
            "threshold": threshold,
            "highest_level": ceiling if math.isfinite(ceiling) else np.nan,
            "status": next((name for name, found in troubles.items() if found), Status.OK).value,
        }


def _table(forecasts: list[Forecast], name: str) -> pd.DataFrame:
    rows = [each.labels | row for each in forecasts for row in each.tables[name].to_dict("records")]
    table = pd.DataFrame(rows, columns=None if rows else ["study", "observer", "wins"])
    return table.astype({"trials_needed": "Int64"}) if "trials_needed" in table else table
