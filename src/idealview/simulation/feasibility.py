"""Whether a person can reach the criterion within the levels that the display can show."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from idealview.config.built_in_names import CEILING
from idealview.config.condition import Condition
from idealview.config.simulation import SimulationSettings
from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.base import Record
from idealview.experiments.screen.display import Display
from idealview.simulation.model_thresholds import ModelSimulator
from idealview.stimuli.poses import evenly_spread
from idealview.stimuli.scene import ViewSet

_TRIALS, _VIEWS = 400, 16
_USUAL_EFFICIENCY = 0.03  # people often do no better than this at naming objects
_RECENT_TRIALS = 60
_NEAR = 2.5  # times the strength


def display_cautions(display: Display) -> Iterator[str]:
    """Cautions on the display's highest levels. Refuses a study that no one could do."""
    experiment = display.experiment
    ceilings = {condition: display.ceiling(condition) for condition in experiment.conditions}
    if experiment.study.definition == "variance":  # its ceiling is the hard end
        return
    ideal = ModelSimulator(_eased(experiment), CEILING)
    remedy = "Lower the noise, or use larger or more distinct objects."
    for condition, ceiling in ceilings.items():
        threshold, strongest = (
            ideal.threshold(condition).strength,
            condition.scale.strength(ceiling),
        )
        if threshold.low > strongest:
            raise InputError(
                f"{_named(condition)}: even the ideal observer needs level "
                f"{condition.scale.level(threshold.value):.2g}, but this display can show only "
                f"{ceiling:.2g}. {remedy}"
            )
        if (needed := (threshold.value / strongest) ** 2) > _USUAL_EFFICIENCY:
            yield (
                f"{_named(condition)}: this display's highest level, {ceiling:.2g}, is too low "
                f"for anyone whose efficiency is under about {needed:.0%}. {remedy}"
            )


def pinned_staircases(record: Record) -> Iterator[str]:
    """A caution for each staircase that ended by one end of its range, still pushing outward.

    QUEST+ then hovers near the end, where it learns most of the slope, and seldom sits on it.
    """
    study = record.header.study
    if study.procedure.kind == "constant":
        return
    for index, condition in enumerate(record.experiment.conditions):
        rows = [row for row in record.rows if row.condition == index and row.valid]
        rows = [row for row in rows if row.repeat_of is None][-_RECENT_TRIALS:]
        if len(rows) < _RECENT_TRIALS / 2:
            continue
        scale, criterion = condition.scale, study.task.criterion
        hardest, easiest = sorted(
            record.header.level_ranges[index], key=lambda level: float(scale.strength(level))
        )
        strength = np.median(scale.strength([row.level for row in rows]))
        accuracy = np.mean([bool(row.correct) for row in rows])
        if strength * _NEAR > scale.strength(easiest) and accuracy < criterion:
            end = f"easiest level, {easiest:.3g}"
        elif strength < _NEAR * scale.strength(hardest) and accuracy > (1 + criterion) / 2:
            end = f"hardest level, {hardest:.3g}"
        else:
            continue
        yield (
            f"{_named(condition)}: the last {len(rows)} trials were near the {end}, and "
            f"{accuracy:.0%} correct. The threshold may lie beyond it."
        )


def _eased(experiment: Experiment) -> Experiment:
    """With few views, one position and few trials: quick, and about as easy or easier."""
    scene = experiment.scene

    def few(views: ViewSet | None) -> ViewSet:
        if views is None:
            return scene.posed(evenly_spread(_VIEWS))
        return views.only(slice(None, None, math.ceil(len(views) / _VIEWS)))

    tests: dict[str, ViewSet | None] = {name: few(views) for name, views in scene.tests.items()}
    changes = {"simulation": SimulationSettings(trials=_TRIALS), "observers": {CEILING: {}}}
    study = experiment.study.model_copy(update=changes)
    return Experiment(study, replace(scene, tests=tests, shift_pixels=0))


def _named(condition: Condition) -> str:
    noise = "" if condition.noise_sd is None else f" in noise {condition.noise_sd:g}"
    return f"Views '{condition.views}'{noise}"
