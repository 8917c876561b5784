"""Thresholds of an observer that stores a random sample of views."""

from dataclasses import replace

from idealview.experiments.experiment import Experiment
from idealview.scales import Condition
from idealview.simulation.monte_carlo import Simulation
from idealview.simulation.threshold_search import Crossing, find_threshold
from idealview.stimuli import poses
from idealview.streams import stream


def stored_view_thresholds(
    experiment: Experiment, condition: Condition, views: int, sample: int, trials: int
) -> tuple[Crossing, Crossing]:
    """Its thresholds on the stored views, where it is the ideal, and on fresh uniform poses.

    The sets of one `sample` are nested, so that a larger one holds the smaller.
    """
    study, scene = experiment.study, experiment.scene
    stored = scene.posed(poses.uniform(views, rng=stream(study.seed, "stored views", sample)))
    observer = experiment.build("ideal", {"poses": "tested"}, stored)
    on_stored = Simulation(experiment, condition, observer, stored, trials, f"sample {sample}")
    return find_threshold(on_stored), find_threshold(replace(on_stored, views=None))
