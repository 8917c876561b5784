"""The records of training and practice."""

import csv
from codecs import BOM_UTF8
from pathlib import Path

from idealview.errors import InputError
from idealview.experiments.record.append_only import GrowingFile
from idealview.experiments.record.recorder import saving
from idealview.experiments.record.rows import csv_line


class Log:
    """A further table of a session, which grows by whole rows. `rows` holds them as text."""

    def __init__(self, path: Path, columns: list[str]) -> None:
        self._folder, self._columns = path.parent, columns
        with saving(self._folder):
            found = path.read_bytes() if path.exists() else b""
            whole = found[: found.rfind(b"\n") + 1]
            if whole and whole.removeprefix(BOM_UTF8).splitlines()[0] != ",".join(columns).encode():
                raise InputError(f"{path}: another program has saved it. Restore it, or move it.")
            self._file = GrowingFile(path, whole or csv_line(columns))
            self._file.mend()
        self.rows = list(csv.DictReader(whole.decode("utf-8-sig", "replace").splitlines()))

    def append(self, **cells: object) -> None:
        line = csv_line([cells.get(column) for column in self._columns])
        with saving(self._folder):
            self._file.append(line)
        self.rows.extend(csv.DictReader([line.decode()], self._columns))
