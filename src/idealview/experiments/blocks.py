"""The session folders that a participant has yet to fill, for `run` and `demo` alike."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from idealview.config.study import Study
from idealview.config.study_file import read_studies
from idealview.errors import InputError, located
from idealview.experiments.duration import session_minutes
from idealview.experiments.experiment import Experiment
from idealview.experiments.levels import level_range
from idealview.experiments.loop import run_trials
from idealview.experiments.record.archive import check_storable, stored_bytes
from idealview.experiments.record.creation import (
    begun_session,
    claimed,
    new_header,
    reads_alike,
    restore_table,
)
from idealview.experiments.record.disk_space import check_room, trial_bytes
from idealview.experiments.record.header import Header, Mode, read_header
from idealview.experiments.record.integrity import corruption_reported
from idealview.experiments.record.migration import continued_study
from idealview.experiments.record.names import (
    folder_name,
    refuse_copied_study,
    refuse_lookalike_ids,
)
from idealview.experiments.record.stored import HEADER, Record, sessions_under
from idealview.files import StrPath, refuse_existing
from idealview.progress import track
from idealview.simulation.participant import SimulatedParticipant
from idealview.streams import stream

log = logging.getLogger(__name__)

_LONG_SITTING_MINUTES = 120


@dataclass(frozen=True, eq=False)
class Part:
    """One session folder's worth: the whole study, or one cell of its sweep."""

    experiment: Experiment
    folder: Path
    header: Callable[..., Header]  # `new_header`, from its level ranges on


def parts_left(
    study: StrPath, out: Path, participant: str, session: str, mode: Mode
) -> tuple[Path, list[Part]]:
    """The folder that is or holds them all, and the unfinished ones in the order of running.

    None is left only where a finished session had its trials.csv restored.
    """
    studies = read_studies(study)
    whole = out / folder_name("participant", participant)
    whole /= f"{_slug(studies[0].name)}_session-{folder_name('session', session)}"
    refuse_existing(whole, overwrite=True, folder=True)
    refuse_lookalike_ids(out, participant, session, studies[0].name, mode)
    if not whole.exists():
        refuse_copied_study(Path(study), studies, out)
    folders = [whole / _cell_folder(*each) for each in enumerate(studies)]
    sweep = _sweep_of(studies)
    headers = dict(_stored_headers(whole))
    _refuse_changed_sweep(headers, folders, sweep)
    if oldest := min((each.format_version for each in headers.values()), default=None):
        studies = [continued_study(cell, oldest) for cell in studies]  # so that all cells are alike
    parts = []
    for cell, folder in zip(studies, folders, strict=True):
        with located(study):
            wanted, shown = _experiments(cell, Path(study).parent, folder, headers.get(folder))
        header = partial(new_header, wanted, participant, session, mode, sweep=sweep)
        parts.append(Part(shown, folder, header))
    if mode != "simulated":  # so that the order of the cells is no confound
        order = stream(studies[0].seed, "cells", participant, session).permutation(len(parts))
        parts = [parts[number] for number in order]
    return whole, _unfinished(parts, whole, mode)


def run_model(study: StrPath, parts: list[Part]) -> None:
    """Let the study's simulated participant answer."""
    for part in parts:
        experiment, cell = part.experiment, part.experiment.study
        with located(study):
            ranges = [level_range(experiment, condition) for condition in cell.conditions]
            model = SimulatedParticipant(experiment)
        with claimed(part.folder, part.header(ranges), experiment) as session:
            left = cell.session_trials - session.trials_done
            for _ in track(run_trials(session, model), cell.name, left):
                pass


def _stored_headers(whole: Path) -> Iterator[tuple[Path, Header]]:
    for folder in sessions_under(whole):
        with corruption_reported(folder / HEADER):
            header = read_header(folder / HEADER)
        yield folder, header


def _sweep_of(studies: list[Study]) -> dict[str, list[Any]]:
    cells = [study.cell for study in studies]
    return {key: [*{repr(cell[key]): cell[key] for cell in cells}.values()] for key in cells[0]}


def _refuse_changed_sweep(
    headers: dict[Path, Header], folders: list[Path], sweep: dict[str, list[Any]]
) -> None:
    """Format 1 does not store its sweep, but a cell's folder is named for its place in it."""
    for folder, header in headers.items():
        if folder in folders and (header.format_version == 1 or header.sweep == sweep):
            continue
        if header.format_version > 1 and header.sweep == sweep:
            raise InputError(f"{folder} is no part of the session that holds it. Move it away.")
        before = _described(header.sweep or _sweep_of([each.study for each in headers.values()]))
        if not header.sweep and header.study.cell:
            before = f"one with {before}"
        raise InputError(
            f"{folder}: the [sweep] has changed since this session began, from {before:.200} to "
            f"{_described(sweep):.200}. Change it back to resume, or start another session with "
            "--session."
        )


def _described(sweep: dict[str, list[Any]]) -> str:
    return ", ".join(f"{key} = {json.dumps(values)}" for key, values in sweep.items()) or "none"


def _experiments(
    cell: Study, home: Path, folder: Path, stored: Header | None
) -> tuple[Experiment, Experiment]:
    """As the study file now has it, and as it will be shown.

    A session of format 1 goes on with its stored scene, whatever today's code would build.
    """
    if stored is None or stored.format_version > 1:
        experiment = Experiment.of(cell, home)
        check_storable(experiment.scene)
        experiment.check_observers()
        return experiment, experiment
    shown = Record.open(folder, home).experiment
    if cell.objects.paths and reads_alike(stored):
        return Experiment.of(cell, home), shown
    return replace(shown, study=cell), shown


def _unfinished(parts: list[Part], whole: Path, mode: Mode) -> list[Part]:
    """Check each against what is stored, and all against the room on the disk."""
    left, behind, needed_bytes, minutes = [], [], 0, 0.0
    for part in parts:
        experiment, begun = part.experiment, begun_session(part.folder, part.header([]))
        if begun and begun.listed < len(begun.rows):
            behind.append(part.folder)
        if begun and begun.is_finished:
            continue
        left.append(part)
        total = experiment.study.session_trials
        trials = total - begun.trials_done if begun else total
        needed_bytes += trials * trial_bytes(experiment)
        needed_bytes += 0 if begun else stored_bytes(experiment.scene)
        minutes += sum(session_minutes(experiment).values()) * trials / total
    if not (left or behind):
        raise InputError(f"{whole}: this session is finished. Start another with --session.")
    check_room(whole, needed_bytes)
    for folder in behind:
        restore_table(folder)
    if mode != "simulated" and minutes >= _LONG_SITTING_MINUTES:
        log.warning(
            f"The trials to come will take a person about {minutes / 60:.1f} hours. The session "
            "can be stopped at any trial, and the same command resumes."
        )
    return left


def _cell_folder(number: int, study: Study) -> str:
    """Empty without a sweep."""
    return f"cell-{number}_{_slug('_'.join(map(str, study.cell.values())))}" if study.cell else ""


def _slug(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:48]
