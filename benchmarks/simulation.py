"""A `snapshot` threshold through `idealview.simulate`, beside the best plain simulation.

The baseline works in float32 on every core, draws each pixel's noise once with NumPy's fastest
generator, takes one matrix product for each batch, and reuses it for all contrasts. It is given
its templates and five contrasts around the answer; `simulate` starts from the study file.
"""

import math
import tempfile
from functools import partial

import numpy as np
from timing import best_time, show, write_study

import idealview
from idealview.arrays import Z95, Floats, batches, log_mean_exp
from idealview.threads import thread_map

SD, CRITERION = 0.1, 0.75


def compare() -> list[dict]:
    return [_compare(8, 256, 40_000, target=200), _compare(2048, 128, 10_000, target=5)]


def snapshot_study(views: int, pixels: int, trials: int) -> dict:
    return {
        "views": {"learned": {"random": views}},
        "image": {"pixels": pixels},
        "noise": {"sd": SD},
        "simulation": {"trials": trials},
        "observers": {"snapshot": {}},
    }


def _compare(views: int, pixels: int, trials: int, target: int) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        study = write_study(folder, **snapshot_study(views, pixels, trials))
        ours_s, table = best_time(partial(idealview.simulate, study), 10 if views < 100 else 3)
        templates = idealview.simulation.knowledge(study).images
    ours = table.iloc[0]
    contrasts = ours.threshold * np.geomspace(0.85, 1.15, 5)
    peer_s, accuracy = best_time(partial(_plain_accuracy, templates, contrasts, trials), repeats=1)

    error = Z95 * math.sqrt(CRITERION * (1 - CRITERION) / trials)
    low, peer, high = np.interp(CRITERION + error * np.array([-1, 0, 1]), accuracy, contrasts)
    assert ours.high - ours.low < 1.15 * (high - low)  # shared noise costs no precision
    assert abs(ours.threshold - peer) < math.hypot(high - low, ours.high - ours.low) * 0.75
    return {
        "work": f"snapshot threshold: 4 × {views:,} views of {pixels}², {trials:,} trials",
        "peer": "plain simulation",
        "peer_s": peer_s,
        "ours_s": ours_s,
        "target": target,
    }


def _plain_accuracy(templates: Floats, contrasts: Floats, trials: int) -> Floats:
    objects, views = templates.shape[:2]
    flat = templates.reshape(objects * views, -1)
    gram = flat @ flat.T
    half_energies = gram.diagonal() / 2

    def right_answers(part: slice) -> list[int]:
        rng, count = np.random.Generator(np.random.SFC64(part.start)), part.stop - part.start
        shown = rng.integers(len(flat), size=count)
        noise = rng.standard_normal((count, flat.shape[1]), dtype=np.float32) @ flat.T
        signal = gram[shown] - half_energies
        logs = (gain**2 * signal + gain * noise for gain in (contrasts / SD).tolist())
        scores = (log_mean_exp(each.reshape(count, objects, views)) for each in logs)
        return [np.count_nonzero(each.argmax(axis=1) == shown // views) for each in scores]

    size = 64 if len(flat) < 256 else 1000
    return np.sum(thread_map(right_answers, batches(trials, size)), axis=0) / trials


if __name__ == "__main__":
    show(compare())
