"""Which levels a condition may offer, and the procedure that moves among them."""

import math

import numpy as np

from idealview.config.condition import Condition
from idealview.errors import InputError, located
from idealview.experiments.experiment import Experiment
from idealview.experiments.procedures import (
    ConstantStimuli,
    EasedIn,
    InDecibels,
    Procedure,
    Quest,
    UpDown,
    decibels,
)
from idealview.stimuli.noise.base import LevelRange

_QUEST_STEPS = 81
_PRACTICE_SPAN = 0.25  # of the range of strengths, in logs, from its easy end
_EASING_DB = 4  # the longest step down from practice


def level_range(
    experiment: Experiment, condition: Condition, ceiling: float = math.inf
) -> LevelRange:
    """The lowest and highest level: from past the ideal's threshold to easy for anyone.

    `ceiling` is the highest level that the display can show.
    """
    settings = experiment.study.procedure
    if settings.kind == "constant":
        lowest, highest = min(settings.levels), max(settings.levels)
    else:
        lowest, highest = condition.noise.usual_levels(experiment.signal(condition.views))
        lowest, highest = settings.min_level or lowest, settings.max_level or min(highest, ceiling)
    key = "procedure.levels" if settings.kind == "constant" else "procedure"
    if max(lowest, highest) > ceiling:
        raise InputError(
            f"{key}: level {max(lowest, highest):.3g} is needed, but the display can show only "
            f"{max(ceiling, 0):.3g} in this noise. Lower the levels or the noise."
        )
    if lowest > highest or (lowest == highest and settings.kind != "constant"):
        raise InputError(
            f"{key}: no level lies between {lowest:.3g} and {highest:.3g}. "
            "Set both min_level and max_level."
        )
    if not condition.scale.strength(lowest) > 0:
        raise InputError(
            f"{key}: level {lowest:g} is not above the target's jitter, {condition.noise_sd:g}. "
            "Raise it."
        )
    with located(key):
        condition.noise.check_level(highest, experiment.scene.camera)
    return lowest, highest


def practice_strength(condition: Condition, levels: LevelRange, progress: float = 1) -> float:
    """From the easiest level at the start of practice, to where the staircases take over."""
    weakest, strongest = np.sort(condition.scale.strength(levels))
    return float(strongest * (weakest / strongest) ** (_PRACTICE_SPAN * progress))


def make_procedure(
    experiment: Experiment,
    condition: Condition,
    levels: LevelRange,
    *,
    eases_in: bool = True,
    rng: np.random.Generator,
) -> Procedure:
    """A staircase that `eases_in` starts where practice ends."""
    study, strength = experiment.study, condition.scale.strength
    settings, (weakest, strongest) = study.procedure, np.sort(strength(levels))
    if settings.kind == "constant":
        return ConstantStimuli(strength(settings.levels), rng=rng)
    practised = practice_strength(condition, levels)
    if settings.kind == "quest":
        strengths = np.geomspace(weakest, strongest, _QUEST_STEPS)
        quest = Quest(strengths, study.chance, study.task.criterion)
        stride = max(int(_EASING_DB / decibels(strengths[1] / strengths[0])), 1)
        floors = strengths[np.abs(strengths - practised).argmin() :: -stride]
        return EasedIn(quest, floors.tolist()) if eases_in else quest
    bounds = decibels(weakest), decibels(strongest)
    start = decibels(practised) if eases_in else (bounds[0] + 2 * bounds[1]) / 3
    if settings.start:
        start = decibels(float(strength(np.clip(settings.start, *levels))))
    return InDecibels(UpDown(start, settings.steps_db, settings.down, settings.up, bounds))
