import numpy as np
import pytest
from scipy import stats

from idealview.analysis.psychometric.posterior import Hint, sample


@pytest.mark.parametrize("sd", [3.0, 0.3, 0.001])
def test_normal_likelihood_gives_the_conjugate_posterior_and_evidence(sd):
    seen = np.array([2.5, -1.0, 0.3, 0.0])
    posterior = sample(lambda z: stats.norm.logpdf(seen, z.T, sd).sum(axis=1), 4)
    mean, spread = seen / (1 + sd**2), sd / np.hypot(1, sd)
    found = posterior.quantiles(posterior.points, [0.025, 0.5, 0.975])
    expected = np.array([[-1.96], [0], [1.96]]) * np.ones(4)
    assert (found - mean) / spread == pytest.approx(expected, abs=0.1)
    evidence = stats.norm.logpdf(seen, 0, np.hypot(1, sd)).sum()
    assert posterior.log_evidence == pytest.approx(evidence, abs=0.03)


def test_a_curved_ridge_agrees_with_a_grid():
    def ridge(z):
        return -(((z[1] - z[0] ** 2 + 1) / 0.2) ** 2) / 2

    grid = np.stack(np.meshgrid(*[np.linspace(-5, 5, 601)] * 2)).reshape(2, -1)
    weights = np.exp(ridge(grid) - (grid**2).sum(axis=0) / 2)
    posterior = sample(ridge, 2)
    for share in (0.025, 0.25, 0.975):
        below = grid[0] < posterior.quantiles(posterior.points[0], share)
        standard_error = np.sqrt(share * (1 - share) / posterior.effective_size)
        assert np.average(below, weights=weights) == pytest.approx(share, abs=3 * standard_error)


def test_two_narrow_peaks_each_get_their_share():
    def peaks(z):
        first, second = (-((z.T - [x, 0]) ** 2).sum(axis=1) / (2 * 0.05**2) for x in (0, 4))
        return np.logaddexp(first, second + 7)

    posterior = sample(peaks, 2, [Hint(peaks, np.array([3.7, 0.2]), 0.5)])
    odds = np.exp(7 - 4**2 / (2 * (1 + 0.05**2)))
    assert posterior.weights @ (posterior.points[0] > 2) == pytest.approx(
        odds / (1 + odds), abs=0.01
    )
