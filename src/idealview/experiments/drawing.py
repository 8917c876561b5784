"""Drawing one trial of a session, and drawing it again to tell whose a stored stimulus is."""

import math
from dataclasses import replace

import numpy as np

from idealview.arrays import Floats
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.header import DisplayFacts
from idealview.experiments.record.rows import TrialRow
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.scales import Condition


def draw_trial(
    experiment: Experiment, condition: Condition, dither_sd: float, *, rng: np.random.Generator
) -> NoisyTrials:
    """Its noise is such that, with the display's dither, it has the condition's variance."""
    truths = draw_truths(experiment, experiment.scene.tests[condition.views], 1, rng=rng)
    if condition.scale.definition == "energy" and condition.noise_sd and dither_sd:
        noise_sd = math.sqrt(condition.noise_sd**2 - dither_sd**2)
        condition = replace(condition, scale=replace(condition.scale, noise_sd=noise_sd))
    return NoisyTrials.draw(experiment, condition, truths, rng=rng)


def has_truth_of(drawn: NoisyTrials, row: TrialRow) -> bool:
    truths = drawn.truths
    return (
        row.answer == truths.answer[0]
        and row.object in (None, truths.object[0])
        and row.view in (None, truths.view[0])
    )


def gives(drawn: NoisyTrials, level: float, stored: Floats, display: DisplayFacts | None) -> bool:
    """Whether a stored frame, or stored vertices, came from this draw.

    Two draws of pixel noise differ by twice its variance. One draw differs from itself only by the
    display's dither and clipping, and by any slight change of the renderer.
    """
    expected = drawn.shown(level)[0]
    if drawn.experiment.study.noise.kind == "vertex":
        return bool(np.abs(stored - expected).max() <= 0.01 * level)
    max_contrast, dither_sd = (display.max_contrast, display.dither_sd) if display else (np.inf, 0)
    residual = stored.clip(-max_contrast, max_contrast) - expected.clip(-max_contrast, max_contrast)
    noise_sd, signal = drawn.condition.noise_sd or 0, level * drawn.clean
    allowed = noise_sd**2 / 4 + 6 * dither_sd**2 + 0.01 * np.mean(signal**2)
    return bool(np.mean(residual**2) <= allowed)
