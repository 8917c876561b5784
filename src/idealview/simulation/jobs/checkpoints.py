"""The finished cells of a sweep, kept so that it can resume.

A cell is filed under a hash of all that its result depends on, so a stale one is never found.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings, ModelThreshold
from idealview.config.study import Study
from idealview.files import staged
from idealview.observers.base import Observer
from idealview.observers.sources import code_of

_STORED = ("observer", "strengths", "accuracy", "best_accuracy", "chosen", "false_assumptions")


class Checkpoints:
    """Cells are kept in `out`/.cells. `home` is the study file's folder."""

    def __init__(self, out: Path, home: Path) -> None:
        self._folder, self._home, self._digest = out / ".cells", home, cache(_digest)
        self._code_at_start, self._buffers = cache(code_of), cache(_buffers)

    @property
    def has_cells(self) -> bool:
        return any(self._folder.glob("*.json"))

    def load(self, study: Study) -> Findings | None:
        if (path := self._path(study)) is None:
            return None
        try:
            stored = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        models = [
            ModelThreshold(
                **model
                | {key: np.array(model[key]) for key in ("strengths", "accuracy")}
                | {"condition": study.conditions[model["condition"]]}
                | {"strength": Estimate(**model["strength"]), "study": study}
            )
            for model in stored["models"]
        ]
        return Findings(study, study.cell, stored["deg_per_pixel"], stored["energies"], [], models)

    def save(self, findings: Findings) -> None:
        """Keep a cell, unless an observer failed in it or has been edited since the sweep began."""
        if findings.notes or (path := self._path(findings.study)) is None:
            return
        sources = filter(None, self._sources(findings.study))
        if any(code_of(source) != self._code_at_start(source) for source in sources):
            return
        conditions = findings.study.conditions
        stored = {
            "deg_per_pixel": findings.deg_per_pixel,
            "energies": findings.energies,
            "models": [
                {key: getattr(model, key) for key in _STORED}
                | {
                    "strength": asdict(model.strength),
                    "condition": conditions.index(model.condition),
                }
                for model in findings.models
            ],
        }
        with staged(path, overwrite=True) as draft:
            draft.write_text(json.dumps(stored, default=np.ndarray.tolist), encoding="utf-8")

    def _sources(self, study: Study) -> list[Path | None]:
        return [observer.source_file for observer in _own_observers(study)]

    def _path(self, study: Study) -> Path | None:
        """None where an observer is installed or in memory, since its code may have changed."""
        inputs = [self._home / path for path in study.objects.paths]
        for scene in [path for path in inputs if path.suffix.lower() == ".gltf"]:
            inputs += self._buffers(scene)
        for observer in _own_observers(study):
            if (source := observer.source_file) is None:
                return None
            inputs += sorted(source.parent.glob("*.py"))
            inputs += [source.parent / helper for helper in self._code_at_start(source)]
            options = observer.values.values()  # which may name files of weights, say
            inputs += [
                self._home / value
                for value in options
                if isinstance(value, str) and (self._home / value).is_file()
            ]
        identity = [version("idealview"), _STORED, study.in_full(), *map(self._digest, inputs)]
        return self._folder / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:32]}.json"


def _own_observers(study: Study) -> list[Observer]:
    return [each for each in map(study.observer, study.observers) if each.is_users_own]


def _buffers(scene: Path) -> list[Path]:
    """The files that hold the vertices of a .gltf file. Loading it reports any damage."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        uris = [buffer["uri"] for buffer in json.loads(scene.read_bytes())["buffers"]]
        return [scene.parent / unquote(uri) for uri in uris if uri[:5] != "data:"]
    return []


def _digest(path: Path) -> str:
    if path.is_dir():
        return repr(
            [(each.name, _digest(each)) for each in sorted(path.iterdir()) if each.is_file()]
        )
    if not path.exists():
        return "missing"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
