"""`check_observer`: try a user's own observer, and name its likely fault."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.config.observers import is_own
from idealview.config.settings import validated
from idealview.config.stimuli import NoiseKind
from idealview.config.study import Study
from idealview.config.study_file import read_studies
from idealview.errors import InputError, ObserverError, located
from idealview.experiments.experiment import Experiment
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.files import StrPath
from idealview.observers.interface import Knowledge, Observer, Stimuli
from idealview.observers.own import Factory, OwnObserver, resolve
from idealview.scales import Condition, Scale
from idealview.streams import stream

_TRIALS = 24
_MODERATE, _EASY = 8, 2000  # in unit strengths


def check_observer(
    observer: str | Factory,
    *,
    study: StrPath | None = None,
    noise: NoiseKind = "pixel",
    **options: Any,
) -> str:
    """Raise `ObserverError` with the likely fault, or else return a line on what was tried.

    `observer` is a class, or its `module:Name`. It is tried on the learned views of `study`, with
    that study's noise and options, or else on four paper clips in the kind of `noise` given.
    """
    experiment = _identification(study, noise)
    find: Callable[[], Factory]
    if isinstance(observer, str):
        if not is_own(observer):
            raise InputError(f"'{observer}' names no code. Write it as module:Name.")
        name, find = observer, partial(resolve, observer, experiment.folder)
    else:
        name, find = getattr(observer, "__name__", repr(observer)), lambda: observer
    scene, kind = experiment.scene, experiment.study.noise.kind
    knowledge = Knowledge.of(scene.learned, kind, scene.shift_pixels)
    model = OwnObserver(name, find, knowledge, experiment.study.observers.get(name, {}) | options)

    moderate, _ = _trials(experiment, _MODERATE)
    easy, answers = _trials(experiment, _EASY)
    with located(name):
        _check_independence(model, moderate, easy)
        accuracy = _check_direction(model.score(easy), answers)
    return f"{name} passed on {kind} noise, and named {accuracy:.0%} of easy learned views rightly."


def _identification(study: StrPath | None, noise: NoiseKind) -> Experiment:
    if study is None:
        given = {"name": "check", "objects": {}, "noise": {"kind": noise}, "image": {"pixels": 64}}
        return Experiment.of(validated(Study, given), Path())
    first = read_studies(study)[0]
    with located(study):
        experiment = Experiment.of(first, Path(study).parent)
    task = first.task.model_copy(update={"kind": "identify"})
    return replace(experiment, study=first.model_copy(update={"task": task}))


def _trials(experiment: Experiment, strength: float) -> tuple[Stimuli, Ints]:
    study, rng = experiment.study, stream(0, "check", int(strength))
    noise_sd = 0.1 * _MODERATE / strength if study.noise.kind == "pixel" else None
    condition = Condition(study.conditions[0].views, Scale(study.definition, noise_sd))
    truths = draw_truths(experiment, experiment.scene.learned, _TRIALS, balanced=True, rng=rng)
    level = float(condition.scale.level(strength * experiment.unit_strength(condition)))
    shown = NoisyTrials.draw(experiment, condition, truths, rng=rng).presentation(level)
    values = shown.values if study.noise.kind == "pixel" else shown.values[:, 0]
    return Stimuli(values, shown.sds[:, 0], shown.contrast), truths.answer


def _check_independence(model: Observer, moderate: Stimuli, easy: Stimuli) -> None:
    scores = model.score(moderate)

    def differs(other: Floats, expected: Floats) -> bool:
        gaps = [
            np.maximum(each - each.max(axis=1, keepdims=True), -1e30) for each in (other, expected)
        ]
        return not np.allclose(gaps[0], gaps[1], rtol=1e-3, atol=1e-3 * np.abs(np.median(gaps[1])))

    if differs(model.score(moderate), scores):
        raise ObserverError(
            "the same trials got other scores the second time. Keep no state between calls, and "
            "draw nothing at random in score()."
        )
    if differs(model.score(moderate[::-1])[::-1], scores):
        raise ObserverError(
            "its scores depend on the order of the batch. Look for a sum, a sort or a reshape "
            "along the first axis, which holds the trials."
        )
    mixed = Stimuli(
        *(
            np.concatenate([a[:1], b[:2]])
            for a, b in zip(vars(easy).values(), vars(moderate).values(), strict=True)
        )
    )
    if differs(model.score(moderate[:1]), scores[:1]) or differs(
        model.score(mixed)[1:], scores[:2]
    ):
        raise ObserverError(
            "a trial's score depends on the other trials in its batch. Normalise each trial by "
            "itself, use each trial's own sd and contrast, and put a network in eval mode."
        )


def _check_direction(scores: Floats, answers: Ints) -> float:
    right, backwards = (np.mean(each.argmax(axis=1) == answers) for each in (scores, -scores))
    if scores.shape[1] > 1 and not np.ptp(scores, axis=1).any():
        raise ObserverError("it gives every object the same score, so it can only guess.")
    if backwards > max(right, 0.9):
        raise ObserverError("the right object gets its lowest score. Negate distances and costs.")
    return float(right)
