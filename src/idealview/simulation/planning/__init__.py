"""The jobs of `plan`. Each carries all that it needs, and a run depends only on its number."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from idealview.analysis.findings import ModelThreshold
from idealview.analysis.forecast import LONGEST, RunResult, analyse_run
from idealview.analysis.status import Status
from idealview.analysis.trialwise.comparison import compare_models
from idealview.analysis.trialwise.predictions import Predictions
from idealview.config.condition import Condition
from idealview.config.rig import Rig
from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.experiments.levels import level_range
from idealview.experiments.screen.display import Display
from idealview.simulation.findings import model_findings
from idealview.simulation.internal_noise import NOISE_RATIOS
from idealview.simulation.model_thresholds import ModelSimulator
from idealview.simulation.participant import SimulatedParticipant
from idealview.simulation.planning.sessions import Accuracy, simulated_outcomes, simulated_responses
from idealview.simulation.scoring import Scorer
from idealview.stimuli.noise.base import LevelRange
from idealview.streams import stream

Verdicts = dict[str, str | None]


@dataclass(frozen=True, eq=False)
class Preparation:
    """An experiment with what all of its runs share. The lists run over its conditions."""

    experiment: Experiment
    ceilings: list[float]  # the display's highest level: inf if none, and NaN if it refuses
    level_ranges: list[LevelRange]
    accuracies: list[Accuracy]
    models: list[ModelThreshold]  # for each observer too
    notes: list[str]


def prepare(job: tuple[Experiment, Rig | None]) -> Preparation:
    """Find the models' thresholds, the participant's true accuracy and the levels on offer."""
    experiment, rig = job
    study, conditions = experiment.study, experiment.study.conditions
    experiment.check_observers()
    full_ranges = [level_range(experiment, condition) for condition in conditions]
    ceilings, ranges, notes = [], [], []
    for condition, levels in zip(conditions, full_ranges, strict=True):
        try:
            ceiling = _ceiling(experiment, rig, condition)
            levels = level_range(experiment, condition, ceiling)
        except InputError as error:
            ceiling = math.nan
            notes.append(f"The display cannot show this study, and is ignored. {error}")
        ceilings.append(ceiling)
        ranges.append(levels)
    accuracies = [
        Accuracy.measure(experiment, *each) for each in zip(conditions, full_ranges, strict=True)
    ]
    found = model_findings(experiment, study.observers, study.cell, pictures=False)
    notes = list(dict.fromkeys(notes + found.notes))
    return Preparation(experiment, ceilings, ranges, accuracies, found.models, notes)


def staircase_runs(design: Preparation, numbers: range) -> list[RunResult]:
    """Sessions of twice the length, whose first trials stand for the shorter ones."""
    study = design.experiment.study
    changes = {"trials": LONGEST * study.task.trials, "double_pass": False}
    longer = study.model_copy(update={"task": study.task.model_copy(update=changes)})
    experiment, results = replace(design.experiment, study=longer), []
    for number in numbers:
        streams = partial(stream, study.seed, "planned staircases", number)
        trials = simulated_outcomes(experiment, design.level_ranges, design.accuracies, streams)
        results.append(analyse_run(study, design.models, trials))
    return results


def comparison_runs(design: Preparation, numbers: range) -> list[Verdicts]:
    """Sessions with stimuli, each put to the model comparison of `analyze`."""
    experiment, study = design.experiment, design.experiment.study
    participant, scorers = SimulatedParticipant(experiment), {}
    for name in compared_observers(design):
        simulator = ModelSimulator(experiment, name)
        own = [model for model in design.models if model.observer == name]
        models = [simulator.for_scoring(model.condition, model.chosen) for model in own]
        scorers[name] = Scorer(experiment, models)
    results = []
    for number in numbers:
        streams = partial(stream, study.seed, "planned comparison", number)
        trials, stored = simulated_responses(experiment, design.level_ranges, participant, streams)
        is_noisy = np.array([not each.noise.is_absent for each in experiment.conditions])
        noisy, predictions = np.flatnonzero(is_noisy[trials.condition]), {}
        for name, scorer in scorers.items():
            _, logs = scorer.score(stored, len(trials), rng=streams("draws"))
            predictions[name] = Predictions(NOISE_RATIOS, logs)[noisy]
        table = compare_models(trials.iloc[noisy], predictions)
        results.append(dict(zip(table.observer, table.verdict, strict=True)))
    return results


def compared_observers(design: Preparation) -> list[str]:
    """Those that work, where there are two or more and some external noise."""
    names = [
        each.observer for each in design.models if each.estimate.status != Status.OBSERVER_FAILED
    ]
    names = list(dict.fromkeys(names))
    has_noise = any(not each.noise.is_absent for each in design.experiment.conditions)
    return names if len(names) > 1 and has_noise else []


def _ceiling(experiment: Experiment, rig: Rig | None, condition: Condition) -> float:
    """Without a rig, only the range of contrast is known: the screen's size is not."""
    if rig is None:
        has_limit = not condition.noise.on_vertices
        return Display(experiment, None, 0, 0).ceiling(condition) if has_limit else math.inf
    display = Display(experiment, rig, rig.width_pixels, rig.height_pixels)
    _ = display.magnification  # refuses an image that the screen cannot show at its size
    return display.ceiling(condition)
