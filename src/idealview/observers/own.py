"""Users' own observers: finding them, and turning their faults into messages."""

import pkgutil
import runpy
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from idealview.arrays import Floats
from idealview.errors import ObserverError, suggest
from idealview.observers.interface import Knowledge, Observer, Stimuli
from idealview.observers.sources import fresh_imports

Factory = Callable[..., Observer]

_sent_files: ContextVar[Mapping[str, Path] | None] = ContextVar("sent_files", default=None)


def source_file(name: str, folder: Path) -> Path | None:
    """The file of `module:Name`, in `folder` or else the working folder."""
    file = name.rpartition(":")[0].removesuffix(".py") + ".py"
    return next((path for path in (folder / file, Path(file)) if path.is_file()), None)


@contextmanager
def using_files(files: Mapping[str, Path]) -> Iterator[None]:
    """On a cluster's worker: take these observers from these files, and no other from any."""
    token = _sent_files.set(files)
    sys.path.extend(homes := [str(path.parent) for path in files.values()])  # for late imports
    try:
        yield
    finally:
        _sent_files.reset(token)
        for home in homes:
            sys.path.remove(home)


def resolve(name: str, folder: Path) -> Factory:
    """Find `module:Name` in its file, which is run afresh, or else in an installed module."""
    module, _, attribute = name.rpartition(":")
    sent = _sent_files.get()
    path = source_file(name, folder) if sent is None else sent.get(name)
    if path is None:
        return pkgutil.resolve_name(f"{module.removesuffix('.py').rpartition('/')[2]}:{attribute}")
    with fresh_imports(path):
        names = runpy.run_path(str(path), run_name=path.stem)
    if attribute not in names:
        classes = [each for each, value in names.items() if isinstance(value, type)]
        raise LookupError(f"{path} defines no '{attribute}'. {suggest(attribute, classes)}")
    return names[attribute]


class OwnObserver:
    """Runs a user's observer one batch at a time, and checks all that it returns."""

    def __init__(
        self, name: str, find: Callable[[], Factory], knowledge: Knowledge, options: dict[str, Any]
    ) -> None:
        self._name, self._objects, self._lock = name, knowledge.objects, threading.Lock()
        with self._reporting("could not be loaded"):
            factory = find()
        with self._reporting("failed while learning"):
            self._inner = factory(knowledge, **options)

    def score(self, stimuli: Stimuli) -> Floats:
        own_copy = Stimuli(stimuli.values.copy(), stimuli.sd.copy(), stimuli.contrast.copy())
        with self._lock, self._reporting("failed while scoring"):
            scores = np.array(self._inner.score(own_copy), dtype=float)
        if scores.shape != (expected := (len(stimuli), self._objects)):
            raise ObserverError(
                f"{self._name} gave scores of the wrong shape, {scores.shape}. "
                f"Return (trials, objects), here {expected}."
            )
        if not (scores < np.inf).all():
            raise ObserverError(
                f"{self._name} gave NaN or infinite scores. Look for a division by zero or an "
                "exp() that overflows, and sum likelihoods with scipy.special.logsumexp."
            )
        if (scores == -np.inf).all(axis=1).any():
            raise ObserverError(
                f"{self._name} gave every object a score of −inf, as when exp() underflows "
                "before log(). Sum likelihoods with scipy.special.logsumexp."
            )
        return np.maximum(scores, -1e300)

    @contextmanager
    def _reporting(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise ObserverError(
                f"{self._name} {what}: {type(error).__name__}: {error} "
                f"({Path(place.filename).name}, line {place.lineno})"
            ) from error
