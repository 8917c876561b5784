"""`analyze`: from sessions to thresholds, efficiencies and the report."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from idealview.analysis.findings import Findings, SessionFacts, fit_people
from idealview.analysis.own_objects import joined_designs
from idealview.analysis.results import Results, results_of
from idealview.analysis.session_analysis import Analysis
from idealview.config.built_in_names import CEILING
from idealview.config.study import named_observers
from idealview.config.sweep import cells_of
from idealview.errors import located
from idealview.experiments.record.header import Header
from idealview.experiments.record.opening import Sessions, doubts_about, open_sessions
from idealview.experiments.record.pooling import Pool, pools_of
from idealview.files import StrPath, refuse_existing, staged_results
from idealview.io.tables import write_tables
from idealview.simulation.findings import model_findings
from idealview.simulation.model_responses import Replay

log = logging.getLogger(__name__)


def analyze(
    *sessions: Sessions,
    out: StrPath | None = None,
    observer: Any = (),
    overwrite: bool = False,
) -> Analysis:
    """Fit sessions, and set each participant against each model observer.

    Parameters
    ----------
    *sessions : Session or path
        Sessions, their folders, or folders that hold them.
    out : path
        A folder for the tables and the report. Nothing is written without it.
    observer : str, class or instance, or a list or dict of them
        Observers to add to the study's. Users' own are run only if they are given here.
    overwrite : bool
        Replace the results that are already in `out`.

    Returns
    -------
    Analysis
        The tables as DataFrames, and the thresholds and classification images as objects.

    Examples
    --------
    >>> import idealview as iv
    >>> study = {"objects": {}, "image": {"pixels": 16}, "task": {"kind": "detect", "trials": 60}}
    >>> study |= {"observers": {"ideal": {}}, "simulation": {"trials": 2000}}
    >>> session = iv.Session.start(study, participant="p01", out=None)
    >>> while (trial := session.ask()) is not None:
    ...     session.tell(int(trial.frames.max() > 0.35))
    >>> iv.analyze(session, observer="snapshot").efficiency[["participant", "observer"]]
      participant  observer
    0         p01     ideal
    1         p01  snapshot
    """
    refuse_existing(out, overwrite=overwrite, folder=True)
    added = named_observers(observer)
    pools = pools_of(open_sessions(sessions))
    findings = joined_designs([_findings(pool, added) for pool in pools])
    for note in (note for each in findings for note in each.notes):
        log.warning(note)
    results = results_of(findings)
    analysis = Analysis.of(findings, results)
    if out is not None:
        _write(analysis, findings, results, Path(out), overwrite)
    return analysis


def _findings(pool: Pool, added: dict[str, Any]) -> Findings:
    """`added` has a user's code by its name, and None for an observer that was given by name."""
    sessions, experiment, replay = pool.sessions, pool.experiment, Replay(pool.sessions)
    with located(sessions[0].where):
        study = experiment.study.with_observers({k: v for k, v in added.items() if v is not None})
        experiment = replace(experiment, study=study)
        for name in added:
            study.check_observer(name, f"--observer {name}")
        names = dict.fromkeys(
            [*(name for name in study.observers if not study.observer(name).is_users_own), *added]
        )
        findings = model_findings(
            experiment, names or [CEILING], pool.settings, with_observers=replay.score
        )
    skipped = [
        f"The study names {name}, but a session never runs code. Pass --observer {name} to run it."
        for name in study.observers
        if name not in names
    ]
    doubts = [note for session in sessions for note in doubts_about(session)]
    displays = {repr(each.header.display): each.header.display for each in sessions}
    return replace(
        findings,
        deg_per_pixel=sessions[0].header.deg_per_pixel,
        notes=[*pool.notes, *doubts, *replay.notes(), *findings.notes, *skipped],
        people=fit_people(study, replay.trials, pool.settings),
        trials=replay.trials,
        scores=replay.scores(),
        resemblances=replay.resemblances(),
        session_studies={
            (each.header.participant, each.header.session): each.header.study for each in sessions
        },
        session_facts={
            (each.header.participant, each.header.session): _facts(each.header) for each in sessions
        },
        displays=[display.model_dump() for display in displays.values() if display],
    )


def _facts(header: Header) -> SessionFacts:
    cells = cells_of(header.sweep)
    mates = [
        cells[each] for block in header.blocks if header.cell_number in block for each in block
    ]
    constant = [
        key for key in header.study.cell if len({repr(cell.get(key)) for cell in mates}) == 1
    ]
    return SessionFacts(header.is_balanced, header.is_cued, header.blocks, constant)


def _write(
    analysis: Analysis, findings: list[Findings], results: Results, out: Path, overwrite: bool
) -> None:
    from idealview.report.documents import write_session_report

    with staged_results(out, overwrite=overwrite) as folder:
        write_session_report(findings, results, folder)
        write_tables({name: table for name, table in analysis.tables.items() if len(table)}, folder)
        images = [  # in the order of the classification table's rows
            person.images.get(views, {})
            for each in findings
            for person in each.resemblances
            for views in person.classification.get("views", ())
        ]
        if any(images):
            arrays: dict[str, Any] = {
                f"{row} {name}": image
                for row, by_name in enumerate(images)
                for name, image in by_name.items()
            }
            np.savez(folder / "classification.npz", **arrays)
