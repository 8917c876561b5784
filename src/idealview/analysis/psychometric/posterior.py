"""Posteriors of a few parameters, by adaptive importance sampling on a fixed set of points.

A model writes each parameter as a function of one standard normal variable, so the prior here is
always the standard normal. Nothing is random: the same likelihood gives the same posterior.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from idealview.arrays import Floats, Ints

LogLikelihood = Callable[[Floats], Floats]  # (parameters, points) -> (points,)

_SEARCH_POINTS = 512
_SEARCH_ROUNDS = 40
_POINTS = 2048  # in each round that counts
_ROUNDS = (2, 12)  # at least, at most
_ENOUGH = 2000  # effective points
_WIDE = 2.5  # every fourth point of a proposal is drawn this much wider, to reach into the tails


@dataclass(frozen=True)
class Posterior:
    """Weighted points: `points` is (parameters, n), and the n `weights` sum to 1."""

    points: Floats
    weights: Floats
    log_evidence: float  # the log of the likelihood's mean under the prior

    @property
    def effective_size(self) -> float:
        return _effective_size(self.weights)

    def quantiles(self, values: Floats, probabilities: ArrayLike) -> Floats:
        """Quantiles of a quantity (..., n) that is known at each point. It may be infinite."""
        return np.quantile(
            values, np.asarray(probabilities), axis=-1, weights=self.weights, method="inverted_cdf"
        )

    def resample(self, count: int, *, rng: np.random.Generator) -> Ints:
        """Indices of equally weighted draws, in random order."""
        marks = (np.arange(count) + 0.5) / count
        return rng.permutation(np.searchsorted(np.cumsum(self.weights), marks))


@dataclass(frozen=True)
class Hint:
    """Where to look for a peak that one search may miss: under a normal prior about `start`."""

    log_likelihood: LogLikelihood
    start: Floats
    sd: float


@dataclass(frozen=True)
class _Proposal:
    """A normal distribution, mixed three to one with a wider copy of itself."""

    mean: Floats
    root: Floats  # of the covariance

    @classmethod
    def around(cls, points: Floats, weights: Floats) -> "_Proposal":
        mean = points @ weights
        offsets = points - mean[:, None]
        covariance = (offsets * weights) @ offsets.T + 1e-14 * np.eye(len(mean))
        return cls(mean[:, None], np.linalg.cholesky(covariance))

    def draw(self, count: int, turn: int) -> Floats:
        spread = np.where(np.arange(count) % 4 == 3, _WIDE, 1.0)
        return self.mean + self.root @ (_even_normals(len(self.mean), count, turn) * spread)

    def log_density(self, points: Floats) -> Floats:
        squares = ((np.linalg.inv(self.root) @ (points - self.mean)) ** 2).sum(axis=0)
        narrow = np.log(3 / 4) - squares / 2
        wide = np.log(1 / 4) - squares / (2 * _WIDE**2) - len(self.mean) * np.log(_WIDE)
        return np.logaddexp(narrow, wide) - np.log(np.diag(self.root)).sum()


def sample(log_likelihood: LogLikelihood, parameters: int, hints: Sequence[Hint] = ()) -> Posterior:
    """The posterior under a standard normal prior.

    A search from the prior and one from each hint each keep a proposal of their own. Every point
    is weighed against the mixture of all the proposals so far, so that a poor one cannot leave a
    huge weight (adaptive multiple importance sampling).
    """
    proposals = [_search(hint) for hint in (Hint(log_likelihood, np.zeros(parameters), 1), *hints)]
    count = _POINTS // len(proposals)
    used: list[_Proposal] = []
    points, heights, mixture = np.empty((parameters, 0)), np.empty(0), np.empty(0)
    for turn in range(1, _ROUNDS[1] + 1):
        fresh = np.hstack([one.draw(count, len(used) + i) for i, one in enumerate(proposals)])
        points = np.hstack([points, fresh])
        heights = np.append(heights, log_likelihood(fresh) - (fresh**2).sum(axis=0) / 2)
        earlier = np.logaddexp.reduce(_log_densities(used, fresh))
        densities = _log_densities(proposals, points)
        latest = np.logaddexp.reduce(densities)
        mixture = np.logaddexp(np.append(mixture, earlier), latest)
        used += proposals
        log_weights = heights - mixture
        weights = _normalised(log_weights)
        if turn >= _ROUNDS[0] and _effective_size(weights) >= _ENOUGH:
            break
        proposals = [
            _Proposal.around(points, _flattened(log_weights + density - latest)[0])
            for density in densities
        ]
    matters = weights > 1e-9
    log_evidence = float(np.logaddexp.reduce(log_weights) - np.log(count))
    return Posterior(points[:, matters], weights[matters] / weights[matters].sum(), log_evidence)


def _search(hint: Hint) -> _Proposal:
    """Move a proposal from the hint's prior to its posterior, in steps that the points support."""
    start = hint.start[:, None]
    proposal = _Proposal(start, hint.sd * np.eye(len(start)))
    for turn in range(_SEARCH_ROUNDS):
        points = proposal.draw(_SEARCH_POINTS, turn)
        heights = hint.log_likelihood(points) - (((points - start) / hint.sd) ** 2).sum(axis=0) / 2
        weights, arrived = _flattened(heights - proposal.log_density(points))
        proposal = _Proposal.around(points, weights)
        if arrived:
            break
    return proposal


def _log_densities(proposals: list[_Proposal], points: Floats) -> Floats:
    return np.reshape([one.log_density(points) for one in proposals], (-1, points.shape[1]))


def _flattened(log_weights: Floats) -> tuple[Floats, bool]:
    """Weights tempered until 60 points count, and whether they were so already."""
    power = 1.0
    while _effective_size(weights := _normalised(power * log_weights)) < 60:
        power *= 0.6
    return weights, power == 1


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(np.maximum(log_weights - log_weights.max(), -60))
    return weights / weights.sum()


def _effective_size(weights: Floats) -> float:
    return float(1 / (weights @ weights))


@cache
def _even_normals(parameters: int, count: int, turn: int) -> Floats:
    """Evenly spread normal points (parameters, count): a stretch of a Kronecker sequence."""
    steps = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19][:parameters])
    return ndtri(np.outer(steps, np.arange(1, count + 1) + turn * count) % 1)
