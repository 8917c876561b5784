"""`ideal` on vertices with uniform poses, beside a sum over sampled rotations, to 0.01 nat.

The peer is at its best: evenly spread rotations, no more of them than the error needs, float32
matrix products in blocks that fit the cache, and every core. The error is the largest over the
trials, against a fine Gauss-Legendre grid with the turn in the image plane integrated exactly.
"""

import tempfile
from functools import partial

import numpy as np
from scipy.special import i0e, logsumexp
from timing import best_time, experiment_of, show, write_study

from idealview.arrays import Floats, batches
from idealview.observers.interface import Stimuli
from idealview.stimuli import poses
from idealview.streams import stream
from idealview.threads import thread_map

TOLERANCE_NATS = 0.01
CHECKED_TRIALS = 24
TRIALS = 8192
PEER_TERMS = 3e7  # rotations × trials that the peer is timed on, where all would take long


def compare() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        study = write_study(folder, noise={"kind": "vertex"}, views={"test": {"any": "uniform"}})
        experiment = experiment_of(study)
    wires = np.stack([wire.vertices for wire in experiment.scene.shapes])
    observer, rows = experiment.model("ideal", experiment.conditions[0]).likelihood, []
    for sd in (0.05, 0.2, 0.5):
        rng = stream(0, "all poses")
        shown = poses.turned(wires[np.arange(TRIALS) % 4], poses.uniform(TRIALS, rng=rng))[..., :2]
        shown = shown + rng.normal(0, sd, shown.shape)
        truth = np.array([_on_a_fine_grid(x, wires, sd) for x in shown[:CHECKED_TRIALS]])

        stimuli = Stimuli(shown, np.full(TRIALS, sd), np.ones(TRIALS))
        ours_s, scores = best_time(partial(observer.score, stimuli), repeats=5)
        assert np.abs(scores[:CHECKED_TRIALS] - truth).max() < TOLERANCE_NATS

        rotations = _enough_rotations(shown[:CHECKED_TRIALS], wires, sd, truth)
        some = shown[: max(int(PEER_TERMS / len(rotations)), 64)]
        peer_s, _ = best_time(partial(_sampled, some, _views(wires, rotations, sd), sd), repeats=2)
        rows.append(
            {
                "work": f"ideal on vertices, uniform poses, jitter {sd} deg, {TRIALS:,} trials",
                "peer": f"a sum over {len(rotations):,} rotations",
                "peer_s": peer_s * TRIALS / len(some),
                "ours_s": ours_s,
                "target": 50,
            }
        )
    return rows


def _enough_rotations(shown: Floats, wires: Floats, sd: float, truth: Floats) -> Floats:
    for count in np.geomspace(2**8, 2**22, 29).astype(int):
        rotations = poses.evenly_spread(count)
        scores = _sampled(shown, _views(wires, rotations, sd), sd)
        if np.abs(scores - truth).max() < TOLERANCE_NATS:
            return rotations
    raise AssertionError("the sum over rotations did not converge")


def _views(wires: Floats, rotations: Floats, sd: float) -> list[Floats]:
    """For each wire, (2n + 1, rotations): its product with (x, 1) is an exponent."""
    flat = ((wire @ rotations[:, :2].mT).reshape(len(rotations), -1) for wire in wires)
    return [(np.vstack([v.T, -np.vecdot(v, v) / 2]) / sd**2).astype(np.float32) for v in flat]


def _sampled(shown: Floats, views: list[Floats], sd: float) -> Floats:
    def score(trials: slice) -> Floats:
        x = shown[trials]
        both = np.concatenate([x, x[:, ::-1]]).reshape(2 * len(x), -1)
        both = np.column_stack([both, np.ones(len(both))]).astype(np.float32)
        logs = np.array([_log_mean_exp_of_products(both, each) for each in views]).T
        constant = (x**2).sum(axis=(1, 2)) / (2 * sd**2) + 2 * x.shape[1] * np.log(sd) + np.log(2)
        return np.logaddexp(*np.split(logs, 2)) - constant[:, None]

    return np.concatenate(thread_map(score, batches(len(shown), 32)))


def _log_mean_exp_of_products(rows: Floats, views: Floats) -> Floats:
    logs = []
    for block in batches(views.shape[1], 2048):
        exponents = rows @ views[:, block]
        peak = exponents.max(axis=1, keepdims=True)
        exponents -= peak
        np.maximum(exponents, -60, out=exponents)  # denormal numbers are slow
        logs.append(peak[:, 0] + np.log(np.exp(exponents, out=exponents).sum(axis=1), dtype=float))
    return np.logaddexp.reduce(logs) - np.log(views.shape[1])


def _on_a_fine_grid(x: Floats, wires: Floats, sd: float) -> list[float]:
    rings = int(20 + 8 / sd)
    z, weights = np.polynomial.legendre.leggauss(rings)
    around = np.sqrt(1 - z**2)[:, None] * np.exp(1j * np.pi * np.arange(2 * rings) / rings)
    v = np.stack([around.real.ravel(), around.imag.ravel(), z.repeat(2 * rings)])

    def integral(wire: Floats) -> float:
        m = x.T @ wire
        kappa = np.sqrt(np.abs((m**2).sum() - ((m @ v) ** 2).sum(axis=0) + 2 * np.cross(*m) @ v))
        misfit = (x**2).sum() + (wire**2).sum() - ((wire @ v) ** 2).sum(axis=0)
        logs = (kappa - misfit / 2) / sd**2 + np.log(i0e(kappa / sd**2))
        return logsumexp(logs, b=weights.repeat(2 * rings) / (8 * rings)) - x.size * np.log(sd)

    return [np.logaddexp(integral(wire), integral(wire[::-1])) for wire in wires]


if __name__ == "__main__":
    show(compare())
