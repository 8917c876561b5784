import runpy
from pathlib import Path

import numpy as np
import pytest

from idealview.analysis.psychometric.by_stimulus import refit_by_stimulus
from idealview.analysis.psychometric.fitting import fit_curve
from idealview.psychometric import accuracy_afc

measure = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "ceilings.py"))["measure"]


@pytest.mark.parametrize("kind", ["confuses two", "misnames one", "lacks some views", "lapses"])
@pytest.mark.parametrize("runs", [10, pytest.param(100, marks=pytest.mark.slow)])
def test_a_ceiling_at_the_criterion_is_seldom_ok(kind, runs):
    ok, *_ = measure(kind, 0.75, "quest", runs)
    assert ok <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / runs)


def many_trials(heights, count=20_000):
    rng = np.random.default_rng(0)
    levels, objects = rng.choice(np.geomspace(0.5, 8, 9), count), rng.integers(4, size=count)
    rates = 0.25 + np.take(heights, objects) * (accuracy_afc(levels, 4) - 0.25)
    correct = rng.random(count) < rates
    pooled = fit_curve(levels, correct, chance=0.25, rising=True)
    return pooled, refit_by_stimulus(pooled, levels, correct, objects, 0 * objects)


def test_the_threshold_under_a_plateau_is_recovered():
    """Two objects level off at 70%, so the mean passes 75% where the other two are at 87.5%."""
    _, fit = many_trials([0.6, 0.6, 1, 1])
    d_primes = np.linspace(0, 5, 501)
    truth = np.interp(0.875, accuracy_afc(d_primes, 4), d_primes)
    found = fit.threshold(0.75)
    assert found.low < truth < found.high
    assert found.value == pytest.approx(truth, rel=0.05)
    assert fit.predict([8])[0] == pytest.approx(0.85, abs=0.015)


def test_stimuli_that_are_alike_keep_the_plain_fit():
    pooled, fit = many_trials([1, 1, 1, 1], 400)
    assert fit is pooled
