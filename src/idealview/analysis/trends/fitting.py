"""Efficiency along one axis, for a participant or a group, with the model fitted to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from idealview.analysis.estimates import Estimate
from idealview.analysis.group.means import Means, group_means, individual_means
from idealview.analysis.group.tests import group_mean, with_group_status
from idealview.analysis.points import (
    Design,
    Point,
    participants,
    shared_labels,
    without_threshold,
)
from idealview.analysis.rows import Row
from idealview.analysis.status import Status
from idealview.analysis.trends.axis import TrendAxis
from idealview.arrays import Floats

_MISFIT_P = 0.01
_MISFIT_DF = 10  # at its own df, a small group would accept any curve
_OFF_SCALE = [
    Status.CRITERION_NOT_REACHED,
    Status.PARTICIPANT_BELOW_CRITERION,
    Status.PARTICIPANT_ABOVE_CRITERION,
]
_LEAST_LEVELS = {1: 3, 2: 5}  # for a line, and for a parabola


@dataclass(frozen=True, eq=False)
class Trend:
    """Efficiency against one observer, where only the axis varies."""

    axis: TrendAxis
    held: Design  # what varies elsewhere, and is fixed here
    participant: str | None  # None for a group
    xs: list[Any]
    cells: list[list[Point]]  # at each x

    @property
    def first(self) -> Point:
        return self.cells[0][0]

    @cached_property
    def means(self) -> Means:
        samples = [point.sample(index) for index, cell in enumerate(self.cells) for point in cell]
        return (group_means if self.participant is None else individual_means)(
            samples, len(self.cells)
        )

    @cached_property
    def estimates(self) -> list[Estimate]:
        return [self._estimate(index, cell) for index, cell in enumerate(self.cells)]

    @cached_property
    def thresholds(self) -> list[Estimate]:
        """The participants' threshold level at each x; for a group, its geometric mean."""
        samples = [
            point.sample(index)._replace(
                value=point.person.estimate.value, log_se=point.log_se / 2, model_log_se=0.0
            )
            for index, cell in enumerate(self.cells)
            for point in cell
        ]
        means = (group_means if self.participant is None else individual_means)(
            samples, len(self.cells)
        )
        thresholds = []
        for index, cell in enumerate(self.cells):
            mean = means.at(index).estimate()
            if self.participant is None:
                lacking = without_threshold(cell) > 0
                mean = with_group_status(mean, means.participants[index], lacking=lacking)
            elif len(cell) == 1:
                mean = cell[0].person.estimate
            thresholds.append(mean)
        return thresholds

    @property
    def model_thresholds(self) -> Floats:
        """The model's level at each x, as a geometric mean over sets of objects."""
        levels = ([point.model.estimate.value for point in cell] for cell in self.cells)
        return np.exp([np.log(cell).mean() for cell in levels])

    @property
    def ratios(self) -> list[Estimate]:
        """Each later point's efficiency ÷ the first's, such as a second day's against the first."""
        first, *others = np.eye(len(self.cells))
        return [Estimate(), *(self.means.sum(each - first).estimate() for each in others)]

    @property
    def model(self) -> str:
        """line, parabola, or why there is no curve."""
        return self._fit[0]

    @property
    def slope(self) -> Estimate:
        """The factor on efficiency for each unit of x or, on a log axis, for each doubling."""
        return self.means.sum(self._fit[1][1]).estimate() if self.model == "line" else Estimate()

    def band(self, xs: Any) -> Floats:
        """The fitted efficiency and its interval, (3, xs). NaN outside the levels fitted."""
        coefficients = self._fit[1]
        if not len(coefficients):
            return np.full((3, len(xs)), np.nan)
        fitted = np.array(self.xs)[coefficients.any(axis=0)]
        weights = np.vander(self.axis.position(xs), len(coefficients), True) @ coefficients
        estimates = (self.means.sum(row).estimate() for row in weights)
        inside = (np.array(xs) >= fitted.min()) & (np.array(xs) <= fitted.max())
        return np.where(inside, np.transpose([(e.value, e.low, e.high) for e in estimates]), np.nan)

    def rows(self) -> Iterator[Row]:
        slope, band = self.slope, self.band(self.xs).T
        columns = zip(self.xs, self.cells, self.estimates, self.ratios, band, strict=True)
        for index, (x, cell, estimate, ratio, fitted) in enumerate(columns):
            row = shared_labels(cell) | {
                "participant": self.participant,
                "mode": cell[0].person.mode,
                "views": cell[0].views,
                "noise_sd": cell[0].noise_sd,
                "observer": cell[0].model.observer,
                "axis": self.axis.name,
                "x": x,
                **estimate.cells("efficiency"),
                "ratio": ratio.value,
                "ratio_low": ratio.low,
                "ratio_high": ratio.high,
                "participants": len(participants(cell)),
                "without_threshold": without_threshold(cell),
                "curve": self.model,
                **dict(zip(["fitted", "fitted_low", "fitted_high"], fitted, strict=True)),
                "factor": slope.value,
                "factor_low": slope.low,
                "factor_high": slope.high,
                "factor_per": ("doubling" if self.axis.log else "unit")
                if self.model == "line"
                else None,
            }
            if self.axis.is_frequency:  # a critical band is read from thresholds too
                row |= self.thresholds[index].cells("threshold", "threshold_")
                row["model_threshold"] = self.model_thresholds[index]
            yield row

    def _estimate(self, index: int, cell: list[Point]) -> Estimate:
        if self.participant is None:
            return group_mean(self.means, index, cell)
        if len(cell) == 1:
            return cell[0].efficiency
        if all(point.model.estimate.status != Status.OK for point in cell):
            return Estimate(status=cell[0].model.estimate.status)
        return self.means.at(index).estimate()

    @cached_property
    def _fit(self) -> tuple[str, Floats]:
        """The simplest polynomial in ln efficiency that no point departs from.

        Its coefficients are given as weights on the cells, (degree + 1, cells).
        """
        none = np.empty((0, len(self.cells)))
        if not self.axis.numeric:
            return "confounded" if self.axis.confounded else "categories", none
        errors = np.array([self.means.at(index).se for index in range(len(self.cells))])
        used, reason = errors > 0, "too_few_levels"
        # A few participants' scatter is too rough a guide to weight by.
        precision = (1 / errors if self.participant is not None else np.ones_like(errors))[used]
        positions = self.axis.position(self.xs)[used]
        off_scale = np.isin([estimate.status for estimate in self.estimates], _OFF_SCALE)
        among = self.axis.position(self.xs)[off_scale]
        if used.any() and ((among >= positions.min()) & (among <= positions.max())).any():
            return "off_scale", none
        for degree, least in _LEAST_LEVELS.items():
            if len(np.unique(positions)) < least:
                break
            powers = np.vander(positions, degree + 1, True)
            coefficients = np.zeros((degree + 1, len(used)))
            coefficients[:, used] = np.linalg.pinv(powers * precision[:, None]) * precision
            residuals = np.eye(len(used))[used] - powers @ coefficients
            p_values = [
                replace(s, df=max(s.df, _MISFIT_DF)).p_two_sided()
                for s in map(self.means.sum, residuals)
            ]
            if not any(p < _MISFIT_P / len(p_values) for p in p_values):
                return ("line", "parabola")[degree - 1], coefficients
            reason = "poor_fit"
        return reason, none
