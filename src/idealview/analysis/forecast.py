"""What many simulated sessions say of a design. docs/planning.md describes each table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from idealview.analysis.contrasts import set_pairs
from idealview.analysis.efficiencies import efficiency, efficiency_draws
from idealview.analysis.findings import fit_trials, labels_of
from idealview.analysis.rows import Row, condition_cells
from idealview.analysis.status import Status
from idealview.analysis.study_thresholds import ModelThreshold, PersonThreshold
from idealview.arrays import Floats
from idealview.config.condition import Condition
from idealview.config.study import Study

LONGEST = 2  # times the study's trials


@dataclass(frozen=True, eq=False)
class Forecast:
    """The tables of one study, or of one cell of a sweep."""

    study: Study
    target: float  # the precision that is wanted
    runs: int
    tables: dict[str, pd.DataFrame]
    notes: list[str]

    @property
    def labels(self) -> Row:
        return labels_of(self.study, self.study.cell)


@dataclass(frozen=True, eq=False)
class RunResult:
    """The analysis of one simulated session. Estimates are (value, low, high), NaN where none."""

    efficiencies: Floats  # (lengths, models, 3)
    contrasts: Floats  # (contrasts, 3), at the study's own length


def lengths(study: Study) -> list[int]:
    """The trials for each condition at which precision is measured."""
    return sorted({math.ceil(study.task.trials * factor) for factor in (0.25, 0.5, 1, LONGEST)})


def contrast_pairs(models: Sequence[ModelThreshold]) -> list[tuple[int, int]]:
    """The `set_pairs` of each observer and noise, as (other, base)."""
    families: dict[tuple[str, float | None], dict[int, str]] = {}
    for index, model in enumerate(models):
        family = families.setdefault((model.observer, model.condition.noise_sd), {})
        family[index] = model.condition.views
    return [(other, base) for family in families.values() for base, other in set_pairs(family)]


def analyse_run(study: Study, models: Sequence[ModelThreshold], trials: pd.DataFrame) -> RunResult:
    """Fit the first trials of a long session at each length, as `analyze` would."""
    efficiencies = []
    for length in lengths(study):
        people = {
            condition: _fitted(study, condition, trials[trials.condition == index][:length])
            for index, condition in enumerate(study.conditions)
        }
        estimates = [efficiency(people[model.condition], model) for model in models]
        efficiencies.append([(each.value, each.low, each.high) for each in estimates])
        if length == study.task.trials:
            values = [each.value for each in estimates]
            draws = {
                index: efficiency_draws(people[model.condition], model)
                for index, model in enumerate(models)
                if not math.isnan(values[index])
            }
    contrasts = [
        (values[other] / values[base], *_ratio_interval(draws[other], draws[base]))
        if other in draws and base in draws
        else (np.nan,) * 3
        for other, base in contrast_pairs(models)
    ]
    return RunResult(np.array(efficiencies), np.reshape(contrasts, (-1, 3)))


def precision_of(low: Floats, high: Floats) -> Floats:
    """0.2 is an interval from an estimate ÷ 1.2 to that estimate × 1.2. An open one gives inf."""
    return np.nan_to_num(np.sqrt(high / low) - 1, nan=np.inf, posinf=np.inf)


def curve_rows(
    study: Study, models: Sequence[ModelThreshold], runs: Sequence[RunResult]
) -> Iterator[Row]:
    """Precision at each length: its median over runs, and the range that holds 80% of them."""
    value, low, high = np.array([run.efficiencies for run in runs]).T  # (models, lengths, runs)
    precisions = np.where(np.isnan(value), np.inf, precision_of(low, high))
    for index, model in enumerate(models):
        for place, length in enumerate(lengths(study)):
            by_run = precisions[index, place]
            spread = np.quantile(by_run, [0.5, 0.1, 0.9], method="nearest")
            spread[np.isinf(spread)] = np.nan
            yield _where(model) | {
                "trials": length,
                "efficiency": _median(value[index, place]),
                **dict(zip(["precision", "precision_10", "precision_90"], spread, strict=True)),
                "share_estimated": np.isfinite(by_run).mean(),
            }


def precision_rows(
    study: Study, models: Sequence[ModelThreshold], curves: pd.DataFrame, target: float
) -> Iterator[Row]:
    """The study's own length among `curve_rows`, and the trials that reach the target."""
    count = len(lengths(study))
    for index, model in enumerate(models):
        curve, strength = curves[index * count : (index + 1) * count], model.strength
        needed, status = np.nan, strength.status
        if status == Status.OK:
            floor = (
                strength.high / strength.low - 1
            )  # of an efficiency, from the model's error alone
            needed, status = trials_needed(curve.trials, curve.precision, target, floor)
        (row,) = curve[curve.trials == study.task.trials].to_dict("records")
        yield row | {"target": target, "trials_needed": needed, "status": status.value}


def trials_needed(
    trials: Floats, precisions: Floats, target: float, floor: float
) -> tuple[float, Status]:
    """Interpolate in logs. Past the ends, the person's share of the variance falls as 1/trials."""
    if target <= floor:
        return np.nan, Status.MODEL_ERROR_TOO_LARGE
    variances = np.log1p(np.asarray(precisions)) ** 2 - math.log1p(floor) ** 2
    wanted, known = math.log1p(target) ** 2 - math.log1p(floor) ** 2, variances > 0
    if not known[-1]:
        return np.nan, Status.NO_ESTIMATE
    counts, variances = np.asarray(trials)[known], np.minimum.accumulate(variances[known])
    if wanted > variances[0]:
        return counts[0], Status.AT_MOST
    if wanted < variances[-1]:
        return math.ceil(counts[-1] * variances[-1] / wanted), Status.EXTRAPOLATED
    return math.ceil(
        np.exp(np.interp(-math.log(wanted), -np.log(variances), np.log(counts)))
    ), Status.OK


def contrast_rows(
    study: Study, models: Sequence[ModelThreshold], runs: Sequence[RunResult]
) -> Iterator[Row]:
    """How often an interval leaves out 1: for each efficiency, and for the ratio of two."""
    place = lengths(study).index(study.task.trials)
    estimates = np.array([np.vstack([run.efficiencies[place], run.contrasts]) for run in runs])
    pairs = [(model, None) for model in models] + [
        (models[other], models[base]) for other, base in contrast_pairs(models)
    ]
    for (model, base), (value, low, high) in zip(pairs, estimates.transpose(1, 2, 0), strict=True):
        statuses = [each.estimate.status for each in (model, base) if each]
        status, ratio = (
            next((each for each in statuses if each != Status.OK), Status.OK),
            _median(value),
        )
        power = probability((low > 1) | (high < 1)) if status == Status.OK else [np.nan] * 3
        yield _where(model) | {
            "against": base.condition.views if base else None,
            "ratio": ratio,
            **dict(zip(["power", "low", "high"], power, strict=True)),
            "status": str(
                Status.NO_ESTIMATE if status == Status.OK and math.isnan(ratio) else status
            ),
        }


def verdict_rows(study: Study, verdicts: Sequence[dict[str, str | None]]) -> Iterator[Row]:
    """How often the model comparison gives each observer each verdict."""
    for name in verdicts[0] if verdicts else ():
        given = np.array([each[name] for each in verdicts])
        yield {
            "observer": name,
            "is_participant": name == study.simulation.participant.observer,
            **dict(zip(["wins", "low", "high"], probability(given == "winner"), strict=True)),
            "tied": np.mean(given == "tied"),
            "worse": np.mean(given == "worse"),
            "runs": len(given),
        }


def probability(happened: np.ndarray) -> list[float]:
    """A share of runs, with Jeffreys's 95% interval."""
    count, rest = int(happened.sum()), int((~happened).sum())
    low, high = betaincinv(count + 0.5, rest + 0.5, [0.025, 0.975])
    return [count / len(happened), low if count else 0.0, high if rest else 1.0]


def _fitted(study: Study, condition: Condition, trials: pd.DataFrame) -> PersonThreshold:
    trials = trials.assign(strength=condition.scale.strength(trials.level))
    fit = fit_trials(study, trials)
    strength = fit.threshold(study.task.criterion)
    return PersonThreshold(study, condition, strength, "simulated", None, "simulated", trials, fit)


def _ratio_interval(other: Floats, base: Floats) -> Floats:
    """The roll parts the two models' errors. A ratio of two open ends counts against a finding."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(other / np.roll(base, 1), nan=1)
    return np.quantile(ratios, [0.025, 0.975], method="nearest")


def _median(values: Floats) -> float:
    """Of the runs that gave a value, if most did."""
    return float(np.nanmedian(values)) if np.isfinite(values).mean() > 0.5 else np.nan


def _where(model: ModelThreshold) -> Row:
    return condition_cells(model.condition) | {"observer": model.observer}
