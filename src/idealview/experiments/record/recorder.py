"""Adding to a session, so that no crash and no editor loses an answered trial.

A trial's stimulus is on disk before it is shown. Its row then goes to trials.csv and to the
journal, and it counts once either holds it.
"""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tifffile

from idealview.arrays import Floats
from idealview.durable import write_synced
from idealview.errors import InputError
from idealview.experiments.record.append_only import GrowingFile
from idealview.experiments.record.integrity import checksum
from idealview.experiments.record.journal import Entry, journal_bytes, reconciled
from idealview.experiments.record.rows import TrialRow, read_rows, row_lines, table_bytes
from idealview.experiments.record.stored import (
    FRAMES,
    JOURNAL,
    TRIALS,
    VERTICES,
    StoredRecord,
    frame_path,
)
from idealview.experiments.record.vertices import HEADING, vertex_lines
from idealview.files import FileInUseError

log = logging.getLogger(__name__)


class Recorder:
    """It starts by mending whatever a crash or an editor has left."""

    def __init__(self, session: StoredRecord) -> None:
        self._session, self._rows, header = session, list(session.rows), session.header
        self._checksums, self._is_table_held = ("", ""), False
        folder, unlogged = session.folder, session.rows[len(session.journal) :]
        entries = [*session.journal, *(_entry_for(session, row) for row in unlogged)]
        self._journal = GrowingFile(folder / JOURNAL, journal_bytes(header, entries))
        self._table = GrowingFile(
            folder / TRIALS, table_bytes(header, self._rows), self._edited_table
        )
        with saving(folder):
            if session.header.study.noise.on_vertices:
                lines = (vertex_lines(*each) for each in enumerate(session.points))
                self._vertices = GrowingFile(folder / VERTICES, HEADING + b"".join(lines))
                copies, vertices = session.points.shape[1:3]
                self._vertices.mend(spare_lines=copies * vertices)  # those of an unanswered trial
            (folder / FRAMES).mkdir(exist_ok=True)
            self._journal.mend()
            with self._unless_table_is_held():
                self._table.mend()

    def save_stimulus(self, trial: int, frames: Floats, points: Floats | None) -> None:
        self._checksums = checksum(frames), "" if points is None else checksum(points)
        image = frame_bytes(frames, compress=points is not None)  # pixel noise does not compress
        with saving(self._session.folder):
            write_synced(frame_path(self._session.folder, trial), image)
            if points is not None:
                self._vertices.append(vertex_lines(trial, points))

    def append(self, row: TrialRow) -> None:
        self._rows.append(row)
        self._session.rows.append(row)
        header = self._session.header
        with saving(self._session.folder):
            try:
                with self._unless_table_is_held():
                    self._table.append(row_lines(header, [row]))
            finally:
                self._journal.append(Entry(row, *self._checksums).line(header))

    def _edited_table(self) -> bytes:
        header = self._session.header
        with suppress(InputError):  # then nothing is taken from the editor's version
            listed = read_rows(self._session.folder / TRIALS, header)
            self._rows = reconciled(listed[: len(self._rows)], self._rows)
        return table_bytes(header, self._rows)

    @contextmanager
    def _unless_table_is_held(self) -> Iterator[None]:
        """Excel on Windows keeps writers out of a file. The table catches up once it is free."""
        try:
            yield
        except (PermissionError, FileInUseError):
            if not self._is_table_held:
                log.warning(
                    f"{self._session.folder / TRIALS} cannot be written: is it open in another "
                    f"program? The answers are safe in {JOURNAL}. Close it, and the next trial or "
                    "the same command brings it up to date."
                )
            self._is_table_held = True


def frame_bytes(frames: Floats, *, compress: bool) -> bytes:
    """A TIFF with a page for each interval of (intervals, height, width)."""
    pages = frames[0] if len(frames) == 1 else frames
    image, compression = io.BytesIO(), "zlib" if compress else None
    tifffile.imwrite(image, pages, photometric="minisblack", compression=compression)
    return image.getvalue()


@contextmanager
def saving(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Free some space or mend the disk"
        if isinstance(error, PermissionError):
            remedy = f"Close any program that has {error.filename} open"
        raise InputError(
            f"{folder}: a trial could not be saved ({error.strerror}). The trials before "
            f"it are safe. {remedy}, and the same command resumes."
        ) from error


def _entry_for(session: StoredRecord, row: TrialRow) -> Entry:
    """For a row of format 1, or one that a crash kept out of the journal."""
    frame_crc = vertices_crc = ""
    with suppress(InputError):
        frame_crc = checksum(session.frames([row.trial])[0])
    if session.header.study.noise.on_vertices:
        with suppress(InputError):
            vertices_crc = checksum(session.vertices([row.trial])[0])
    return Entry(row, frame_crc, vertices_crc)
