"""Does pixel `affine` ever miss a criterion that a larger, better-placed sample reaches?

The rival sample is made another way. It has 16,384 maps from the prior, and as many again around
the least-squares maps between the wires' vertices, which no pixel observer is given.
"""

import sys
from collections import Counter
from itertools import product

import numpy as np
from scipy.special import logsumexp

from idealview.config.settings import validated
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.engines.warping import Warps, bank_of_warps
from idealview.simulation.model_thresholds import ModelSimulator
from idealview.simulation.monte_carlo import Simulation
from idealview.simulation.threshold_search import find_threshold
from idealview.tasks.model import Model

STUDIES, WARPS, TRIALS = 20, 16_384, 4000
SCALES = (0.3, 0.1, 0.03, 0.005)  # of the sample about a least-squares map, in usual widths


def random_study(seed):
    rng = np.random.default_rng(seed)
    azimuth, elevation = rng.uniform(20, 60), rng.uniform(-30, 30)

    def pose():
        turn, roll = rng.choice([0, 10, 25, 50, 90]), rng.choice([0, 0, 45, 90, 180])
        return [float(rng.choice([-1, 1]) * azimuth + turn), elevation, float(roll)]

    widths = {"matrix_sd": float(rng.choice([0.1, 0.25, 0.5])), "shift_sd_deg": 0.1}
    tables = {
        "name": str(seed),
        "seed": seed,
        "objects": {"kind": str(rng.choice(["paperclip", "symmetric", "flat"]))},
        "views": {
            "learned": [[azimuth, elevation]],
            "test": {"set": [pose() for _ in range(rng.integers(1, 4))]},
        },
        "image": {"pixels": int(rng.choice([32, 48, 64]))},
        "simulation": {"trials": TRIALS},
        "observers": {"affine": widths if seed % 2 else {}},
    }
    return Experiment.of(validated(Study, tables))


def rival(experiment, matrix_sd, shift_sd_deg):
    scene, rng = experiment.scene, np.random.default_rng(0)
    pixel_deg, identity = scene.camera.deg_per_pixel, np.eye(2, 3).ravel()
    prior = np.maximum([matrix_sd, matrix_sd, shift_sd_deg / pixel_deg] * 2, 1e-4)
    usual = np.minimum(10 * prior, [0.25, 0.25, 0.1 / pixel_deg] * 2)
    targets = np.concatenate(scene.tests["set"].vertices) / pixel_deg

    def warps_of(view):
        design = np.column_stack([view / pixel_deg, np.ones(len(view))])
        fits = [np.linalg.lstsq(design, each)[0].T for each in (*targets, *targets[:, ::-1])]
        peaks = [(fit.ravel(), scale * usual) for fit, scale in product(fits, SCALES)]
        parts = [(identity, prior, WARPS), *((*each, WARPS // len(peaks)) for each in peaks)]
        maps = np.vstack([rng.normal(mean, sd, (count, 6)) for mean, sd, count in parts])
        logs = np.array([-(((maps - m) / sd) ** 2 / 2 + np.log(sd)).sum(1) for m, sd, _ in parts])
        shares = np.array([count for *_, count in parts])[:, None] / len(maps)
        log_weights = logs[0] - logsumexp(logs, axis=0, b=shares)
        return Warps(np.zeros(len(maps), int), maps.reshape(-1, 2, 3), log_weights)

    warps = [warps_of(views[0]) for views in scene.learned.vertices]
    bank = bank_of_warps(
        experiment.knowledge(experiment.study.noise), len(warps[0].view), warps.__getitem__
    )
    return Model(
        "rival", experiment.study.task, [TemplateLikelihood(bank)], scene.learned.objects, False
    )


def main(first_seed):
    misses, statuses = 0, Counter()
    print("| study | status | best accuracy | the rival's | threshold ÷ the rival's |")
    for seed in range(first_seed, first_seed + STUDIES):
        experiment = random_study(seed)
        (condition,) = experiment.study.conditions
        found = ModelSimulator(experiment, "affine").threshold(condition)
        options, ours = experiment.study.observer("affine").values | found.chosen, found
        widths = [(options["matrix_sd"], options["shift_sd_deg"])]
        if (
            found.chosen.get("matrix_sd") is not None
            and ours.strength.status == "criterion_not_reached"
        ):
            widths = [(0.25, 0.1), (1, 0.1)]  # a tuned model must miss it at any width
        tested = experiment.scene.tests["set"]
        rivals = (
            find_threshold(
                Simulation(experiment, condition, rival(experiment, *each), tested, TRIALS)
            )
            for each in widths
        )
        best = max(rivals, key=lambda each: each.best_accuracy)
        statuses[ours.strength.status] += 1
        misses += ours.strength.status == "criterion_not_reached" and best.strength.status == "ok"
        ratio = ours.strength.value / best.strength.value
        cells = f"{ours.best_accuracy:.2f} | {best.best_accuracy:.2f} | {ratio:.3f}"
        print(f"| {seed} | {ours.strength.status} | {cells} |", flush=True)
    print(f"{dict(statuses)}. Criteria that were missed wrongly: {misses}")
    return misses


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
