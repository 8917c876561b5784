"""What travels to a cluster's workers and back. They may run another system, on other disks."""

import hashlib
import io
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from idealview.config.study import Study
from idealview.files import staged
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


def sources_of(studies: Iterable[Study]) -> dict[str, Source]:
    """By name, for those of the studies' observers that are in files of the user's."""
    observers = {
        name: study.observer(name)
        for study in studies
        for name in (*study.observers, study.simulation.participant.observer)
    }
    paths = {name: observer.source_file for name, observer in observers.items()}
    return {name: Source(path.absolute(), code_of(path)) for name, path in paths.items() if path}


def packed(value: object) -> bytes:
    """For `pickle.loads`. Paths go as text, since Linux cannot make a `WindowsPath`."""
    import cloudpickle  # comes with Dask, and can send a notebook's classes

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: object) -> Any:
            if isinstance(value, PurePath):
                return Path, (value.as_posix(),)
            return super().reducer_override(value)

    Pickler(stream := io.BytesIO()).dump(value)
    return stream.getvalue()
