import numpy as np
import pytest
from scipy.optimize import least_squares

from idealview.analysis.equivalent_noise.fitting import fit_equivalent_noise
from idealview.errors import InputError

NOISE = np.array([4.0, 0, 1, 16, 64])
ENERGY = 30 * (NOISE + 2) * np.exp([0.1, -0.15, 0.2, -0.1, 0.05])


@pytest.mark.parametrize("unit", [1, 1e-9, 1e6])
def test_the_fit_is_least_squares_on_log_energy_in_any_units(unit):
    plain = least_squares(lambda p: np.log(p[1] * (NOISE + p[0]) / ENERGY), [1, 1], xtol=1e-14)
    fit = fit_equivalent_noise(NOISE * unit, ENERGY * unit)
    assert (fit.equivalent_noise.value / unit, fit.slope.value) == pytest.approx(plain.x, rel=1e-4)
    low, high = fit.band(NOISE * unit)
    assert (low < fit.predict(NOISE * unit)).all()
    assert (fit.predict(NOISE * unit) < high).all()


@pytest.mark.parametrize("known", [True, False])
def test_intervals_hold_the_truth_95_times_in_100(known):
    rng = np.random.default_rng(0)
    held = []
    for _ in range(600):
        energy = 30 * (NOISE + 2) * np.exp(rng.normal(0, 0.2, 5))
        fit = fit_equivalent_noise(NOISE, energy, 0.2 if known else None)
        neq, slope = fit.equivalent_noise, fit.slope
        held.append([not (neq.low > 2 or neq.high < 2), slope.low < 30 < slope.high])
    assert np.mean(held, axis=0) == pytest.approx(0.95, abs=0.027)  # three standard errors


def test_scatter_far_beyond_the_known_errors_sets_the_interval():
    assert fit_equivalent_noise(NOISE, ENERGY, 0.01).slope.low == pytest.approx(
        fit_equivalent_noise(NOISE, ENERGY).slope.low
    )


def test_noise_too_weak_to_matter_gives_a_lower_bound_only():
    fit = fit_equivalent_noise([0, 1, 2, 4], [10.2, 9.9, 10.1, 9.8])
    assert fit.status == fit.slope.status == "unbounded"
    assert np.isnan([fit.equivalent_noise.value, fit.equivalent_noise.high]).all()
    assert fit.equivalent_noise.low > 4


def test_strong_noise_alone_gives_the_slope_and_an_upper_bound():
    fit = fit_equivalent_noise([10, 20, 40, 80], [98, 201, 399, 810])
    neq = fit.equivalent_noise
    assert (neq.value, neq.low, neq.status, fit.slope.status) == (0, 0, "unbounded", "ok")
    assert neq.high < 1
    assert fit.slope.value == pytest.approx(10, rel=0.01)


def test_two_points_have_an_interval_only_with_known_errors():
    bare, known = (fit_equivalent_noise([0, 8], [6, 30], se) for se in (None, 0.1))
    assert (bare.status, known.status) == ("no_interval", "ok")
    assert bare.best == pytest.approx((2, 3))
    ratio = 5 * np.exp(1.96 * 0.1 * np.sqrt(2) * np.array([1, -1]))
    ends = known.equivalent_noise.low, known.equivalent_noise.high
    assert ends == pytest.approx(8 / (ratio - 1), rel=1e-4)


def test_one_noise_level_gives_nothing():
    assert fit_equivalent_noise([1, 1, 1], [2, 3, 4]).status == "too_few_levels"


def test_logs_are_refused():
    with pytest.raises(InputError, match="above 0"):
        fit_equivalent_noise([0, 1, 2], [-3, -2, -1])
