"""Each group's result in `fit`, and the checks that need all the groups at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from idealview.analysis.curves import FittedCurve
from idealview.analysis.efficiencies import efficiency
from idealview.analysis.estimates import Estimate
from idealview.analysis.external.curves import CurveFitter
from idealview.analysis.external.groups import Group, title
from idealview.analysis.external.noise import Noise, check_grouping_column, check_pooled_columns
from idealview.analysis.external.reference import Model
from idealview.analysis.external.trials import Trials
from idealview.analysis.external.units import GroupEfficiency, check_units
from idealview.analysis.psychometric.ceiling import checked_threshold
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.rows import Row
from idealview.analysis.status import Status
from idealview.analysis.threshold import Threshold
from idealview.errors import InputError, located
from idealview.io.tables import Table
from idealview.scales import Scale

_SHAPE = ("width", "guess", "lapse", "overdispersion", "deviance", "p_value")


@dataclass(frozen=True)
class Comparison:
    """A group's curve against its model."""

    group: Group
    curve: FittedCurve
    model: Model

    @property
    def fit(self) -> Fit:
        return self.curve.fit

    @property
    def scale(self) -> Scale:
        """Where nothing says what the levels are, they are contrast if accuracy rises."""
        return self.model.scale or Scale("energy" if self.fit.rising else "variance")

    @cached_property
    def person(self) -> Threshold:
        """At the model's criterion, which need not be the one that the table reports."""
        criterion = self.model.criterion
        return Threshold(checked_threshold(self.fit, criterion), criterion, curve=self.curve)

    @cached_property
    def efficiency(self) -> Estimate:
        return efficiency(self.person, self.model.on(self.scale))

    @property
    def status(self) -> str:
        """In this table the fit's status has no prefix, and the model's has one."""
        estimate = self.efficiency
        has_both = not np.isnan(self.person.estimate.value + self.model.threshold)
        if has_both and estimate.status != Status.WRONG_DIRECTION:
            if self.model.trouble:
                return f"model_{self.model.trouble}"
            if np.isnan(estimate.low + estimate.high):
                return Status.UNBOUNDED.value
        return estimate.status.removeprefix("participant_")

    @property
    def needs_impossible_contrast(self) -> bool:
        person = self.fit.threshold(self.model.criterion).value
        return self.scale.is_contrast and self.model.threshold < 1 < person

    def cells(self, threshold: float) -> Row:
        return {
            **self.efficiency.cells("efficiency", "efficiency_"),
            "efficiency_status": self.status,
            "efficiency_criterion": self.model.criterion,
            "definition": self.scale.definition,
            "chance": self.fit.chance,
            "model_threshold": self.model.threshold,
            **self.model.reference.noise_cells(self.model.row, threshold),
        }


@dataclass(frozen=True)
class GroupFit:
    group: Group
    trials: Trials
    criterion: float
    curve: FittedCurve | None = None  # None where there are no trials
    comparison: Comparison | None = None

    @cached_property
    def threshold(self) -> Threshold:
        curve, criterion = self.curve, self.criterion
        estimate = curve.fit.threshold(criterion) if curve else Estimate(status=Status.NO_TRIALS)
        return Threshold(estimate, criterion, factors=self.group, curve=curve)

    @property
    def cells(self) -> Row:
        fit, usable = self.curve.fit if self.curve else None, self.trials.usable
        threshold = self.threshold.estimate
        # Without a midpoint, the data say nothing of the curve's shape either.
        midpoint = fit.midpoint() if fit else Estimate()
        shaped = None if np.isnan(midpoint.value) else fit
        cells = {
            "criterion": self.criterion,
            "threshold": threshold.value,
            "low": threshold.low,
            "high": threshold.high,
            "midpoint": midpoint.value,
            "status": threshold.status.value,
            "midpoint_low": midpoint.low,
            "midpoint_high": midpoint.high,
            "direction": ("rising" if shaped.rising else "falling") if shaped else None,
            **{name: getattr(shaped, name) if shaped else np.nan for name in _SHAPE},
            "trials": int(self.trials.total[usable].sum()),
            "dropped_rows": int((~usable).sum()),
        }
        if self.curve and self.curve.is_bias_free:
            cells["accuracy"] = "bias_free"
        return cells | self.comparison.cells(threshold.value) if self.comparison else cells


def fit_group(
    path: Path,
    group: Group,
    trials: Trials,
    fitter: CurveFitter,
    model: Model | None,
    criterion: float | None,
) -> GroupFit:
    """Fit the group's trials, provided that their task is the model's."""
    task, scale = (model.task, model.scale) if model else (None, None)
    if criterion is None:
        criterion = model.criterion if model else (1 + (fitter.chance or 0)) / 2
    if is_yes_no := fitter.is_yes_no(trials, task, scale):
        trials = trials.with_blanks_at_zero()
    fitted = trials[trials.usable & (trials.total > 0)]
    if task:
        task.check_chance(fitter.chance)
        task.check_trials(fitted, yes_no=is_yes_no)
    if not fitted.total.size:
        return GroupFit(group, trials, criterion)
    with located(f"{path}, {title(group)}" if group else path):
        curve = fitter.yes_no(fitted, scale) if is_yes_no else fitter.forced_choice(fitted, scale)
    comparison = Comparison(group, curve, model) if model else None
    if comparison and fitter.chance is None and comparison.efficiency.value > 0:
        comparison.model.task.check_asymptote(curve.fit)
    return GroupFit(group, trials, criterion, curve, comparison)


def check_noise(
    table: Table,
    noise: Noise,
    comparisons: Sequence[Comparison],
    used_columns: Sequence[str],
    trials: Trials,
) -> None:
    """Refuse to set what may be several levels of noise against the model's threshold in one."""
    reference, labels = comparisons[0].model.reference, comparisons[0].group
    sds = np.unique([each.model.noise_sd for each in comparisons])
    if noise.column and np.isnan(sds).all() and not reference.matches_on(noise.column):
        raise InputError(
            f"{reference.table.path}: there is no column noise_sd, or it is empty, but the noise "
            "varies in your table. Give the model a row for each SD."
        )
    # Jitter that is the level itself leaves no fixed noise.
    in_noise = [each for each in comparisons if each.scale.rises]
    if noise.is_known or len(sds) > 1 or not in_noise:
        return
    matched = [name for name in labels if reference.matches_on(name)]
    if np.isnan(sds[0]) and any(not isinstance(labels[name], str) for name in matched):
        return  # a hand-made table may have the noise under the user's own name
    for name in (name for name in labels if name not in matched):
        fits = [(each.group[name], each.fit, each.model.criterion) for each in in_noise]
        check_grouping_column(table, name, fits, sds[0])
    check_pooled_columns(table, used_columns, trials.levels, trials.usable, sds[0])


def check_levels(comparisons: Sequence[Comparison], observer: str, *, percent: bool) -> None:
    """Refuse levels that seem not to be in the model's units."""
    efficiencies = [
        GroupEfficiency(each.group, each.efficiency.value, each.needs_impossible_contrast)
        for each in comparisons
    ]
    remedy = "Leave out --percent." if percent else "If contrast is in percent, pass --percent."
    check_units(efficiencies, observer, f"Models use proportions and degrees. {remedy}")
