"""Users' own observers: running them, and turning their faults into messages."""

import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict

from idealview.arrays import Floats
from idealview.config.settings import validated
from idealview.errors import ObserverError
from idealview.observers.base import Disclosure, Observer, Options, Setting
from idealview.observers.interface import Knowledge, Likelihood, Stimuli
from idealview.observers.sources import resolve, source_file
from idealview.stimuli.noise import Noise
from idealview.stimuli.render import render_cropped
from idealview.stimuli.scene import Scene, ViewSet
from idealview.stimuli.shapes import Wire

STORED = "not stored"  # stands for the code of a class or an instance in a stored study


class OwnObserver(Observer):
    """A user's class or instance, or the `module:Name` of a class. Its options are passed on."""

    model_config = ConfigDict(extra="allow")
    is_users_own = True
    _name: str
    _code: Any  # a class or an instance; None where the name says where to find it
    _folder: Path

    @classmethod
    def of(cls, name: str, options: Options, code: Any, folder: Path) -> Self:
        observer = validated(cls, options)
        observer._name, observer._code, observer._folder = name, code, folder
        return observer

    @property
    def name(self) -> str:
        return self._name

    @property
    def source_file(self) -> Path | None:
        """None for code that is installed, or is in memory."""
        return source_file(self.name, self._folder) if self._code is None else None

    def knows(self, setting: Setting) -> str:
        return ""

    def learn(self, knowledge: Knowledge, disclosure: Disclosure) -> Likelihood:
        with _reporting(self.name, "could not be loaded"):
            code = resolve(self.name, self._folder) if self._code is None else self._code
            if isinstance(code, str):
                raise LookupError("a session keeps no code. Pass the class or instance again")
        with _reporting(self.name, "failed while learning"):
            return _Checked(
                self.name, _learned(code, knowledge, self.values), knowledge, disclosure
            )

    def disclosure(self, scene: Scene, tested: ViewSet | None, noise: Noise) -> Disclosure:
        """Only to draw the pictures of jittered vertices. The user's code never gets it."""
        return Disclosure(scene)

    def false_assumptions(self, scene: Scene, noise: Noise) -> list[str]:
        return []


def _learned(code: Any, knowledge: Knowledge, options: Options) -> Any:
    """A class is built from the knowledge. An instance learns it, if it can, as a copy."""
    if isinstance(code, type) or not hasattr(code, "score"):
        return code(knowledge, **options)
    if not hasattr(code, "learn"):
        return code
    learner = deepcopy(code)
    learner.learn(knowledge, **options)
    return learner


class _Checked(Likelihood):
    """Runs a user's observer one batch at a time, and checks all that it returns."""

    def __init__(self, name: str, inner: Any, knowledge: Knowledge, disclosure: Disclosure) -> None:
        self._name, self._inner, self._objects = name, inner, knowledge.objects
        self._scene, self._lock = disclosure.scene, threading.Lock()
        self.reads_depth = knowledge.has_vertices  # which only its pictures show

    def score(self, stimuli: Stimuli) -> Floats:
        values, render = stimuli.values, None
        if self.reads_depth:
            assert self._scene is not None
            values, render = values[..., :2], partial(_pictures, self._scene, values)
        own_copy = Stimuli(values.copy(), stimuli.sd.copy(), stimuli.contrast.copy(), render)
        with self._lock, _reporting(self._name, "failed while scoring"):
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


def _pictures(scene: Scene, vertices: Floats, margin_pixels: int) -> Floats:
    """From projected vertices with their depths, (trials, n, 3)."""
    camera, points = scene.camera, vertices.copy()
    if eye_deg := camera.distance_deg:
        points[..., 2] = np.minimum(points[..., 2], eye_deg / 2)  # jitter may pass the eye
        points[..., :2] *= 1 - points[..., 2:] / eye_deg
    side, wire = camera.width + 2 * margin_pixels, scene.learned.shapes[0]
    assert isinstance(wire, Wire)
    return render_cropped(wire, points, replace(camera, height=side, width=side))


@contextmanager
def _reporting(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise ObserverError(
            f"{name} {what}: {type(error).__name__}: {error} "
            f"({Path(place.filename).name}, line {place.lineno})"
        ) from error
