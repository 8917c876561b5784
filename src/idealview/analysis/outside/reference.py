"""A model's thresholds, as the reference for the efficiencies in another lab's table."""

from dataclasses import dataclass, replace
from math import isclose
from typing import cast, get_args

import numpy as np

from idealview.analysis.estimates import Estimate
from idealview.analysis.fits.fitted import Fit
from idealview.analysis.outside.forms import Group, Label, labels, title
from idealview.analysis.ratios import e_over_n_ratio, ratio
from idealview.analysis.rows import Row
from idealview.arrays import Z95, Floats, Ints
from idealview.errors import InputError, suggest
from idealview.scales import Definition, Scale
from idealview.tables import Table
from idealview.tables.cells import is_number, to_number


@dataclass(frozen=True)
class Reference:
    """One observer's rows in a table of thresholds, such as `simulate` writes."""

    table: Table
    observer: str

    def rows(self, group: Group) -> Ints:
        """The rows that agree with a group in each grouping column that they fill."""
        found = np.ones(len(self.table), dtype=bool)
        if "observer" in self.table:
            names = self.table.text("observer")
            found = np.array(names) == self.observer
            if not found.any():
                raise InputError(
                    f"{self.table.path}: there is no observer '{self.observer}'. "
                    + suggest(self.observer, dict.fromkeys(names))
                )
        for name, label in group.items():
            if self._matches_on(name):
                found &= [other == "" or _same(label, other) for other in labels(self.table, name)]
        if not found.any():
            shared = {name: label for name, label in group.items() if self._matches_on(name)}
            raise InputError(
                f"{self.table.path}: the model has no threshold for {title(shared)}. Add that "
                "condition: in a study, under noise.sd or views.test."
            )
        return np.flatnonzero(found)

    def row(self, group: Group) -> int:
        """The one row for a group."""
        rows = self.rows(group)
        numeric = [name for name, label in group.items() if not isinstance(label, str)]
        noises = [name for name in numeric if "noise" in name.casefold()]
        unmatched = noises and not any(map(self._matches_on, noises))
        if unmatched and self._optional("noise_sd")[rows[0]] >= 0:
            raise InputError(
                f"{self.table.path}: the model's threshold depends on noise_sd, which your table "
                f"lacks. If your column '{noises[0]}' is the SD of the noise, rename it noise_sd. "
                "If not, give it a name without the word noise."
            )
        if len(rows) > 1:
            raise InputError(
                f"{self.table.path}: {len(rows)} rows could be for {title(group) or 'your table'}. "
                "Give your table the columns that tell them apart, under the same names (such as "
                "views and noise_sd), and name those with --by."
            )
        return int(rows[0])

    def cells(self, row: int, threshold: float) -> Row:
        """The model's threshold and, in pixel noise, the E and N of a person's `threshold`."""
        cells = {"model_threshold": self._positive("threshold")[row]}
        if "unit_energy_deg2" in self.table:
            cells["energy_deg2"] = self._positive("unit_energy_deg2")[row] * threshold**2
            cells["noise_density_deg2"] = self._optional("noise_density_deg2")[row]
        return cells

    def criterion(self, rows: Ints) -> float:
        criteria = self.table.numbers("criterion")
        elsewhere = ~np.isin(np.arange(len(criteria)), rows)
        valid = (criteria > 0) & (criteria < 1) & (criteria == criteria[rows[0]])
        self.table.require(valid | elsewhere, "criterion", "must be one proportion for a group.")
        return float(criteria[rows[0]])

    def efficiency(self, row: int, fit: Fit, scale: Scale) -> Estimate:
        """(The model's threshold strength ÷ the person's)², at the model's criterion."""
        criterion = self.criterion(np.array([row]))
        person, model = fit.threshold(criterion), self._positive("threshold")[row]
        chance = self._optional("chance")[row]
        if fit.chance is not None and abs(chance - fit.chance) > 0.005:
            raise InputError(
                f"{self.table.path}: chance is {chance:g} here and {fit.chance:g} in your table, "
                "so the tasks differ. Give the ideal's thresholds for the same task."
            )
        model_status = self.table.text("status")[row] if "status" in self.table else ""
        if np.isnan(model):
            return Estimate(status="no_model_threshold")
        if np.isnan(person.value):
            return Estimate(status=person.status)
        with np.errstate(divide="ignore"):
            own = float(scale.strength(max(person.value, 0)))
            draws = scale.strength(np.maximum(fit.threshold_draws(criterion), 0))
        ends = scale.strength(model) * np.exp(Z95 * self._log_se(scale)[row] * np.array([0, -1, 1]))
        found = ratio(Estimate(*ends.tolist()), own, draws, person.status)
        if model_status not in ("", "ok"):
            return replace(found, status=f"model_{model_status}")
        return replace(found, status="unbounded") if np.isnan(found.low + found.high) else found

    def high_noise_efficiency(self, rows: Ints, slope: Estimate) -> Estimate:
        """The model's E/N, which is the same in all noise, ÷ the slope of the person's line."""
        if "views" in self.table and len({self.table.text("views")[row] for row in rows}) > 1:
            raise InputError(
                f"{self.table.path}: there are several sets of views. Keep one, or give your "
                "table a column named views, and name it with --by."
            )
        e_over_n = self._positive("e_over_n")
        rows = rows[~np.isnan(e_over_n[rows])]
        if not rows.size:
            return Estimate(status="no_model_threshold")
        model = np.exp(np.log(e_over_n[rows]).mean())
        # A model's conditions share their simulated noise, so averaging leaves its error as it is.
        log_se = 2 * self._log_se(Scale("energy"))[rows].mean()
        found = e_over_n_ratio(model, log_se, [slope.value, slope.low, slope.high])
        value, low, high = found.tolist()
        return Estimate(value, low, high, slope.status)

    def scale(self, row: int, definition: str | None, *, rising: bool) -> Scale:
        """What the levels are: as told, as this table says, or contrast if accuracy rises."""
        noise_sd = self._optional("noise_sd")[row]
        if definition is None and "definition" in self.table:
            definition = self.table.text("definition")[row]
        definition = definition or ("energy" if rising else "variance")
        if definition not in get_args(Definition):
            advice = suggest(definition, get_args(Definition))
            raise InputError(f"There is no definition of efficiency '{definition}'. {advice}")
        if definition == "excess_variance" and np.isnan(noise_sd):
            self.table.refuse(row, "excess_variance needs the target's SD, in a column noise_sd.")
        return Scale(cast(Definition, definition), float(noise_sd))

    def _matches_on(self, name: str) -> bool:
        """In a person's table, a column named observer holds people."""
        return name in self.table and name.casefold() != "observer"

    def _positive(self, name: str) -> Floats:
        values = self.table.numbers(name)
        problem = "is negative. Efficiency needs plain units, not logs or decibels."
        self.table.require(~(values < 0), name, problem)
        return np.where(values > 0, values, np.nan)

    def _optional(self, name: str) -> Floats:
        return self.table.numbers(name) if name in self.table else np.full(len(self.table), np.nan)

    def _log_se(self, scale: Scale) -> Floats:
        """The standard error of each log threshold strength; 0 where no interval is given."""
        with np.errstate(divide="ignore", invalid="ignore"):
            span = scale.strength(self._optional("high")) / scale.strength(self._optional("low"))
            return np.nan_to_num(np.abs(np.log(span)) / (2 * Z95), posinf=0)


def _same(first: Label, second: Label) -> bool:
    a, b = str(first), str(second)
    if isinstance(first, str) and isinstance(second, str):
        return a.casefold() == b.casefold()
    return is_number(a) and is_number(b) and isclose(to_number(a), to_number(b), rel_tol=1e-6)
