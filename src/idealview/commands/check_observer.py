"""`check_observer`: try a user's own observer, and name its likely fault."""

from dataclasses import replace
from typing import Any

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.config.study import Study, StudyLike
from idealview.errors import InputError, ObserverError, located
from idealview.experiments.experiment import Experiment
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.observers.interface import Likelihood, Stimuli
from idealview.observers.own import OwnObserver
from idealview.observers.registry import name_of
from idealview.streams import stream
from idealview.tasks.identify import Identify
from idealview.tasks.model import Model

_TRIALS = 24
_MODERATE, _EASY = 8, 2000  # in unit strengths


def check_observer(
    observer: Any, *, study: StudyLike | None = None, noise: str = "pixel", **options: Any
) -> str:
    """Raise `ObserverError` with the likely fault, or else return a line on what was tried.

    Parameters
    ----------
    observer
        A class, an instance or a `module:Name`.
    study
        A `Study`, a dict or a path. The observer is tried on its learned views, in its kind of
        noise and with its options.
    noise
        Without a study, the kind of noise in which to show four paper clips.
    **options
        Passed on to the observer.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> class Correlator:
    ...     def __init__(self, knowledge):
    ...         self.templates = knowledge.images[:, 0]
    ...     def score(self, stimuli):
    ...         return np.einsum("thw,ohw->to", stimuli.values, self.templates)
    >>> iv.check_observer(Correlator)
    'Correlator passed on pixel noise, and named 100% of easy learned views rightly.'
    """
    usual = {"name": "check", "objects": {}, "noise": {"kind": noise}, "image": {"pixels": 64}}
    experiment = _identification(Study.of(usual if study is None else study))
    name, code = (observer, None) if isinstance(observer, str) else (name_of(observer), observer)
    if code is None and ":" not in name:
        raise InputError(f"'{name}' names no code. Write it as module:Name.")
    if code is None:
        options = experiment.study.observers.get(name, {}) | options
    own, condition = (
        OwnObserver.of(name, options, code, experiment.study.folder),
        experiment.conditions[0],
    )
    model = experiment.model(own, condition)
    moderate, _ = _trials(experiment, model, _MODERATE)
    easy, answers = _trials(experiment, model, _EASY)
    with located(name):
        _check_independence(model.likelihood, moderate, easy)
        accuracy = _check_direction(model.likelihood.score(easy), answers)
    return (
        f"{name} passed on {condition.noise.name}, and named {accuracy:.0%} of easy learned views "
        "rightly."
    )


def _identification(study: Study) -> Experiment:
    """Of the study's objects, in its kind of noise."""
    first = study.cells[0]
    with study.located():
        experiment = Experiment.of(first)
    noise = first.noise.at(None if first.noise.on_vertices else 0.1)
    return replace(experiment, study=first.model_copy(update={"task": Identify(), "noise": noise}))


def _trials(experiment: Experiment, model: Model, strength: float) -> tuple[Stimuli, Ints]:
    condition, rng = experiment.conditions[0], stream(0, "check", int(strength))
    # An easy trial has less noise, since more contrast would be more than a display has.
    noise, gain = condition.noise.with_internal_noise((strength / _MODERATE) ** 2, 0)
    level = float(condition.scale.level(gain * _MODERATE * experiment.unit_strength(condition)))
    truths = draw_truths(experiment, experiment.scene.learned, _TRIALS, in_turn=True, rng=rng)
    drawn = NoisyTrials.draw(experiment, replace(condition, noise=noise), truths, rng=rng)
    return model.seen(drawn.presentation(level)).stimuli(0), truths.answer


def _check_independence(model: Likelihood, moderate: Stimuli, easy: Stimuli) -> None:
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
        np.concatenate([easy.values[:1], moderate.values[:2]]),
        np.append(easy.sd[:1], moderate.sd[:2]),
        np.append(easy.contrast[:1], moderate.contrast[:2]),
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
