"""Simulating a study's observers, for `simulate` and `analyze` alike."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings, ModelThreshold
from idealview.analysis.status import Status
from idealview.errors import ObserverError
from idealview.experiments.experiment import Experiment
from idealview.experiments.gallery import gallery
from idealview.progress import track
from idealview.simulation.model_thresholds import ModelSimulator
from idealview.tasks.model import Model

WithObservers = Callable[[str, list[Model]], None]


def model_findings(
    experiment: Experiment,
    names: Iterable[str],
    settings: dict[str, Any],
    *,
    pictures: bool = True,
    with_observers: WithObservers | None = None,
) -> Findings:
    """Find each observer's thresholds. A user's observer that fails leaves a note instead.

    `with_observers` gets each name with its observer for every condition, while they are in memory.
    """
    study, scene = experiment.study, experiment.scene
    models, notes = [], []
    for name in track(list(names), f"Simulating {study.name}"):
        simulator = ModelSimulator(experiment, name)
        try:
            conditions = track(study.conditions, f"Thresholds of {name}")
            assumed = experiment.false_assumptions(study.observer(name))
            results = [
                replace(simulator.threshold(each), false_assumptions=assumed) for each in conditions
            ]
            if with_observers:
                with_observers(
                    name, [simulator.for_scoring(r.condition, r.chosen) for r in results]
                )
        except ObserverError as error:
            notes.append(f"Observer {error}. It is left out.")
            failed = Estimate(status=Status.OBSERVER_FAILED)
            results = [ModelThreshold(study, each, failed, name) for each in study.conditions]
        models += [replace(each, settings=settings) for each in results]
    energies = {
        views: experiment.signal(views).energy
        for views in study.views.tested
        if not study.noise.on_vertices
    }
    examples = gallery(experiment) if pictures else []
    return Findings(study, settings, scene.camera.deg_per_pixel, energies, examples, models, notes)
