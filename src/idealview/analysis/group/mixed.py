"""The mixed model: a fixed mean for each cell, and random participants and object sets.

statsmodels estimates the variances by REML. Its z tests are far too liberal for a lab's few
participants, so errors are cluster-robust (CR2) with Satterthwaite's degrees of freedom. With
complete data, they are those of the one-sample and the paired t test.
"""

import math
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from idealview.arrays import Bools, Floats

Codes = tuple[int, ...]
_NO_SCATTER = 1e-9


@dataclass(frozen=True, eq=False)
class _Clusters:
    member: Floats  # (samples, clusters)
    residuals: Floats  # (samples,), enlarged by what the fit took from them
    covariance: Floats  # of those residuals, under the mixed model

    def variance(self, influence: Floats) -> tuple[float, float]:
        """The variance of a sum with these weights on the samples, and its degrees of freedom."""
        loads = self.member * influence[:, None]
        spread = loads.T @ self.covariance @ loads
        freedom = np.trace(spread) ** 2 / np.sum(spread**2)
        return float(np.sum((self.residuals @ loads) ** 2)), float(freedom)


@dataclass(frozen=True, eq=False)
class MixedFit:
    means: Floats  # (cells,), in the sorted order of the cells
    sds: dict[str, float]  # those that the data identify
    influence: Floats  # (cells, samples)
    clusters: list[_Clusters]  # by participant; then, where sets vary, by set and by both
    replicated: Bools  # (cells,), whether a cell has two of each kind of cluster

    def error(self, weights: Floats) -> tuple[float, float]:
        """The standard error of a weighted sum of the means, and its degrees of freedom."""
        if not (weights.any() and self.replicated[weights != 0].all()):
            return math.nan, math.nan
        parts = (each.variance(weights @ self.influence) for each in self.clusters)
        variances, freedoms = zip(*parts, strict=True)
        variance = variances[0]
        if len(variances) > 1:  # two-way clustering, and never less than either way alone
            variance = max(variances[0] + variances[1] - variances[2], *variances[:2])
        se = math.sqrt(variance)
        return (se, min(freedoms)) if se > _NO_SCATTER else (math.nan, math.nan)


def fit_mixed(
    values: Floats,
    cells: Sequence[int],
    participants: Sequence[Hashable],
    object_sets: Sequence[Hashable],
) -> MixedFit:
    cell = tuple(np.unique(cells, return_inverse=True)[1].tolist())
    design, factors = _indicators(cell), {"participant": _codes(participants)}
    if (_levels_in_cells(design, _codes(object_sets)) > 1).any():
        factors["object_set"] = _codes(object_sets)
    # Against any model, efficiencies on one object set differ by a constant in each cell.
    # Centred, they are the same numbers, and so one fit serves all the models.
    centred = values - design @ (values @ design / design.sum(axis=0))
    sds = _random_sds(tuple(centred.round(9).tolist()), cell, tuple(factors.items()))
    covariance = np.eye(len(values))
    for name in sds.keys() & factors:
        ratio = min((sds[name] / max(sds["residual"], _NO_SCATTER)) ** 2, 1e4)
        covariance += ratio * np.equal.outer(factors[name], factors[name])
    weighted = np.linalg.solve(covariance, design)
    influence = np.linalg.solve(design.T @ weighted, weighted.T)
    to_residuals, ways = np.eye(len(values)) - design @ influence, list(factors.values())
    if len(ways) > 1:
        ways.append(_codes(list(zip(*ways, strict=True))))
    return MixedFit(
        influence @ values,
        sds,
        influence,
        [_clusters(codes, values, to_residuals, covariance) for codes in ways],
        np.all([_levels_in_cells(design, codes) > 1 for codes in ways], axis=0),
    )


@lru_cache(maxsize=32)
def _random_sds(
    values: tuple[float, ...], cell: Codes, factors: tuple[tuple[str, Codes], ...]
) -> dict[str, float]:
    """The SD of each random term that the design identifies, and of the residual."""
    design = _indicators(cell)
    terms: dict[str, Codes] = {}
    for name, codes in factors:
        member = _indicators(codes)
        rank = np.linalg.matrix_rank(np.hstack([design, member]))
        # Where everyone has objects of their own, the two terms are one.
        if design.shape[1] < rank < len(values) and codes not in terms.values():
            terms[name] = codes
    if not terms or np.ptp(values) < _NO_SCATTER:
        return {}
    unit = float(np.std(values))
    scaled = np.divide(values, unit)
    fits = _reml(scaled, design, terms)
    if not fits and len(terms) > 1:  # a variance of exactly 0 leaves no Hessian: drop that term
        fits = [fit for name in terms for fit in _reml(scaled, design, {name: terms[name]})]
    if not fits:
        return {}
    variances = dict.fromkeys(terms, 0.0) | max(fits, key=lambda fit: fit[0])[1]
    return {name: round(unit * math.sqrt(variance), 4) for name, variance in variances.items()}


def _reml(
    values: Floats, design: Floats, terms: dict[str, Codes]
) -> list[tuple[float, dict[str, float]]]:
    """The log likelihood and the variances, or nothing if the fit fails."""
    from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

    with warnings.catch_warnings(action="ignore"):  # a variance of 0 is an answer, not a fault
        if len(terms) == 1:
            model = MixedLM(values, design, *terms.values())
        else:
            members = [[_indicators(codes)] for codes in terms.values()]
            columns = [[list(range(max(codes) + 1))] for codes in terms.values()]
            crossed = VCSpec(list(terms), columns, members)
            model = MixedLM(values, design, np.zeros(len(values)), exog_vc=crossed)
        try:
            fit = model.fit(reml=True, method="nm", maxiter=400)
        except np.linalg.LinAlgError:
            return []
        variances = zip(
            [*terms, "residual"], [*np.diag(fit.cov_re), *fit.vcomp, fit.scale], strict=True
        )
        return [(fit.llf, dict(variances))] if fit.converged else []


def _clusters(codes: Codes, values: Floats, to_residuals: Floats, covariance: Floats) -> _Clusters:
    """CR2: scale each cluster's residuals to have the covariance of its errors."""
    member, adjusted = _indicators(codes), to_residuals.copy()
    for rows in member.T > 0:
        root = np.linalg.cholesky(covariance[np.ix_(rows, rows)]).T
        whitened = root @ to_residuals[rows]
        sizes, axes = np.linalg.eigh(whitened @ covariance @ whitened.T)
        kept = sizes > 1e-12 * sizes.max()
        adjusted[rows] = (
            root.T @ (axes[:, kept] / np.sqrt(sizes[kept])) @ axes[:, kept].T @ whitened
        )
    return _Clusters(member, adjusted @ values, adjusted @ covariance @ adjusted.T)


def _codes(labels: Sequence[Hashable]) -> Codes:
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return tuple(numbers[label] for label in labels)


def _indicators(codes: Codes) -> Floats:
    return 1.0 * np.equal.outer(codes, np.arange(max(codes) + 1))


def _levels_in_cells(design: Floats, codes: Codes) -> Floats:
    return (design.T @ _indicators(codes) > 0).sum(axis=1)
