"""How often the test of 100% rejects a model that is true.

    python benchmarks/groups.py [RUNS]

In each run, every participant does 200 trials of QUEST+ among four objects, and is fitted as in
`analyze`. The participants are the model itself, with no lapses. In the second half of the table
their efficiencies scatter about 100% instead. The model's threshold has Monte Carlo error.
"""

import sys

import numpy as np
import pandas as pd

from idealview.analysis.group.means import Sample, group_means
from idealview.analysis.group.tests import ALPHA, p_over_100
from idealview.analysis.psychometric.fitting import fit_curve
from idealview.experiments.procedures import Quest
from idealview.psychometric import accuracy_afc
from idealview.streams import stream

CRITERION, CHOICES, TRIALS = 0.75, 4, 200
_D_PRIMES = np.linspace(0, 10, 2001)
_ACCURACY = accuracy_afc(_D_PRIMES, CHOICES)
_THRESHOLD = float(np.interp(CRITERION, _ACCURACY, _D_PRIMES))


def measured_log_efficiency(rng: np.random.Generator) -> tuple[float, float]:
    """Of a participant who is the model, against the model's exact threshold; and its error."""
    strengths = np.geomspace(0.2, 20, 41) * np.exp(rng.uniform(-0.5, 0.5))
    quest, trials = Quest(strengths, 1 / CHOICES, CRITERION), []
    for _ in range(TRIALS):
        strength = quest.ask()
        correct = bool(rng.random() < np.interp(strength, _D_PRIMES, _ACCURACY))
        quest.tell(strength, correct)
        trials.append((strength, correct))
    fit = fit_curve(*np.transpose(trials), chance=1 / CHOICES, log=True, rising=True)
    log_ratio = float(np.log(_THRESHOLD / fit.threshold(CRITERION).value))
    return 2 * log_ratio, 2 * fit.log_threshold_se(CRITERION)


def measured_groups(runs: int, participants: int) -> np.ndarray:
    """(runs, participants, 2), all independent."""
    return np.array(
        [
            [measured_log_efficiency(stream(0, "group", run, each)) for each in range(participants)]
            for run in range(runs)
        ]
    )


def rejected(logs: np.ndarray, scatter: float, model_se: float) -> float:
    """The share of runs that reject the model. Both SDs are of ln efficiency."""
    rng, count = stream(0, "scatter"), 0
    for run in logs:
        values = np.exp(run[:, 0] + rng.normal(0, scatter, len(run)) + rng.normal(0, model_se))
        samples = [
            Sample(0, str(each), "", value, run[each, 1], model_log_se=model_se)
            for each, value in enumerate(values)
        ]
        count += p_over_100(group_means(samples, 1).at(0)) <= ALPHA
    return count / len(logs)


if __name__ == "__main__":
    logs = measured_groups(int(sys.argv[1]) if sys.argv[1:] else 1000, 10)
    print(f"ln efficiency: mean {np.nanmean(logs[..., 0]):+.4f}, SD {np.nanstd(logs[..., 0]):.3f}")
    rows = (
        {"participant_sd": scatter, "model_se": model_se}
        | {f"n = {n}": rejected(logs[:, :n], scatter, model_se) for n in (2, 3, 5, 10)}
        for scatter in (0.0, 0.3)
        for model_se in (0.02, 0.1)
    )
    print(pd.DataFrame(rows).to_string(index=False))
