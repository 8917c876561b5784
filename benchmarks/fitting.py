"""A psychometric fit with intervals, beside psignifit, on simulated counts."""

import warnings
from functools import partial

import numpy as np
import psignifit
from scipy.special import ndtr
from timing import best_time

from idealview.analysis.estimates import Estimate
from idealview.analysis.psychometric.fitting import fit_curve
from idealview.streams import stream

LEVELS = np.linspace(1, 10, 13)
TRIALS = 90  # at each level


def compare() -> list[dict]:
    return [_compare("2AFC", 0.5, target=30), _compare("yes/no", None, target=100)]


def _compare(task: str, chance: float | None, target: int) -> dict:
    guess = chance or 0.03
    correct = stream(0, task).binomial(TRIALS, guess + (0.98 - guess) * ndtr((LEVELS - 5) / 1.3))
    data = np.column_stack([LEVELS, correct, np.full(len(LEVELS), TRIALS)])

    def ours() -> Estimate:
        return fit_curve(LEVELS, correct, TRIALS, chance=chance, curve="normal").midpoint()

    with warnings.catch_warnings(action="ignore"):
        peer_s, peer = best_time(
            partial(psignifit.psignifit, data, experiment_type=task), repeats=2
        )
    ours_s, midpoint = best_time(ours, repeats=10)

    # psignifit's threshold is the midpoint. Its prior expects more overdispersion than ours.
    low, high = peer.confidence_intervals["threshold"]["0.95"]
    assert abs(midpoint.value - peer.parameter_estimate["threshold"]) < 0.1 * (high - low)
    assert 0.7 < (midpoint.high - midpoint.low) / (high - low) < 1.1
    work = f"psychometric fit with intervals, {task}"
    return {"work": work, "peer": "psignifit", "peer_s": peer_s, "ours_s": ours_s, "target": target}


if __name__ == "__main__":
    for row in compare():
        print(row, f"{row['peer_s'] / row['ours_s']:.0f}×")
