"""Writing a session folder, so that a crash at any moment loses no answered trial.

A trial's stimulus is on disk before it is shown, and its row of trials.csv is what makes it count.
"""

import csv
import io
import logging
import math
import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from filelock import FileLock, Timeout

from idealview.arrays import Floats
from idealview.config.settings import differences
from idealview.config.study import Study
from idealview.errors import InputError
from idealview.experiments.archive import index_of, save_scene
from idealview.experiments.experiment import Experiment
from idealview.experiments.header import DisplayFacts, Header, Mode
from idealview.experiments.levels import LevelRange
from idealview.experiments.migration import upgraded_study
from idealview.experiments.rows import TrialRow, csv_line, table_bytes
from idealview.experiments.session import (
    FRAMES,
    HEADER,
    SCENE,
    TRIALS,
    VERTICES,
    Session,
    frame_path,
)
from idealview.files import staged, staged_together

log = logging.getLogger(__name__)


def new_header(
    experiment: Experiment,
    participant: str,
    session: str,
    mode: Mode,
    level_ranges: list[LevelRange],
    deg_per_pixel: float | None = None,
    display: DisplayFacts | None = None,
) -> Header:
    return Header(
        idealview_version=version("idealview"),
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        participant=participant,
        session=session,
        mode=mode,
        deg_per_pixel=deg_per_pixel or experiment.scene.camera.deg_per_pixel,
        level_ranges=level_ranges,
        display=display,
        scene=index_of(experiment.scene),
        study=Study.model_validate(experiment.study.in_full()),
    )


@contextmanager
def claimed(folder: Path, header: Header, experiment: Experiment) -> Iterator[Session]:
    """Start the session, or reopen it if it is this very one, and keep other processes out."""
    with _locked(folder):
        if not (folder / HEADER).exists():
            _create(folder, header, experiment)
        session = Session.open(folder, experiment.folder)
        _check_unchanged(session, header)
        yield session


def has_trials_left(folder: Path, header: Header) -> bool:
    """Refuse what `claimed` would, as far as that can be told before a window is open."""
    if not (folder / HEADER).exists():
        return True
    with _locked(folder):
        session = Session.open(folder)
    _check_unchanged(session, header.model_copy(update={"display": session.header.display}))
    return not session.is_finished


class Recorder:
    """Adds trials to a session, after clearing away whatever a crash left half written."""

    def __init__(self, session: Session) -> None:
        self._folder = session.folder
        with _saving(self._folder):
            if session.header.study.noise.kind == "vertex":
                _keep_lines(self._folder / VERTICES, 1 + math.prod(session.points.shape[:3]))
            _make_appendable(self._folder / TRIALS, table_bytes(session.rows))

    def save_stimulus(self, trial: int, frame: Floats, points: Floats | None) -> None:
        image = io.BytesIO()
        compression = None if points is None else "zlib"  # noise does not compress
        tifffile.imwrite(image, frame, photometric="minisblack", compression=compression)
        with _saving(self._folder):
            _write_through(frame_path(self._folder, trial), image.getvalue(), "wb")
            if points is not None:
                indices = np.ndindex(points.shape[:2])
                lines = (csv_line([trial, *at, *points[at].tolist()]) for at in indices)
                _write_through(self._folder / VERTICES, b"".join(lines), "ab")

    def append(self, row: TrialRow) -> None:
        with _saving(self._folder):
            _write_through(self._folder / TRIALS, csv_line(vars(row).values()), "ab")


class Log:
    """A further table of a session, which grows by whole rows. `rows` holds them as text."""

    def __init__(self, path: Path, columns: list[str]) -> None:
        self._path, self._columns = path, columns
        with _saving(path.parent), path.open("a+b") as file:
            file.seek(0)
            whole = b"".join(line for line in file if line.endswith(b"\n"))
            if whole and whole.removeprefix(BOM_UTF8).splitlines()[0] != ",".join(columns).encode():
                raise InputError(f"{path}: another program has saved it. Restore it, or move it.")
            file.truncate(len(whole))
            file.write(b"" if whole else csv_line(columns))
        self.rows = list(csv.DictReader(whole.decode("utf-8-sig", "replace").splitlines()))

    def append(self, **cells: object) -> None:
        line = csv_line([cells.get(column) for column in self._columns])
        with _saving(self._path.parent):
            _write_through(self._path, line, "ab")
        self.rows.extend(csv.DictReader([line.decode()], self._columns))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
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


@contextmanager
def _saving(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: a trial could not be saved ({error.strerror}). The trials before "
            "it are safe. Free some space or mend the disk, and the same command resumes."
        ) from error


def _create(folder: Path, header: Header, experiment: Experiment) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(
            f"{folder} holds files, but no {HEADER}. Move it, or use another --session."
        )
    if folder.exists():
        folder.rmdir()  # so that the session arrives in one move
    with staged(folder, overwrite=False, folder=True) as draft:
        (draft / FRAMES).mkdir(parents=True)
        save_scene(experiment.scene, draft / SCENE)
        (draft / TRIALS).write_bytes(table_bytes([]))
        if header.study.noise.kind == "vertex":
            (draft / VERTICES).write_bytes(b"trial,copy,vertex,x_deg,y_deg,z_deg\n")
        (draft / HEADER).write_text(header.model_dump_json(indent=2), encoding="utf-8")
        for path in draft.rglob("*.*"):
            _write_through(path, b"", "ab")


def _check_unchanged(session: Session, wanted: Header) -> None:
    def fixed(header: Header) -> dict[str, Any]:
        values = header.model_dump(mode="json", include={"participant", "mode", "study", "display"})
        values["study"] = upgraded_study(values["study"], session.header.format_version)
        return values | {"object files": header.scene.digest if header.study.objects.paths else ""}

    changes = differences([fixed(session.header), fixed(wanted)])
    if changes:
        key, (before, now) = next(iter(changes.items()))
        raise InputError(
            f"{session.folder}: {key} has changed since this session began, from {before!r:.60} to "
            f"{now!r:.60}. Change it back to resume, or start another session with --session."
        )


def _write_through(path: Path, data: bytes, mode: str) -> None:
    with path.open(mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _make_appendable(path: Path, ours: bytes) -> None:
    """Leave just `ours` in the file. What a spreadsheet saved may hold more, and is kept aside."""
    found = path.read_bytes()
    written = found.rstrip(b"\0")
    if written == ours[:-1] or written[: written.rfind(b"\n") + 1] == ours:  # at most, it is torn
        os.truncate(path, len(ours) - 1)
        _write_through(path, b"\n", "ab")
        return
    names = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
    aside = next(name for name in names if not name.exists())
    with staged_together([aside, path], overwrite=True) as drafts:
        for draft, data in zip(drafts, (found, ours), strict=True):
            _write_through(draft, data, "wb")
    log.warning(f"{path} was edited, and is rewritten to go on. Your version is {aside.name}.")


def _keep_lines(path: Path, lines: int) -> None:
    """Cut a file after so many filled lines, and end it with a line break."""
    with path.open("r+b") as file:
        line = b"\n"
        end = 0
        while lines and (line := file.readline().rstrip(b"\0")):  # a power cut can leave zeros
            end += len(line)
            lines -= bool(line.strip(b",\r\n"))
        if lines:
            raise InputError(f"{path}: rows are missing. Restore the file.")
        file.seek(end)
        file.truncate()
        if not line.endswith(b"\n"):
            file.write(b"\n")
