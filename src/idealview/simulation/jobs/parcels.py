"""What travels to a cluster's workers and back. They may run another system, on other disks."""

import hashlib
import io
import pickle
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from idealview.config.observers import is_own
from idealview.files import staged
from idealview.observers.own import source_file
from idealview.observers.sources import Code, code_of

_lock = threading.Lock()


@dataclass(frozen=True)
class Source:
    """The code of a user's own observer, as it was when the work began."""

    path: Path
    code: Code

    def placed(self, scratch: Path) -> Path:
        """Its file on this machine: the original if a shared disk has it unchanged, or a copy."""
        if self.path.is_file() and code_of(self.path) == self.code:
            return self.path
        folder = scratch / f"idealview-{hashlib.sha256(repr(self.code).encode()).hexdigest()[:16]}"
        with _lock:
            if not folder.exists():
                with staged(folder, overwrite=False, folder=True) as draft:
                    for name, data in self.code.items():
                        (draft / name).parent.mkdir(parents=True, exist_ok=True)
                        (draft / name).write_bytes(data)
        return folder / self.path.name


def sources_of(names: Iterable[str], folder: Path) -> dict[str, Source]:
    """By name, for those observers that are in files of the user's."""
    paths = {name: source_file(name, folder) for name in set(names) if is_own(name)}
    return {name: Source(path.absolute(), code_of(path)) for name, path in paths.items() if path}


def packed(value: object) -> bytes:
    """For `pickle.loads`. Paths go as text, since Linux cannot make a `WindowsPath`."""
    _Pickler(stream := io.BytesIO()).dump(value)
    return stream.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        return (Path, (value.as_posix(),)) if isinstance(value, PurePath) else NotImplemented
