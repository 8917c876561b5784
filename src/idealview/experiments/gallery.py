"""Example frames of a study, for contact sheets."""

import math

import numpy as np

from idealview.arrays import Floats
from idealview.config.condition import Condition
from idealview.experiments.experiment import Experiment
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.stimuli import poses
from idealview.stimuli.scene import ViewSet
from idealview.streams import stream

GalleryRow = tuple[str, list[Floats]]

_FRAMES_A_ROW = 8
_MOST_ROWS = 6  # of test sets, and of noise levels
_MOST_EXTENT_PIXELS = 1024  # of a jittered wire, from the centre


def gallery(experiment: Experiment) -> list[GalleryRow]:
    scene, rng = experiment.scene, stream(experiment.study.seed, "gallery")
    rows = [("Learned views", _some(scene.learned, experiment.study.learned_objects))]
    for name in list(experiment.study.views.tested)[:_MOST_ROWS]:
        if (views := scene.tests[name]) is not scene.learned:
            views = views or scene.posed(poses.uniform(_FRAMES_A_ROW, rng=rng))
            rows.append((f"Test set: {name}", _some(views, views.objects)))
    first_set = experiment.study.conditions[
        : min(len(experiment.study.noise.fixed_sds), _MOST_ROWS)
    ]
    return rows + [_trials(experiment, condition, rng) for condition in first_set]


def _some(views: ViewSet, objects: int) -> list[Floats]:
    objects = min(objects, _FRAMES_A_ROW)
    chosen = np.unique(np.linspace(0, len(views) - 1, _FRAMES_A_ROW // objects).astype(int))
    return [image for object_ in range(objects) for image in views.images(object_, chosen)]


def _trials(experiment: Experiment, condition: Condition, rng: np.random.Generator) -> GalleryRow:
    scene, noise = experiment.scene, condition.noise
    strength = noise.easy_strength * experiment.unit_strength(condition) or 0.1
    level = float(f"{condition.scale.level(strength):.2g}")
    truths = draw_truths(experiment, scene.tests[condition.views], 4, in_turn=True, rng=rng)
    drawn = NoisyTrials.draw(experiment, condition, truths, rng=rng)
    shown, title = drawn.shown(level), f"Trials: {condition.scale.label} {level:g}"
    frames = (np.hstack(list(drawn.frames(shown, trial))) for trial in range(len(truths)))
    if noise.on_vertices:
        # A frame grows with its jitter, and could far outgrow the sheet.
        step = math.ceil(np.abs(shown).max() / scene.camera.deg_per_pixel / _MOST_EXTENT_PIXELS)
        return title, [frame[::step, ::step].copy() for frame in frames]
    # Faint stimuli would print as plain grey, so the range that they use is stretched.
    gain = 1 / (level + 3 * noise.pixel_sd)
    title += f", noise SD {condition.noise_sd:g} (shown at {gain:.2g}× contrast)"
    return title, [frame * gain for frame in frames]
