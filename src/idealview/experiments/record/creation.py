"""Starting a session folder, or taking up one that is known to be the same session."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from idealview.config.settings import differences
from idealview.config.study import Study
from idealview.durable import sync_folder
from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.archive import index_of, save_scene
from idealview.experiments.record.conflict_copies import stray_answers
from idealview.experiments.record.header import DisplayFacts, Header, Mode
from idealview.experiments.record.journal import journal_bytes
from idealview.experiments.record.migration import upgraded_study
from idealview.experiments.record.recorder import Recorder
from idealview.experiments.record.rows import table_bytes
from idealview.experiments.record.stored import (
    FRAMES,
    HEADER,
    JOURNAL,
    SCENE,
    TRIALS,
    VERTICES,
    StoredRecord,
)
from idealview.experiments.record.vertices import HEADING
from idealview.files import is_system_file, staged

log = logging.getLogger(__name__)

_PERIOD_TOLERANCE_MS = 0.3  # one display measures as 59 or 60 Hz, but never as 144 and 165


def new_header(experiment: Experiment, participant: str, session: str, mode: Mode) -> Header:
    """Without what only the screen, or the rest of a sweep, can tell."""
    return Header(
        idealview_version=version("idealview"),
        started=now(),
        participant=participant,
        session=session,
        mode=mode,
        deg_per_pixel=experiment.scene.camera.deg_per_pixel,
        level_ranges=[],
        display=None,
        is_balanced=True,
        scene=index_of(experiment.scene),
        study=Study.model_validate(experiment.study.in_full()),
    )


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@contextmanager
def claimed(folder: Path, header: Header, experiment: Experiment) -> Iterator[StoredRecord]:
    """Start the session, or reopen it if it is this very one, and keep other processes out."""
    with _locked(folder):
        if not (folder / HEADER).exists():
            _create(folder, header, experiment)
        session = StoredRecord.open(folder)
        _check_resumable(session, header)
        yield session


def begun_session(folder: Path, header: Header) -> StoredRecord | None:
    """Refuse what `claimed` would, as far as that can be told before a window is open."""
    if not (folder / HEADER).exists():
        return None
    with _locked(folder):
        session = StoredRecord.open(folder)
    _check_resumable(session, header.model_copy(update={"display": session.header.display}))
    return session


def restore_table(folder: Path) -> None:
    """Bring trials.csv up to date with the journal."""
    with _locked(folder):
        session = StoredRecord.open(folder)
        Recorder(session)
    if StoredRecord.open(folder).listed == len(session.rows):
        lost = len(session.rows) - session.listed
        log.warning(f"{folder / TRIALS} lacked {lost} trials, which are restored from {JOURNAL}.")


def study_changes(header: Header, study: Study) -> dict[str, list[Any]]:
    """The stored and the present value of each setting that differs, by dotted key."""
    in_full = Study.model_validate(study.in_full())
    both = (each.model_dump(mode="json") for each in (header.study, in_full))
    return differences([{"study": upgraded_study(each, header.format_version)} for each in both])


def reads_alike(header: Header) -> bool:
    """Whether unchanged object files give the stored digest today.

    Pictures and meshes were decoded otherwise in the version that wrote format 1.
    """
    forms = header.scene.forms
    return header.format_version > 1 or (bool(forms) and all(forms))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder = folder.resolve()
    new_folders = [each for each in folder.parents if not each.exists()]
    folder.parent.mkdir(parents=True, exist_ok=True)
    for each in new_folders:
        sync_folder(each.parent)
    lock = FileLock(folder.with_name(f".{folder.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder}: another process is running this session. Stop it first."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _create(folder: Path, header: Header, experiment: Experiment) -> None:
    if folder.exists():
        if not all(map(is_system_file, entries := list(folder.iterdir()))):
            raise InputError(
                f"{folder} holds files, but no {HEADER}. Move it, or use another --session."
            )
        for entry in entries:
            entry.unlink()
        folder.rmdir()  # so that the session arrives in one move
    with staged(folder, overwrite=False, folder=True) as draft:
        (draft / FRAMES).mkdir(parents=True)
        view_crcs = save_scene(experiment.scene, draft / SCENE)
        scene = header.scene.model_copy(update={"view_crcs": view_crcs})
        text = header.model_copy(update={"scene": scene}).model_dump_json(indent=2)
        (draft / HEADER).write_text(text, encoding="utf-8")
        (draft / TRIALS).write_bytes(table_bytes(header, []))
        (draft / JOURNAL).write_bytes(journal_bytes(header, []))
        if header.study.noise.on_vertices:
            (draft / VERTICES).write_bytes(HEADING)


def _check_resumable(session: StoredRecord, wanted: Header) -> None:
    stored, compared = session.header, {"participant", "session", "mode", "display"}
    wanted = wanted.model_copy(update={"display": _at_stored_rate(wanted.display, stored.display)})
    changes = study_changes(stored, wanted.study)
    changes |= differences([each.model_dump(include=compared) for each in (stored, wanted)])
    if stored.study.objects.paths and reads_alike(stored):
        changes |= differences([{"object files": each.scene.digest} for each in (stored, wanted)])
    if changes:
        key, (before, now) = next(iter(changes.items()))
        raise InputError(
            f"{session.folder}: {key} has changed since this session began, from {before!r:.60} to "
            f"{now!r:.60}. Change it back to resume, or start another session with --session."
        )
    if problem := stray_answers(session):
        raise InputError(problem)


def _at_stored_rate(now: DisplayFacts | None, stored: DisplayFacts | None) -> DisplayFacts | None:
    """The rate is measured at each start, and the count of frames follows from it."""
    if not (now and stored and now.refresh_hz and stored.refresh_hz):
        return now
    if abs(1000 / now.refresh_hz - 1000 / stored.refresh_hz) > _PERIOD_TOLERANCE_MS:
        return now
    return now.model_copy(update=stored.model_dump(include={"refresh_hz", "exposure_frames"}))
