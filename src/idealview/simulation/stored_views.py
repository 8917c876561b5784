"""Thresholds of an observer that stores a random sample of views."""

from dataclasses import replace

from idealview.analysis.study_thresholds import ModelThreshold
from idealview.config.built_in_names import CEILING
from idealview.config.condition import Condition
from idealview.experiments.experiment import Experiment
from idealview.observers.base import Disclosure
from idealview.simulation.monte_carlo import Simulation
from idealview.simulation.threshold_search import find_threshold
from idealview.stimuli import poses
from idealview.streams import stream


def stored_view_thresholds(
    experiment: Experiment, condition: Condition, views: int, sample: int, trials: int
) -> tuple[ModelThreshold, ModelThreshold]:
    """Its thresholds on the stored views, where it is the ideal, and on fresh uniform poses.

    The sets of one `sample` are nested, so that a larger one holds the smaller.
    """
    study, scene = experiment.study, experiment.scene
    stored = scene.posed(poses.uniform(views, rng=stream(study.seed, "stored views", sample)))
    observer = experiment.study.observer(CEILING).with_options({"poses": "tested"})
    model = experiment.model(observer, condition, Disclosure(scene, stored))
    on_stored = Simulation(experiment, condition, model, stored, trials, f"sample {sample}")
    return find_threshold(on_stored), find_threshold(replace(on_stored, views=None))
