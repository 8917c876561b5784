"""What becomes of a participant whose accuracy levels off near the criterion.

    python benchmarks/ceilings.py [RUNS]

Each run is one condition of a session, with four objects and 200 trials.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from idealview.analysis.findings import fit_trials
from idealview.analysis.psychometric.ceiling import checked_threshold
from idealview.config.settings import validated
from idealview.config.study import Study
from idealview.experiments.procedures import ConstantStimuli, Quest
from idealview.psychometric import accuracy_afc
from idealview.streams import stream
from idealview.threads import one_blas_thread

TRIALS, CRITERION, LAPSE = 200, 0.75, 0.01
STUDY = validated(Study, {"name": "ceilings", "objects": {}})
D_PRIMES = np.linspace(0, 10, 501)
ACCURACY = accuracy_afc(D_PRIMES, 4)


def accuracies(kind, ceiling, strength):
    """Of each object in each view, (objects, views), before lapses."""
    right, loss = np.interp(strength, D_PRIMES, ACCURACY), 1 - ceiling
    if kind == "confuses two":  # their names are swapped on some trials
        swapped = right + 2 * loss * ((1 - right) / 3 - right)
        return np.array([[swapped], [swapped], [right], [right]])
    if kind == "misnames one":
        return np.array(
            [[right + 4 * loss * (1 - right) / 3], [right * (1 - 4 * loss)], [right], [right]]
        )
    if kind == "lacks some views":
        known = np.arange(15) >= round(15 * loss / 0.75)
        return np.tile(np.where(known, right, 0.25), (4, 1))
    return np.full((4, 1), right + loss / 0.75 * (0.25 - right))  # on any stimulus alike


@one_blas_thread()
def measure(kind, ceiling, procedure, runs, seed=0):
    """The share of runs with the status ok, and of those, the share that hold the truth."""
    rng = stream(seed, "ceilings", kind, str(ceiling), procedure)

    def rates(strength):
        return (1 - LAPSE) * accuracies(kind, ceiling, strength) + LAPSE / 4

    has_threshold = rates(10).mean() > CRITERION
    truth = brentq(lambda x: rates(x).mean() - CRITERION, 0.1, 10) if has_threshold else np.nan
    held, errors = [], []
    for _ in range(runs):
        guess = 2 * 10 ** rng.uniform(-0.2, 0.2)
        chooser = ConstantStimuli(guess * np.geomspace(1 / 3, 3, 8), rng=rng)
        if procedure == "quest":
            chooser = Quest(guess * np.geomspace(1 / 10, 30, 81), 0.25, CRITERION)
        rows = []
        for _ in range(TRIALS):
            table = rates(strength := chooser.ask())
            object_, view = rng.integers(table.shape)
            chooser.tell(strength, correct := rng.random() < table[object_, view])
            rows.append((strength, object_, view, object_, object_ if correct else -1))
        trials = pd.DataFrame(rows, columns=["strength", "object", "view", "answer", "response"])
        if (found := checked_threshold(fit_trials(STUDY, trials), CRITERION)).status == "ok":
            held.append(found.low < truth < found.high)
            errors.append((truth / found.value) ** 2 - 1)
    is_measured = has_threshold and held
    return len(held) / runs, *((np.mean(held), np.median(errors)) if is_measured else [np.nan] * 2)


def main(runs=1000):
    kinds = ["confuses two", "misnames one", "lacks some views", "lapses"]
    cases = list(product(kinds, [0.75, 0.8, 0.85], ["quest", "constant"]))
    print("| the participant | ceiling | procedure | `ok` | of those, hold the truth | bias |")
    with ProcessPoolExecutor() as pool:
        results = pool.map(measure, *zip(*cases, strict=True), [runs] * len(cases))
        for (kind, ceiling, procedure), (ok, held, bias) in zip(cases, results, strict=True):
            cells = f"{ok:.1%} | {held:.1%} | {bias:+.0%}".replace("+nan%", "").replace("nan%", "")
            print(f"| {kind} | {ceiling:.0%} | {procedure} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
