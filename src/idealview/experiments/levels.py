"""Which levels a condition may offer, and the procedure that moves among them."""

import math

import numpy as np

from idealview.errors import InputError, located
from idealview.experiments.experiment import Experiment
from idealview.experiments.procedures import (
    ConstantStimuli,
    InDecibels,
    Procedure,
    Quest,
    UpDown,
    decibels,
)
from idealview.scales import Condition

LevelRange = tuple[float, float]

_QUEST_STEPS = 81
_FAINTEST_NOISE_SD = 0.005  # no eye has less noise of its own than this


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
        lowest, highest = _default_range(experiment, condition)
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
    if experiment.study.noise.kind == "vertex":
        with located(key):
            experiment.check_jitter(highest)
    return lowest, highest


def make_procedure(
    experiment: Experiment, condition: Condition, levels: LevelRange, *, rng: np.random.Generator
) -> Procedure:
    study, strength = experiment.study, condition.scale.strength
    settings, (weakest, strongest) = study.procedure, np.sort(strength(levels))
    if settings.kind == "constant":
        return ConstantStimuli(strength(settings.levels), rng=rng)
    if settings.kind == "quest":
        strengths = np.geomspace(weakest, strongest, _QUEST_STEPS)
        return Quest(strengths, study.chance, study.task.criterion)
    bounds = decibels(weakest), decibels(strongest)
    start = (bounds[0] + 2 * bounds[1]) / 3
    if settings.start:
        start = decibels(float(strength(np.clip(settings.start, *levels))))
    return InDecibels(UpDown(start, settings.steps_db, settings.down, settings.up, bounds))


def _default_range(experiment: Experiment, condition: Condition) -> LevelRange:
    study, noise_sd = experiment.study, condition.noise_sd
    if noise_sd is None:
        return experiment.size_deg / 200, experiment.size_deg
    if study.definition == "excess_variance":
        highest = min(30 * noise_sd, max(experiment.size_deg, 4 * noise_sd))
        return math.hypot(noise_sd, noise_sd / 5), highest
    norm = math.sqrt(experiment.mean_energy(condition.views) or 1)
    return 0.5 * max(noise_sd, _FAINTEST_NOISE_SD) / norm, max(1.0, 100 * noise_sd / norm)
