"""Example frames of a study, for contact sheets."""

import math

import numpy as np

from idealview.arrays import Floats
from idealview.experiments.experiment import Experiment
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.scales import Condition
from idealview.stimuli import poses
from idealview.stimuli.scene import ViewSet
from idealview.streams import stream

GalleryRow = tuple[str, list[Floats]]

_FRAMES_A_ROW = 8
_MOST_ROWS = 6  # of test sets, and of noise levels
_MOST_REACH_PIXELS = 1024  # of a jittered wire, from the centre
_EASY_STRENGTH = {"energy": 20, "variance": 12, "excess_variance": 2}  # in unit strengths


def gallery(experiment: Experiment) -> list[GalleryRow]:
    scene, rng = experiment.scene, stream(experiment.study.seed, "gallery")
    rows = [("Learned views", _some(scene.learned, experiment.study.old_objects))]
    for name, views in list(scene.tests.items())[:_MOST_ROWS]:
        if views is not scene.learned:
            views = views or scene.posed(poses.uniform(_FRAMES_A_ROW, rng=rng))
            rows.append((f"Test set: {name}", _some(views, views.objects)))
    first_set = experiment.study.conditions[: min(len(experiment.study.noise_sds), _MOST_ROWS)]
    return rows + [_trials(experiment, condition, rng) for condition in first_set]


def _some(views: ViewSet, objects: int) -> list[Floats]:
    objects = min(objects, _FRAMES_A_ROW)
    chosen = np.unique(np.linspace(0, len(views) - 1, _FRAMES_A_ROW // objects).astype(int))
    return [image for object_ in range(objects) for image in views.images(object_, chosen)]


def _trials(experiment: Experiment, condition: Condition, rng: np.random.Generator) -> GalleryRow:
    study, scene = experiment.study, experiment.scene
    strength = _EASY_STRENGTH[study.definition] * experiment.unit_strength(condition) or 0.1
    level = float(f"{condition.scale.level(strength):.2g}")
    truths = draw_truths(experiment, scene.tests[condition.views], 4, balanced=True, rng=rng)
    shown = NoisyTrials.draw(experiment, condition, truths, rng=rng).shown(level)
    title = f"Trials: {condition.scale.label} {level:g}"
    if study.noise.kind == "vertex":
        # A frame grows with its jitter, and could far outgrow the sheet.
        step = math.ceil(np.abs(shown).max() / scene.camera.deg_per_pixel / _MOST_REACH_PIXELS)
        trials = zip(truths.object, shown, strict=True)
        return title, [scene.wire_frame(*trial)[::step, ::step].copy() for trial in trials]
    # Faint stimuli would print as plain grey, so the range that they use is stretched.
    gain = 1 / (level + 3 * (condition.noise_sd or 0))
    title += f", noise SD {condition.noise_sd:g} (shown at {gain:.2g}× contrast)"
    return title, list(shown * gain)
