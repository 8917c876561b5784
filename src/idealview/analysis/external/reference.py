"""A model's thresholds, as the reference for the efficiencies in another lab's table."""

from dataclasses import dataclass
from math import isclose
from typing import cast, get_args

import numpy as np

from idealview.analysis.bands import BAND, band_edges
from idealview.analysis.efficiencies import e_over_n_ratio
from idealview.analysis.estimates import Estimate
from idealview.analysis.external.groups import Group, Label, labels, title
from idealview.analysis.external.task import ModelTask, is_yes_no
from idealview.analysis.rows import Row
from idealview.analysis.status import Status
from idealview.analysis.threshold import Threshold, in_levels
from idealview.arrays import Z95, Floats, Ints
from idealview.errors import InputError, suggest
from idealview.io.tables import Table
from idealview.io.tables.cells import is_number, to_number
from idealview.scales import Definition, Scale

_WRITTEN_BY_SIMULATE = ("observer", "views", "definition", "best_accuracy")


@dataclass(frozen=True)
class Reference:
    """One observer's rows in a table of thresholds, such as `simulate` writes."""

    table: Table
    observer: str

    def rows(self, group: Group) -> Ints:
        """The rows that agree with a group in each grouping column that they fill."""
        matching = np.ones(len(self.table), dtype=bool)
        if "observer" in self.table:
            names = self.table.text("observer")
            matching = np.array(names) == self.observer
            if not matching.any():
                raise InputError(
                    f"{self.table.path}: there is no observer '{self.observer}'. "
                    + suggest(self.observer, dict.fromkeys(names))
                )
        model_sds = np.unique(self._optional("noise_sd")[matching])
        for name, label in group.items():
            if self.matches_on(name):
                matching &= [
                    other == "" or _same(label, other) for other in labels(self.table, name)
                ]
        if not matching.any():
            shared = {name: label for name, label in group.items() if self.matches_on(name)}
            sds = ", ".join(f"{sd:g}" for sd in model_sds if sd >= 0)
            raise InputError(
                f"{self.table.path}: the model has no threshold for {title(shared)}. "
                + (f"It has {sds} for noise_sd. " if sds and "noise_sd" in shared else "")
                + "Use its units, or add that condition: in a study, under noise.sd or views.test."
            )
        return np.flatnonzero(matching)

    def model(self, condition: Group, definition: str | None) -> "Model":
        """The one row for a group's condition."""
        row = self._only(self.rows(condition), condition)
        if band_edges(condition.get(BAND)) and not self.text(BAND, row):
            raise InputError(
                f"{self.table.path}: your table's noise is in the band {condition[BAND]}, and the "
                f"model's is not. Give the model the same {BAND}."
            )
        criterion, scale = self.criterion(np.array([row])), self._scale(row, definition)
        threshold = float(self._positive("threshold")[row])
        return Model(self, row, criterion, threshold, self._noise_sd(row), self.task(row), scale)

    def task(self, row: int) -> ModelTask:
        if "chance" not in self.table and all(name in self.table for name in _WRITTEN_BY_SIMULATE):
            raise InputError(
                f"{self.table.path}: there is no column chance, so the tasks cannot be compared. "
                "Run simulate again to get it, or pass the study as --study."
            )
        chance, kind = self._optional("chance")[row], self.text("task", row).casefold()
        if chance <= 0 or chance >= 1:
            self.table.refuse(row, "chance must be a proportion, such as 0.25.")
        return ModelTask(self.table.path, chance, is_yes_no(kind))

    def _noise_sd(self, row: int) -> float:
        return float(self._optional("noise_sd")[row])

    def _only(self, rows: Ints, group: Group) -> int:
        if len(rows) > 1:
            raise InputError(
                f"{self.table.path}: {len(rows)} rows could be for {title(group) or 'your table'}. "
                "Give your table the columns that tell them apart, under the same names (such as "
                "views), and name those with --by. In fit, name the noise with --noise-sd."
            )
        return int(rows[0])

    def noise_cells(self, row: int, threshold: float) -> Row:
        """The model's noise and, in pixel noise, the E and N of a person's `threshold`."""
        cells = {}
        if "noise_sd" in self.table:
            cells["model_noise_sd"] = self._noise_sd(row)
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

    def high_noise_efficiency(self, group: Group, slope: Estimate) -> Estimate:
        """The model's E/N, which is the same in all noise, ÷ the slope of the person's line."""
        rows, sds = self.rows(group), self._optional("noise_sd")
        if "views" in self.table and len({self.table.text("views")[row] for row in rows}) > 1:
            raise InputError(
                f"{self.table.path}: there are several sets of views. Keep one, or give your "
                "table a column named views, and name it with --by."
            )
        for sd in sds[rows]:  # a sweep has other models' rows in the same noise
            if sd >= 0:
                self._only(rows[sds[rows] == sd], group)
        if "e_over_n" not in self.table and BAND in self.table:
            raise InputError(
                f"{self.table.path}: band-pass noise has no single density N, so the model has no "
                "E/N. Use white noise for equivalent noise, or fit for each band's efficiency."
            )
        e_over_n = self._positive("e_over_n")
        rows = rows[~np.isnan(e_over_n[rows])]
        if not rows.size:
            return Estimate(status=Status.NO_MODEL_THRESHOLD)
        model = np.exp(np.log(e_over_n[rows]).mean())
        # A model's conditions share their simulated noise, so averaging leaves its error as it is.
        log_se = 2 * self.log_se(Scale("energy"))[rows].mean()
        ratios = e_over_n_ratio(model, log_se, [slope.value, slope.low, slope.high])
        value, low, high = ratios.tolist()
        return Estimate(value, low, high, slope.status)

    def _scale(self, row: int, definition: str | None) -> Scale | None:
        """What the levels are, as told or as this table says. None if neither says."""
        noise_sd = self._noise_sd(row)
        if not (definition := definition or self.text("definition", row)):
            return None
        if definition not in get_args(Definition):
            advice = suggest(definition, get_args(Definition))
            raise InputError(f"There is no definition of efficiency '{definition}'. {advice}")
        scale = Scale(cast(Definition, definition), noise_sd)
        if scale.has_target and np.isnan(noise_sd):
            self.table.refuse(row, "excess_variance needs the target's SD, in a column noise_sd.")
        return scale

    def matches_on(self, name: str) -> bool:
        """In a person's table, a column named observer holds people."""
        return name in self.table and name.casefold() != "observer"

    def text(self, name: str, row: int) -> str:
        return self.table.text(name)[row] if name in self.table else ""

    def _positive(self, name: str) -> Floats:
        values = self.table.numbers(name)
        problem = "is negative. Efficiency needs plain units, not logs or decibels."
        self.table.require(~(values < 0), name, problem)
        return np.where(values > 0, values, np.nan)

    def _optional(self, name: str) -> Floats:
        return self.table.numbers(name) if name in self.table else np.full(len(self.table), np.nan)

    def log_se(self, scale: Scale) -> Floats:
        """The standard error of each log threshold strength; 0 where no interval is given."""
        with np.errstate(divide="ignore", invalid="ignore"):
            span = scale.strength(self._optional("high")) / scale.strength(self._optional("low"))
            return np.nan_to_num(np.abs(np.log(span)) / (2 * Z95), posinf=0)


@dataclass(frozen=True)
class Model:
    """The row of a reference that one group is set against."""

    reference: Reference
    row: int
    criterion: float
    threshold: float
    noise_sd: float  # NaN where the table gives none
    task: ModelTask
    scale: Scale | None  # None where only the curve's direction can tell

    @property
    def trouble(self) -> str:
        """The row's status in its own words, unless that is ok."""
        status = self.reference.text("status", self.row)
        return "" if status == Status.OK else status

    def on(self, scale: Scale) -> Threshold:
        """With an interval that is even in log strength, since a table's ends may be rounded."""
        if np.isnan(self.threshold):
            return Threshold(
                Estimate(status=Status.NO_MODEL_THRESHOLD), self.criterion, scale=scale
            )
        margin = Z95 * self.reference.log_se(scale)[self.row]
        strengths = scale.strength(self.threshold) * np.exp([0, -margin, margin])
        return Threshold(
            in_levels(scale, Estimate(*strengths.tolist())), self.criterion, scale=scale
        )


def _same(first: Label, second: Label) -> bool:
    a, b = str(first), str(second)
    if band_edges(a) and band_edges(b):
        return band_edges(a) == band_edges(b)
    if isinstance(first, str) and isinstance(second, str):
        return a.casefold() == b.casefold()
    return is_number(a) and is_number(b) and isclose(to_number(a), to_number(b), rel_tol=1e-6)
