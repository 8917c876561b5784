"""A study's stimuli as arrays: trials with their truth, and any observer's scores of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from idealview import limits
from idealview.arrays import Floats, Ints
from idealview.config.built_in_names import CEILING
from idealview.config.condition import Condition
from idealview.config.settings import plain
from idealview.config.study import Study, StudyLike, named_observers
from idealview.errors import InputError, suggest
from idealview.experiments.experiment import Experiment
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.observers.interface import Knowledge
from idealview.simulation.model_thresholds import ModelSimulator
from idealview.stimuli.poses import angles_deg
from idealview.stimuli.shapes import Shape
from idealview.tasks.presentation import Presentation

Factors = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Trials:
    """Noisy trials of one condition, with their truth. `draw_trials` makes them.

    Attributes
    ----------
    stimuli
        What `score` takes. In pixel noise, frames (trials, stimuli, height, width) in contrast.
        In vertex noise, jittered vertices (trials, stimuli, n, 3) in degrees.
    level
        The contrast, or the jitter's SD.
    factors
        Those of the condition.
    participant
        Whose objects they show, if that was given.

    Examples
    --------
    >>> import idealview as iv
    >>> trials = iv.simulation.draw_trials(iv.Study.preset("symmetric"), 5, level=0.05)
    >>> trials.stimuli.shape, trials.frames(0).shape, list(trials.truth)[:3]
    ((5, 1, 96, 96), (1, 96, 96), ['answer', 'object', 'view'])
    """

    stimuli: Floats = field(repr=False)
    level: float
    factors: dict[str, Any]
    participant: str | None
    _drawn: NoisyTrials = field(repr=False)

    def __len__(self) -> int:
        return len(self.stimuli)

    @property
    def answer(self) -> Ints:
        """The right response to each."""
        return self._drawn.truths.answer

    def frames(self, trial: int) -> Floats:
        """What a person would see of one trial, (intervals, height, width)."""
        return self._drawn.frames(self.stimuli, trial)

    @cached_property
    def truth(self) -> pd.DataFrame:
        """A row for each trial, with the columns of trials.csv that say what it shows."""
        truths, experiment = self._drawn.truths, self._drawn.experiment
        shown = pd.DataFrame({"object": truths.object, "view": truths.view}, dtype="Int64")
        if experiment.scene.tests[self._drawn.condition.views] is None:
            shown.loc[:, "view"] = pd.NA
        if (rotations := truths.views.rotations) is not None:
            shown[["azimuth_deg", "elevation_deg", "roll_deg"]] = angles_deg(rotations)[truths.view]
        shown.loc[~truths.present] = np.nan
        shown.insert(0, "answer", truths.answer)
        shown[["shift_down", "shift_right"]] = truths.shift
        if truths.first is not None:
            shown["first_object"], shown["first_view"] = truths.first.object, truths.first.view
        return shown


def draw_trials(
    study: StudyLike,
    count: int,
    *,
    level: float,
    factors: Factors | None = None,
    participant: str | None = None,
    rng: np.random.Generator | int | None = None,
) -> Trials:
    """Random trials of one of a study's conditions, at one level.

    Parameters
    ----------
    study
        A `Study`, a dict or a path.
    count
        How many.
    level
        The contrast, or the jitter's SD in degrees.
    factors
        Which condition, such as ``{"views": "virtual"}``. Any other factor that varies must be
        given too. Without `views`, it is the first test set.
    participant
        Whose objects, where the design gives each participant their own.
    rng
        A generator or a seed. By default the trials are new each time.

    Examples
    --------
    >>> import idealview as iv
    >>> study = iv.Study.preset("symmetric").replace({"task.kind": "same_different"})
    >>> trials = iv.simulation.draw_trials(study, 3, level=0.1, factors={"views": "virtual"}, rng=1)
    >>> trials.stimuli.shape
    (3, 2, 96, 96)
    """
    experiment, condition = _chosen(Study.of(study), factors, participant)
    if not (isinstance(count, Integral) and count > 0):
        raise InputError(f"count: give a whole number above 0, and not {count!r:.60}.")
    generator = np.random.default_rng(rng)
    size = condition.task.stimuli * math.prod(_shapes(experiment, condition)[0])
    limits.check(int(count) * size, limits.DRAWN_VALUES, "values", "Draw them in several batches.")
    level = float(_levels(level, 1, condition)[0])
    truths = draw_truths(
        experiment, experiment.scene.tests[condition.views], int(count), rng=generator
    )
    drawn = NoisyTrials.draw(experiment, condition, truths, rng=generator)
    return Trials(drawn.shown(level), level, condition.factors, participant, drawn)


def score(
    study: StudyLike,
    stimuli: Trials | ArrayLike,
    *,
    observer: Any = CEILING,
    level: ArrayLike | None = None,
    factors: Factors | None = None,
    participant: str | None = None,
    named: ArrayLike | None = None,
) -> Floats:
    """An observer's log likelihood of each answer, (trials, choices). It would give the highest.

    Parameters
    ----------
    study
        A `Study`, a dict or a path. It gives the objects, the task, the noise and any options.
    stimuli
        What `draw_trials` gave, or your own arrays in the shape of its `stimuli`. The axis of
        stimuli may be left out where a trial has one; where it has more, so may that of one trial.
        Vertices may be projected, (..., n, 2), unless the
        observer reads depth.
    observer
        A name, or a class or instance of your own. One that is tuned is tuned first.
    level
        For your own arrays: the contrast or the jitter's SD, for all trials or for each.
    factors, participant
        For your own arrays: their condition and whose objects they show, as in `draw_trials`.
    named
        For your own arrays: the object of each trial, in a task that names it.

    Examples
    --------
    >>> import idealview as iv
    >>> study = iv.Study.preset("symmetric")
    >>> clean = 0.05 * iv.simulation.knowledge(study).images[:, 0]
    >>> iv.simulation.score(study, clean, observer="snapshot", level=0.05).argmax(axis=1).tolist()
    [0, 1, 2, 3]
    """
    name, *others = named_observers(observer)
    if others:
        raise InputError("observer: give one at a time.")
    withheld = None
    if isinstance(stimuli, Trials):
        truths, participant = stimuli._drawn.truths, participant or stimuli.participant
        level, factors = stimuli.level if level is None else level, factors or stimuli.factors
        stimuli, named, withheld = stimuli.stimuli, truths.object, truths.withheld
    experiment, condition = _chosen(Study.of(study).with_observers(observer), factors, participant)
    model = ModelSimulator(experiment, name).as_tuned(condition)
    values = _stimuli(stimuli, experiment, condition)
    is_flat = condition.noise.on_vertices and values.shape[-1] == 2
    if (
        is_flat
        and model.likelihood.reads_depth
        and not experiment.study.observer(name).is_users_own
    ):
        raise InputError(f"stimuli: {name} reads depth here, so give vertices as (..., n, 3).")
    if is_flat:  # which every camera leaves where they are
        values = np.pad(values, [(0, 0)] * 3 + [(0, 1)])
    received = condition.noise.received(
        values, _levels(level, len(values), condition), experiment.scene.camera
    )
    objects = _named(named, len(values), experiment) if condition.task.names_object else None
    return model.evidence(Presentation(*received, objects, withheld))


def knowledge(
    study: StudyLike, *, factors: Factors | None = None, participant: str | None = None
) -> Knowledge:
    """What a limited observer is told of a study: the learned views, as arrays.

    Parameters
    ----------
    study
        A `Study`, a dict or a path.
    factors, participant
        Which condition and whose objects, as in `draw_trials`.

    Examples
    --------
    >>> import idealview as iv
    >>> iv.simulation.knowledge(iv.Study.preset("symmetric")).images.shape
    (4, 1, 96, 96)
    """
    experiment, condition = _chosen(Study.of(study), factors, participant)
    return experiment.knowledge(condition.noise)


def objects(study: StudyLike, *, participant: str | None = None) -> Sequence[Shape]:
    """A study's wires, meshes or ready-made views.

    Parameters
    ----------
    study
        A `Study`, a dict or a path. Of a sweep, give one of its `cells`.
    participant
        Whose, where the design gives each participant objects of their own.

    Examples
    --------
    >>> import idealview as iv
    >>> [wire.is_symmetric for wire in iv.simulation.objects(iv.Study.preset("symmetric"))]
    [True, True, True, True]
    """
    study = Study.of(study)
    if len({repr((cell.objects, cell.seed)) for cell in study.cells}) > 1:
        raise InputError("study: its sweep has several sets of objects. Give one of study.cells.")
    return _experiment(study.cells[0], participant).scene.shapes


def _experiment(cell: Study, participant: str | None) -> Experiment:
    if cell.design.objects_by_participant and not participant:
        raise InputError("participant: this design gives each their own objects. Say whose to use.")
    with cell.located():
        return Experiment.of(cell, participant)


def _chosen(
    study: Study, factors: Factors | None, participant: str | None
) -> tuple[Experiment, Condition]:
    pairs = [(cell, condition) for cell in study.cells for condition in cell.conditions]
    for key, value in plain(dict(factors or {})).items():
        if key not in (known := pairs[0][1].factors):
            raise InputError(f"factors: there is no factor {key!r}. {suggest(str(key), known)}")
        values = dict.fromkeys(repr(condition.factors[key]) for _, condition in pairs)
        if not (pairs := [pair for pair in pairs if pair[1].factors[key] == value]):
            raise InputError(
                f"factors: {key} is never {value!r}. Choose from: {', '.join(values)}."
            )
    cell, first = pairs[0]
    for key, value in first.factors.items():
        if key != "views" and any(each.factors[key] != value for _, each in pairs):
            raise InputError(
                f"factors: {key} varies. Choose a value, as in {{{key!r}: {value!r}}}."
            )
    return _experiment(cell, participant), first


def _numbers(name: str, values: Any) -> Floats:
    try:
        is_single = getattr(values, "dtype", None) == np.float32  # frames are not doubled in size
        numbers = np.asarray(values, np.float32 if is_single else float)
    except (TypeError, ValueError):
        raise InputError(f"{name}: give an array of numbers.") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"{name}: it is missing, or holds NaN or infinity. Give numbers.")
    return numbers


def _levels(level: Any, trials: int, condition: Condition) -> Floats:
    levels, scale = _numbers("level", level), condition.scale
    if levels.shape not in ((), (trials,)):
        raise InputError(f"level: give one number, or one for each of the {trials} trials.")
    if (levels < 0).any() or (condition.noise.on_vertices and not levels.all()):
        raise InputError(f"level: {scale.label} cannot be {levels.min():g}. Give a number above 0.")
    return np.broadcast_to(levels, trials)


def _shapes(experiment: Experiment, condition: Condition) -> list[tuple[int, int]]:
    """That one stimulus may have."""
    scene = experiment.scene
    if condition.noise.on_vertices:
        return [(len(scene.learned.shapes[0].vertices), axes) for axes in (3, 2)]
    return [(scene.camera.height, scene.camera.width)]


def _stimuli(given: Any, experiment: Experiment, condition: Condition) -> Floats:
    values, count = _numbers("stimuli", given), condition.task.stimuli
    shapes = _shapes(experiment, condition)
    trials = np.expand_dims(values, int(count == 1)) if values.ndim == 3 else values
    if not (trials.size and trials.shape[1:2] == (count,) and trials.shape[2:] in shapes):
        raise InputError(
            f"stimuli: their shape is {values.shape}, and this study's is "
            f"(trials, {count}, {shapes[0][0]}, {shapes[0][1]})."
        )
    return trials


def _named(named: Any, trials: int, experiment: Experiment) -> Ints:
    objects, total = np.asarray(named), experiment.study.objects.total
    if objects.shape not in ((), (trials,)) or not np.isin(objects, range(total)).all():
        raise InputError(
            f"named: this task names each trial's object. Give its index, 0 to {total - 1}."
        )
    return np.broadcast_to(objects, trials).astype(int)
