from dataclasses import astuple

import numpy as np
import pytest
from scipy import optimize, stats

from idealview.analysis.psychometric import priors
from idealview.analysis.psychometric.candidates import MixedRises
from idealview.analysis.psychometric.counts import Counts
from idealview.analysis.psychometric.fitting import fit_curve
from idealview.errors import InputError
from idealview.psychometric import accuracy_afc, power_d_prime, weibull

LEVELS, CORRECT = np.arange(1.0, 6), np.array([21, 24, 30, 36, 39])  # of 40, in 2AFC


def two_afc(levels=LEVELS, correct=CORRECT, total=40, curve="normal", **options):
    return fit_curve(levels, correct, total, chance=0.5, curve=curve, **options)


def numbers(estimate):
    return np.array(astuple(estimate)[:3])


def test_the_posterior_agrees_with_plain_sampling_from_the_prior():
    z = np.random.default_rng(0).standard_normal((4, 200_000))
    fit = two_afc()
    midpoint, sd = 3 + 4 * z[0], 4 * 0.7 * np.exp(z[1]) / (2 * stats.norm.ppf(0.95))
    rise = 0.5 - priors.lapse(z[2], 0.5)
    rates = 0.5 + rise * stats.norm.cdf(LEVELS[:, None], midpoint, sd)
    size = 1 / np.maximum(priors.overdispersion(z[3]), 1e-7) - 1
    weights = stats.betabinom.pmf(CORRECT[:, None], 40, rates * size, (1 - rates) * size).prod(0)
    thresholds = stats.norm.ppf(np.minimum(0.25 / rise, 1), midpoint, sd)
    expected = np.quantile(thresholds, [0.5, 0.025, 0.975], weights=weights, method="inverted_cdf")
    assert numbers(fit.threshold(0.75)) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize(
    ("curve", "log", "rise"),
    [
        ("normal", False, lambda x: stats.norm.cdf(x, 3, 0.8)),
        ("normal", True, lambda x: stats.norm.cdf(np.log(x), 1, 0.3)),
        ("logistic", False, lambda x: stats.logistic.cdf(x, 3, 0.5)),
        ("weibull", True, lambda x: 1 - np.exp(-((x / 3) ** 3.5))),
        ("d_prime", True, lambda x: (accuracy_afc((x / 2) ** 1.5, 4) - 0.25) / 0.75),
    ],
)
@pytest.mark.parametrize("chance", [0.25, None])
def test_a_million_trials_recover_the_curve(curve, log, rise, chance):
    levels = np.geomspace(0.5, 9, 12)
    rates = 0.25 + 0.71 * rise(levels)
    if curve == "d_prime":
        chance = 0.25
    fit = fit_curve(levels, np.round(rates * 1e5), 1e5, chance=chance, curve=curve, log=log)
    assert fit.threshold(0.8).status == "ok"
    assert (fit.guess, fit.lapse) == pytest.approx((0.25, 0.04), abs=0.001)
    assert fit.predict(levels) == pytest.approx(rates, abs=0.001)
    assert 0.25 + 0.71 * rise(fit.threshold(0.8).value) == pytest.approx(0.8, abs=0.001)
    assert rise(fit.midpoint().value) == pytest.approx(0.5, abs=0.002)


@pytest.mark.parametrize("hard_share", [0.1, 0.3, 0.5])
def test_a_share_of_hard_views_leaves_the_threshold_right(hard_share):
    def rise(x):
        easy, hard = ((accuracy_afc(x / each, 4) - 0.25) / 0.75 for each in (1, 10))
        return (1 - hard_share) * easy + hard_share * hard

    levels = np.geomspace(0.2, 60, 12)
    fit = fit_curve(levels, np.round((0.25 + 0.74 * rise(levels)) * 1e4), 1e4, chance=0.25)
    assert 0.25 + 0.74 * rise(fit.threshold(0.75).value) == pytest.approx(0.75, abs=0.002)
    assert rise(fit.midpoint().value) == pytest.approx(0.5, abs=0.002)
    ends = [optimize.brentq(lambda x, p=p: rise(x) - p, 0.01, 100) for p in (0.05, 0.95)]
    assert fit.width == pytest.approx(np.log10(ends[1] / ends[0]), rel=0.02)


def test_a_mixed_rise_reaches_each_share_where_it_says():
    rng = np.random.default_rng(0)
    midpoint, width, hard_share, share = rng.uniform([[-2], [0.05], [0], [0]], 0.99, (4, 1000))
    rises = MixedRises(power_d_prime(0.25), midpoint, width, hard_share, gap=0.7)
    assert rises.risen(rises.solve(share)) == pytest.approx(share, abs=2e-4)
    assert np.isposinf(rises.solve(1.2)).all()
    assert np.isneginf(rises.solve(-0.2)).all()


@pytest.mark.parametrize("criterion", [0.55, 0.75, 0.9])
@pytest.mark.parametrize("levels", [LEVELS, 6 - LEVELS])
@pytest.mark.parametrize("curve", ["normal", "logistic", "weibull", "d_prime"])
def test_interval_curve_band_and_draws_agree_at_any_criterion(criterion, levels, curve):
    fit = two_afc(levels, curve=curve)
    found = fit.threshold(criterion)
    assert found.low < found.value < found.high
    assert fit.predict(found.value) == pytest.approx(criterion, abs=0.002)
    lower, upper = fit.band([found.low, found.high] if fit.rising else [found.high, found.low])
    assert (upper[0], lower[1]) == pytest.approx((criterion, criterion), abs=0.002)
    draws = fit.threshold_draws(criterion)
    below = [(draws < level).mean() for level in numbers(found)]
    assert below == pytest.approx([0.5, 0.025, 0.975], abs=0.02)


def test_a_falling_curve_mirrors_the_rising_one():
    falling = two_afc(6 - LEVELS)
    assert not falling.rising
    assert falling.threshold(0.75).value == pytest.approx(3.0, abs=0.05)
    mirrored = 6 - numbers(two_afc().threshold(0.75))[[0, 2, 1]]
    assert numbers(falling.threshold(0.75)) == pytest.approx(mirrored)


@pytest.mark.parametrize(
    ("curve", "gain", "shift"), [("normal", 1e-9, 0), ("logistic", 50, -4000), ("weibull", 1e7, 0)]
)
def test_units_order_and_pooling_change_nothing(curve, gain, shift):
    trials = np.column_stack([LEVELS.repeat(40), (np.arange(40) < CORRECT[:, None]).ravel()])
    levels, correct = np.random.default_rng(0).permutation(trials).T
    found = two_afc(levels * gain + shift, correct, None, curve).threshold(0.75)
    expected = numbers(two_afc(curve=curve).threshold(0.75))
    assert (numbers(found) - shift) / gain == pytest.approx(expected, rel=1e-6)


def test_the_standard_error_of_log_threshold_is_that_of_the_draws():
    fit = two_afc(correct=CORRECT * 10, total=400, curve="d_prime")
    spread = np.log(fit.threshold_draws(0.75)).std()
    assert fit.log_threshold_se(0.75) == pytest.approx(spread, rel=0.15)
    assert np.isnan(two_afc(correct=[20] * 5).log_threshold_se(0.99999))


def test_draws_of_two_fits_are_independent():
    first, second = (two_afc(correct=k).threshold_draws(0.75) for k in (CORRECT, CORRECT - 1))
    assert abs(stats.spearmanr(first, second).statistic) < 0.07


@pytest.mark.parametrize("curve", ["weibull", "normal"])
def test_level_zero_on_a_log_axis_counts_as_guessing(curve):
    levels, correct = [0, 0.01, 0.0316, 0.1], [10, 12, 16, 20]
    fit = two_afc(levels, correct, 20, curve, log=True)
    without = two_afc(levels[1:], correct[1:], 20, curve, log=True)
    assert fit.predict(0) == 0.5
    assert fit.threshold(0.75).status == "ok"
    assert fit.threshold(0.75).value == pytest.approx(without.threshold(0.75).value, rel=0.03)


def test_one_trial_a_level_gives_a_wide_interval():
    found = fit_curve(range(-3, 4), [0, 0, 1, 0, 1, 1, 1], chance=0, curve="normal").threshold(0.5)
    assert found.low < -2 < found.value < 1 < found.high


def test_perfectly_separated_trials_do_not_collapse_to_a_step():
    fit = fit_curve(np.arange(1, 13), np.arange(1, 13) > 6, chance=0, curve="logistic")
    assert fit.width > 1
    assert fit.threshold(0.5).low < 6 < 7 < fit.threshold(0.5).high


def test_a_stray_yes_does_not_flatten_a_yes_no_curve():
    levels = np.append(-40, np.linspace(-2, 2, 7))
    yes = np.append(1, np.round(50 * stats.norm.cdf(levels[1:])))
    assert fit_curve(levels, yes, 50, chance=0, curve="normal").width == pytest.approx(3.3, abs=0.3)


@pytest.mark.parametrize("curve", ["normal", "weibull"])
@pytest.mark.parametrize(
    ("levels", "correct", "total", "status"),
    [
        ([1, 2, 3], [10, 10, 10], 10, "above_criterion"),
        ([1, 2, 3], [5000, 5000, 5000], 5000, "above_criterion"),
        ([1, 2, 3], [20, 19, 21], 40, "below_criterion"),
        ([1, 2, 3], [0, 0, 0], 40, "below_criterion"),
        ([1, 2, 4, 8, 16, 32], [500, 540, 640, 655, 645, 650], 1000, "below_criterion"),
        ([1, 2, 4, 8], [30, 30, 30, 30], 40, "no_trend"),
        ([2, 2], [30, 31], 40, "too_few_levels"),
    ],
)
def test_data_without_a_threshold_say_why(levels, correct, total, status, curve):
    found = two_afc(levels, correct, total, curve).threshold(0.75)
    assert found.status == status
    assert np.isnan(numbers(found)).all()


def test_a_threshold_past_the_levels_tested_is_marked():
    found = two_afc([1, 2, 3, 4], [204, 216, 240, 276], 400).threshold(0.75)
    assert found.status == "extrapolated"
    assert found.value > 4


def test_scatter_beyond_the_binomial_widens_the_interval_and_fails_the_fit():
    levels = np.linspace(1, 5, 12)
    rates = stats.norm.cdf(levels, 3, 1.5)
    calm, rough = (
        fit_curve(levels, np.round(200 * (rates + swing)), 200, chance=0, curve="normal")
        for swing in (0, np.tile([0.8, -0.8], 6) * rates * (1 - rates))
    )
    assert (calm.overdispersion, calm.threshold(0.5).status) == (0, "ok")
    assert calm.p_value > 0.5 > 1e-6 > rough.p_value
    assert rough.threshold(0.5).status == "poor_fit"
    assert np.ptp(numbers(rough.threshold(0.5))) > 3 * np.ptp(numbers(calm.threshold(0.5)))


def test_the_likelihood_is_beta_binomial():
    counts = Counts(LEVELS, CORRECT * 1.0, np.full(5, 40.0))
    rates = np.linspace(0.5, 0.95, 5)
    binomial, spread = counts.log_likelihood(np.column_stack([rates, rates]), np.array([0, 0.1]))
    expected = stats.betabinom.logpmf(CORRECT, 40, 9 * rates, 9 * (1 - rates))
    assert spread - binomial == pytest.approx(
        sum(expected - stats.binom.logpmf(CORRECT, 40, rates))
    )


def test_thousands_of_distinct_levels_are_pooled_without_bias():
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 0.3, 100_000)
    fit = two_afc(10**logs, rng.random(len(logs)) < weibull(logs, 0, 3, 0.5, 0.02), None, "weibull")
    assert len(fit.counts.levels) <= 201
    assert fit.threshold(weibull(0, 0, 3, 0.5, 0.02)).value == pytest.approx(1, abs=0.01)
    assert fit.width == pytest.approx(1.766 / 3, rel=0.04)


def test_any_small_data_set_gives_an_ordered_estimate_or_a_status():
    rng = np.random.default_rng(0)
    for _ in range(60):
        total = rng.choice([1, 3, 50, 10_000], rng.integers(1, 7))
        levels = rng.choice([0, 1e-6, 0.5, 1, 2, 3, 1e6], len(total))
        correct = rng.binomial(total, rng.choice([0, 0.5, 0.8, 1], len(total)))
        chance, curve = rng.choice([None, 0, 0.5]), rng.choice(["normal", "logistic", "weibull"])
        found = fit_curve(levels, correct, total, chance=chance, curve=curve).threshold(0.75)
        assert found.status != "ok" or found.low <= found.value <= found.high


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": LEVELS - 3, "curve": "weibull"}, "normal or the logistic"),
        ({"levels": LEVELS - 3, "log": True}, "normal or the logistic"),
        ({"curve": "wiebull"}, "Did you mean 'weibull'"),
        ({"total": 30}, "from 0 to its total"),
        ({"correct": CORRECT / 40}, "whole number"),
        ({"levels": [1, 2]}, "for each row"),
        ({"levels": LEVELS * np.nan}, "finite"),
        ({"levels": [], "correct": []}, "no trials"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        two_afc(**options)


@pytest.mark.parametrize("criterion", [0.5, 1, 75, np.nan])
def test_a_criterion_that_no_curve_crosses_is_refused(criterion):
    with pytest.raises(InputError, match="above chance"):
        two_afc().threshold(criterion)
