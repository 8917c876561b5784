"""Scoring stored frames at every position, beside batched scipy.signal.fftconvolve."""

import tempfile

import numpy as np
from scipy.signal import fftconvolve
from timing import best_time, experiment_of, show, write_study

from idealview.arrays import Floats, batches, log_mean_exp
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.observers.interface import Knowledge, Stimuli
from idealview.streams import stream
from idealview.threads import thread_map

FRAMES, PIXELS, SHIFT = 1000, 128, 16
CONTRAST, SD = 0.02, 0.1


def compare() -> list[dict]:
    image = {"pixels": PIXELS, "field_deg": 4.0, "position_range_deg": 4.0 * SHIFT / PIXELS}
    with tempfile.TemporaryDirectory() as folder:
        study = write_study(folder, image=image, views={"learned": {"random": 8}}, noise={"sd": SD})
        experiment = experiment_of(study)
    learned, rng = experiment.scene.learned, stream(0, "positions")
    truths = draw_truths(experiment, learned, FRAMES, rng=rng)
    frames = NoisyTrials.draw(experiment, experiment.study.conditions[0], truths, rng=rng).shown(
        CONTRAST
    )[:, 0]
    stimuli = Stimuli(frames, np.full(FRAMES, SD), np.full(FRAMES, CONTRAST))
    templates = Knowledge.of(learned, experiment.study.noise, SHIFT).images[
        ..., SHIFT:-SHIFT, SHIFT:-SHIFT
    ]

    ours_s, ours = best_time(
        lambda: experiment.model("snapshot", experiment.conditions[0]).likelihood.score(stimuli), 3
    )
    peer_s, peer = best_time(lambda: _by_fftconvolve(frames, templates), repeats=1)
    np.testing.assert_allclose(ours, peer, atol=1e-3)
    work = "scoring 1,000 stored frames of 128², 32 templates, 33 × 33 positions"
    return [{"work": work, "peer": "fftconvolve", "peer_s": peer_s, "ours_s": ours_s, "target": 5}]


def _by_fftconvolve(frames: Floats, templates: Floats) -> Floats:
    """In float32 and on every core, with templates (objects, views, height, width)."""
    flipped, energies = templates[None, ..., ::-1, ::-1], (templates**2).sum(axis=(2, 3))

    def score(part: slice) -> Floats:
        maps = fftconvolve(frames[part, None, None], flipped, mode="valid", axes=(3, 4))
        logs = (CONTRAST * maps - CONTRAST**2 * energies[..., None, None] / 2) / SD**2
        return log_mean_exp(logs.reshape(*logs.shape[:2], -1))

    return np.concatenate(thread_map(score, batches(len(frames), 8)))


if __name__ == "__main__":
    show(compare())
