"""Laying out a participant's session in blocks of cells, checked against what is stored of it."""

import json
import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from idealview.config.study import Study
from idealview.errors import InputError
from idealview.experiments.block_order import block_order
from idealview.experiments.duration import block_minutes
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.archive import check_storable, stored_bytes
from idealview.experiments.record.creation import (
    begun_session,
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
from idealview.experiments.record.stored import HEADER, StoredRecord, sessions_under
from idealview.experiments.wording import Wording, session_wordings
from idealview.files import refuse_existing

log = logging.getLogger(__name__)

_LONG_SESSION_MINUTES = 120


@dataclass(frozen=True, eq=False)
class Cell:
    """One record's worth: the whole study, or one cell of its sweep."""

    experiment: Experiment
    header: Header  # without what only a front end can tell
    wording: Wording
    folder: Path | None
    begun: StoredRecord | None

    @property
    def number(self) -> int:
        return self.header.cell_number

    @property
    def trials_left(self) -> int:
        total = self.experiment.study.session_trials
        if self.begun is None:
            return total
        return 0 if self.begun.is_finished else total - self.begun.trials_done


@dataclass(frozen=True, eq=False)
class Layout:
    study: Study
    folder: Path | None  # that is, or holds, the records
    blocks: list[list[Cell]]  # in the order of running
    was_mended: bool = False  # a trials.csv has just been restored

    @property
    def cells(self) -> list[Cell]:
        return [cell for block in self.blocks for cell in block]

    @property
    def cells_to_run(self) -> list[Cell]:
        """Those of the blocks that are not yet finished."""
        blocks = (block for block in self.blocks if any(cell.trials_left for cell in block))
        return [cell for block in blocks for cell in block]


def session_folder(study: Study, participant: str, session: str, out: Path) -> Path:
    name = f"{_slug(study.name)}_session-{folder_name('session', session)}"
    return out / folder_name("participant", participant) / name


def lay_out(study: Study, participant: str, session: str, mode: Mode, out: Path | None) -> Layout:
    """Without a data folder `out`, the session is kept in memory."""
    if study.cell:
        raise InputError(
            f"study: this is one cell of a sweep ({study.cell_label}). Give the whole study, or "
            "replace its sweep with one that has only these values."
        )
    whole, studies = session_folder(study, participant, session, out or Path()), study.cells
    folders = [whole / _cell_folder(*each) for each in enumerate(studies)]
    headers = {} if out is None else _stored_headers(study, participant, session, mode, out)
    _refuse_changed_sweep(headers, folders, study.sweep)
    if oldest := min((each.format_version for each in headers.values()), default=None):
        studies = [continued_study(cell, oldest) for cell in studies]  # so that all cells are alike
    with study.located():
        experiments = [
            _experiments(cell, participant, folder, headers.get(folder))
            for cell, folder in zip(studies, folders, strict=True)
        ]
    begun_order = next((header.blocks for header in headers.values() if header.blocks), None)
    order = begun_order or block_order(study, participant, session, mode, out)
    if sorted(number for block in order for number in block) != list(range(len(studies))):
        raise InputError(f"{whole}: its order of blocks does not fit its sweep. Restore {HEADER}.")
    # A session that began without a record of its order cannot number its trials throughout.
    is_ordered = bool(study.sweep) and all(header.blocks for header in headers.values())

    def cell(number: int, wording: Wording) -> Cell:
        wanted, shown = experiments[number]
        design = {"sweep": study.sweep, "cell_number": number, "is_cued": bool(wording.cue)}
        if not all(each.is_balanced for each in headers.values()):  # all cells are run alike
            design["is_balanced"] = False
        header = new_header(wanted, participant, session, mode).model_copy(
            update=design | {"blocks": order if is_ordered else []}
        )
        if out is None:
            return Cell(shown, header, wording, None, None)
        return Cell(shown, header, wording, folders[number], begun_session(folders[number], header))

    wordings = session_wordings([[experiments[number][1] for number in block] for block in order])
    blocks = [list(map(cell, *each)) for each in zip(order, wordings, strict=True)]
    return (
        Layout(study, None, blocks)
        if out is None
        else _made_ready(Layout(study, whole, blocks), mode)
    )


def _stored_headers(
    study: Study, participant: str, session: str, mode: Mode, out: Path
) -> dict[Path, Header]:
    whole, headers = session_folder(study, participant, session, out), {}
    refuse_existing(whole, overwrite=True, folder=True)
    refuse_lookalike_ids(out, participant, session, study.name, mode)
    if not whole.exists():
        refuse_copied_study(study, out)
    for folder in sessions_under(whole):
        with corruption_reported(folder / HEADER):
            headers[folder] = read_header(folder / HEADER)
    return headers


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
    cell: Study, participant: str, folder: Path, stored: Header | None
) -> tuple[Experiment, Experiment]:
    """As the study now has it, and as it will be shown.

    A session of format 1 goes on with its stored scene, whatever today's code would build.
    """
    if stored is None or stored.format_version > 1:
        experiment = Experiment.of(cell, participant)
        check_storable(experiment.scene)
        experiment.check_observers()
        return experiment, experiment
    shown = replace(StoredRecord.open(folder).experiment, study=cell)
    return Experiment.of(cell) if cell.objects.paths and reads_alike(stored) else shown, shown


def _made_ready(layout: Layout, mode: Mode) -> Layout:
    """Check the room on the disk, and restore any table that has fallen behind its journal."""
    assert layout.folder is not None
    needed_bytes = sum(
        cell.trials_left * trial_bytes(cell.experiment)
        + (0 if cell.begun else stored_bytes(cell.experiment.scene))
        for cell in layout.cells_to_run
    )
    check_room(layout.folder, needed_bytes)
    behind = [
        cell.begun
        for cell in layout.cells
        if cell.begun and cell.begun.listed < len(cell.begun.rows)
    ]
    for record in behind:
        restore_table(record.folder)
    minutes = sum(
        sum(parts.values()) * cell.trials_left / cell.experiment.study.session_trials
        for block in layout.blocks
        for cell, parts in zip(
            block, block_minutes([each.experiment for each in block]), strict=True
        )
    )
    if mode in ("lab", "pilot") and minutes >= _LONG_SESSION_MINUTES:
        log.warning(
            f"The trials to come will take a person about {minutes / 60:.1f} hours. The session "
            "can be stopped at any trial, and the same command resumes."
        )
    return replace(layout, was_mended=bool(behind))


def _cell_folder(number: int, study: Study) -> str:
    """Empty without a sweep."""
    return f"cell-{number}_{_slug('_'.join(map(str, study.cell.values())))}" if study.cell else ""


def _slug(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:48]
