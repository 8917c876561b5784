"""Drawing one trial of a session, and drawing it again to tell whose a stored stimulus is."""

from dataclasses import replace

import numpy as np

from idealview.arrays import Floats
from idealview.config.condition import Condition
from idealview.experiments.dealing import Truth
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.header import DisplayFacts
from idealview.experiments.trials import NoisyTrials, Truths, draw_truths, withheld_objects


def draw_trial(
    experiment: Experiment,
    condition: Condition,
    truth: Truth | None,
    display: DisplayFacts | None,
    *,
    rng: np.random.Generator,
) -> NoisyTrials:
    """Its noise is such that, with the display's dither, it has the condition's variance."""
    truths = draw_truths(experiment, experiment.scene.tests[condition.views], 1, rng=rng)
    if truth is not None:
        truths = _showing(truths, truth)
        withheld = withheld_objects(experiment.study, truths.object, rng=rng.spawn(1)[0])
        truths = replace(truths, withheld=withheld)
    undithered = condition.noise.less_dither(display.dither_sd if display else 0)
    return NoisyTrials.draw(experiment, replace(condition, noise=undithered), truths, rng=rng)


def gives(drawn: NoisyTrials, level: float, stored: Floats, display: DisplayFacts | None) -> bool:
    """Whether stored frames, or stored vertices, came from this draw.

    Two draws of pixel noise differ by twice its variance. One draw differs from itself only by the
    display's dither and clipping, and by any slight change of the renderer.
    """
    expected, noise = drawn.shown(level)[0], drawn.condition.noise
    if noise.on_vertices:
        return bool(np.abs(stored - expected).max() <= 0.01 * level)
    limit, dither_sd = (display.max_contrast, display.dither_sd) if display else (np.inf, 0)
    residual = stored.clip(-limit, limit) - expected.clip(-limit, limit)
    allowed = noise.pixel_sd**2 / 4 + 6 * dither_sd**2 + 0.01 * np.mean((level * drawn.clean) ** 2)
    return bool(np.mean(residual**2) <= allowed)


def _showing(truths: Truths, truth: Truth) -> Truths:
    first = truths.first
    if first is not None:
        first = replace(
            first, object=np.array([truth.first_object]), view=np.array([truth.first_view])
        )
    return replace(
        truths,
        answer=np.array([truth.answer]),
        object=np.array([truth.object or 0]),
        view=np.array([truth.view or 0]),
        present=np.array([truth.object is not None]),
        first=first,
    )
