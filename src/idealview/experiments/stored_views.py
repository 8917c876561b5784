"""Thresholds of an observer that stores a random sample of views."""

from dataclasses import replace

from idealview.experiments.crossing import Crossing, find_crossing
from idealview.experiments.experiment import Experiment
from idealview.experiments.simulation import Simulation
from idealview.scales import Condition
from idealview.stimuli import poses
from idealview.streams import stream


def stored_view_crossings(
    experiment: Experiment, condition: Condition, views: int, sample: int, trials: int
) -> tuple[Crossing, Crossing]:
    """Its thresholds on the stored views, where it is the ideal, and on fresh uniform poses.

    The sets of one `sample` are nested, so that a larger one holds the smaller.
    """
    study, scene = experiment.study, experiment.scene
    stored = scene.posed(poses.uniform(views, rng=stream(study.seed, "stored views", sample)))
    observer = experiment.build("ideal", {"poses": "tested"}, stored)
    on_stored = Simulation(experiment, condition, observer, stored, trials, f"sample {sample}")
    return find_crossing(on_stored), find_crossing(replace(on_stored, views=None))
