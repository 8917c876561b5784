"""Equivalent noise and high-noise efficiency, from sessions at several levels of pixel noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from idealview.analysis.efficiencies import e_over_n_ratio
from idealview.analysis.equivalent_noise.fitting import NoiseFit, fit_equivalent_noise
from idealview.analysis.estimates import Estimate
from idealview.analysis.group.means import group_means
from idealview.analysis.group.tests import with_group_status
from idealview.analysis.points import Point, participants, shared_labels
from idealview.analysis.rows import Row, grouped, is_same_value
from idealview.analysis.status import Status
from idealview.arrays import Floats


@dataclass(frozen=True, eq=False)
class NoiseCurve:
    """One participant on one test set: E = slope × (N + Neq)."""

    points: list[Point]
    fit: NoiseFit
    levels: int  # of noise, with or without a threshold
    fitted: int

    @property
    def labels(self) -> Row:
        """Those that all its thresholds share."""
        first, *others = (point.person.labels for point in self.points)
        shared = {
            key: value
            for key, value in first.items()
            if all(is_same_value(labels.get(key), value) for labels in others)
        }
        return {key: value for key, value in shared.items() if key != "session"}

    def model_in_noise(self, observer: str) -> Point | None:
        """A point with the model's threshold, whose E/N is the same in all noise.

        A user's own observer may have noise of its own, and so has no such point.
        """
        if self._is_users_own(observer):
            return None
        against = (point for point in self.points if point.model.observer == observer)
        return next((point for point in against if point.model.estimate.status == Status.OK), None)

    def _is_users_own(self, observer: str) -> bool:
        return self.points[0].findings.study.observer(observer).is_users_own

    def high_noise_efficiency(self, observer: str) -> Estimate:
        slope, point = self.fit.slope, self.model_in_noise(observer)
        if point is None:
            against = [point for point in self.points if point.model.observer == observer]
            status = max(against, key=noise_density).model.estimate.status
            return Estimate(status=Status.OWN_OBSERVER if self._is_users_own(observer) else status)
        value, low, high = _ratio(point, [slope.value, slope.low, slope.high]).tolist()
        return Estimate(value, low, high, slope.status)

    def energies(self, noise: Floats) -> Floats:
        """The fitted threshold energy and its band, (3, noise)."""
        return np.array([self.fit.predict(noise), *self.fit.band(noise)])

    def efficiencies(self, observer: str, noise: Floats) -> Floats:
        """The fitted efficiency and its band, (3, noise), at noise densities above 0."""
        point = self.model_in_noise(observer)
        unknown = np.full((3, len(noise)), np.nan)
        return _ratio(point, self.energies(noise) / noise) if point else unknown


def noise_density(point: Point) -> float:
    return point.findings.noise_density_deg2(point.person.condition)


def energy(point: Point, contrast: float) -> float:
    return point.findings.energy_deg2(point.views, contrast, point.person.participant)


def model_e_over_n(point: Point) -> float:
    return energy(point, point.model.estimate.value) / noise_density(point)


def noise_curves(points: Sequence[Point]) -> list[NoiseCurve]:
    def key(point: Point) -> tuple[Any, ...]:
        person = point.person
        return person.mode, point.design, point.object_set, person.participant, point.views

    curves = []
    in_pixels = (p for p in points if p.overall and p.findings.study.noise.is_white_in_pixels)
    for members in grouped(in_pixels, key).values():
        if (levels := len({point.noise_sd for point in members})) < 2:
            continue
        once = {point.person: point for point in members}.values()
        usable = [point for point in once if point.person.estimate.value > 0 and point.log_se > 0]
        fit = fit_equivalent_noise(
            [noise_density(point) for point in usable],
            [energy(point, point.person.estimate.value) for point in usable],
            [point.log_se for point in usable],
        )
        curves.append(NoiseCurve(members, fit, levels, len({point.noise_sd for point in usable})))
    return curves


def noise_pools(curves: Sequence[NoiseCurve]) -> list[list[NoiseCurve]]:
    """The curves of each design, in each mode."""
    pools = grouped(curves, lambda each: (each.points[0].person.mode, each.points[0].design))
    return list(pools.values())


def noise_rows(pool: Sequence[NoiseCurve]) -> Iterator[Row]:
    """A row for each participant, test set and observer; then the group's, with no participant."""
    for curve in pool:
        start = _start(curve.points, curve.points[0].person.participant)
        for observer in _observers(curve):
            efficiency = curve.high_noise_efficiency(observer)
            yield (
                start
                | _cells(curve.fit.equivalent_noise, curve.fit.slope, observer, efficiency)
                | {"noise_levels": curve.levels, "levels_left_out": curve.levels - curve.fitted}
            )
    for curves in grouped(pool, lambda curve: curve.points[0].views).values():
        points = [point for curve in curves for point in curve.points]
        if (total := len(participants(points))) < 2:
            continue
        noises = [curve.fit.equivalent_noise for curve in curves]
        noise, slope = _mean(curves, noises), _mean(curves, [c.fit.slope for c in curves])
        lacking = (c.points[0] for c in curves if not c.fit.equivalent_noise.value > 0)
        counts = {"participants": total, "without_estimate": len(participants(lacking))}
        for observer in _observers(curves[0]):
            against = [curve for curve in curves if observer in _observers(curve)]
            efficiencies = [curve.high_noise_efficiency(observer) for curve in against]
            mean = _mean(against, efficiencies, observer)
            if not any(curve.model_in_noise(observer) for curve in against):
                mean = efficiencies[0]
            yield _start(points, None) | _cells(noise, slope, observer, mean) | counts


def _ratio(point: Point, person: ArrayLike) -> Floats:
    return e_over_n_ratio(model_e_over_n(point), point.model_log_se, person)


def _mean(curves: Sequence[NoiseCurve], estimates: list[Estimate], observer: str = "") -> Estimate:
    """The geometric mean over participants. Given an observer, its error is in the interval."""
    samples = []
    for curve, each in zip(curves, estimates, strict=True):
        point = curve.model_in_noise(observer) if observer else None
        sample = (point or curve.points[0]).sample(0)._replace(value=each.value, log_se=each.log_se)
        samples.append(sample if point else sample._replace(model_log_se=0.0))
    means = group_means(samples, 1)
    present, total = means.participants[0], len({each.participant for each in samples})
    return with_group_status(means.at(0).estimate(), present, lacking=present < total)


def _observers(curve: NoiseCurve) -> list[str]:
    return list(dict.fromkeys(point.model.observer for point in curve.points))


def _start(points: list[Point], participant: str | None) -> Row:
    who = {"participant": participant, "mode": points[0].person.mode, "views": points[0].views}
    return shared_labels(points) | who


def _cells(noise: Estimate, slope: Estimate, observer: str, efficiency: Estimate) -> Row:
    if math.isnan(efficiency.value):
        efficiency = Estimate(status=efficiency.status)
    return (
        noise.cells("equivalent_noise")
        | {"slope": slope.value, "slope_low": slope.low, "slope_high": slope.high}
        | {"observer": observer}
        | efficiency.cells("high_noise_efficiency", "efficiency_")
    )
