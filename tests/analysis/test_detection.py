import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from idealview.analysis.sdt import d_prime_afc, d_prime_yes_no, fit_yes_no


def test_the_log_linear_rule_keeps_perfect_scores_finite():
    found = d_prime_yes_no(10, 0, 0, 10)
    assert (found.d_prime, found.bias) == pytest.approx((3.381, 0), abs=5e-4)


def test_yes_no_recovers_sensitivity_and_a_lean_to_no():
    hits, false_alarms = round(1e6 * ndtr(0.25)), round(1e6 * ndtr(-1.25))
    found = d_prime_yes_no(hits, 10**6 - hits, false_alarms, 10**6 - false_alarms)
    assert (found.d_prime, found.bias) == pytest.approx((1.5, 0.5), abs=1e-4)


def test_yes_no_needs_both_kinds_of_trial():
    assert np.isnan(d_prime_yes_no(5, 5, 0, 0).d_prime)


def test_two_alternatives_have_a_closed_form():
    assert d_prime_afc(76 / 100, 2) == pytest.approx(0.999, abs=5e-4)
    shares = np.array([0, 0.01, 0.3, 0.5, 0.9999, 1])
    assert d_prime_afc(shares, 2) == pytest.approx(np.sqrt(2) * ndtri(shares), abs=1e-6)
    assert d_prime_afc(1, 2, trials=50) == pytest.approx(np.sqrt(2) * ndtri(0.99))


@pytest.mark.parametrize("alternatives", [3, 16])
def test_many_alternatives_agree_with_picking_the_largest(alternatives):
    samples = np.random.default_rng(0).standard_normal((alternatives, 200_000))
    accuracy = np.mean(samples[0] + 1.5 > samples[1:].max(axis=0))
    assert d_prime_afc(accuracy, alternatives) == pytest.approx(1.5, abs=0.015)
    assert d_prime_afc(1 / alternatives, alternatives) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("offset", "follow"), [(0, 1), (1.5, 0), (-0.7, 1), (0.8, 0.5)])
def test_response_bias_does_not_move_the_threshold(offset, follow):
    rng = np.random.default_rng(0)
    levels, signal = rng.choice(np.geomspace(0.05, 0.6, 9), 60_000), rng.random(60_000) < 0.5
    d_prime = 2 * ndtri(0.75) * (levels / 0.2) ** 1.4
    said_yes = rng.standard_normal(60_000) + signal * d_prime > offset + follow * d_prime / 2
    fit = fit_yes_no(levels, signal, said_yes)
    assert fit.threshold(0.75).value == pytest.approx(0.2, rel=0.025)
    assert fit.predict(levels[:20]) == pytest.approx(ndtr(d_prime[:20] / 2), abs=0.01)


def test_an_observer_who_always_says_yes_has_no_threshold():
    levels, signal = np.repeat([1, 2, 4, 8], 50), np.arange(200) % 2 == 0
    assert np.isnan(fit_yes_no(levels, signal, np.ones(200)).threshold(0.75).value)
