"""The tidy tables of thresholds and efficiencies. docs/efficiency.md describes the columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from idealview.analysis.bands import BAND
from idealview.analysis.efficiencies import efficiency
from idealview.analysis.findings import Findings
from idealview.analysis.rows import Row, condition_cells
from idealview.analysis.study_thresholds import ModelThreshold, PersonThreshold


def thresholds_table(findings: Sequence[Findings]) -> pd.DataFrame:
    rows = []
    for each in findings:
        rows += [
            each.labels
            | _who(person)
            | _threshold_cells(each, "participant", person)
            | {"best_accuracy": person.best_accuracy, "trials": len(person.trials)}
            for person in each.people
        ]
        rows += [
            each.labels
            | (
                {"participant": model.participant, "session": None, "mode": None}
                if each.people
                else {}
            )
            | _threshold_cells(each, model.observer, model)
            | {
                "best_accuracy": model.best_accuracy,
                "chosen": "; ".join(f"{key} = {value}" for key, value in model.chosen.items())
                or None,
                "false_assumptions": "; ".join(model.false_assumptions) or None,
            }
            for model in each.models
        ]
    return pd.DataFrame(rows)


def efficiency_table(findings: Sequence[Findings]) -> pd.DataFrame:
    rows = []
    for each in findings:
        criterion = each.study.task.criterion
        for person in each.people:
            for model in each.models_in(person.condition, person.participant):
                estimate = efficiency(person, model)
                rows.append(
                    each.labels
                    | _who(person)
                    | condition_cells(person.condition)
                    | {
                        "observer": model.observer,
                        "efficiency": estimate.value,
                        "low": estimate.low,
                        "high": estimate.high,
                        "definition": each.study.definition,
                        "status": estimate.status.value,
                        "criterion": criterion,
                        "model_best_accuracy": model.best_accuracy,
                        "participant_best_accuracy": person.best_accuracy,
                        "false_assumptions": "; ".join(model.false_assumptions) or None,
                    }
                )
    return pd.DataFrame(rows)


def _who(person: PersonThreshold) -> Row:
    return {"participant": person.participant, "session": person.session, "mode": person.mode}


def _threshold_cells(
    findings: Findings, observer: str, threshold: PersonThreshold | ModelThreshold
) -> Row:
    condition, estimate = threshold.condition, threshold.estimate
    cells = {
        "observer": observer,
        **condition_cells(condition),
        "criterion": findings.study.task.criterion,
        **estimate.cells("threshold"),
        "definition": findings.study.definition,
        "task": findings.study.task.kind,
        "chance": findings.study.chance,
    }
    if condition.noise.on_vertices:
        return cells
    energy, unit_energy = (
        findings.energy_deg2(condition.views, contrast, threshold.participant)
        for contrast in (estimate.value, 1.0)
    )
    if condition.noise.is_white:
        density = findings.noise_density_deg2(condition)
        cells["e_over_n"] = energy / density if density else np.nan
        cells |= {"energy_deg2": energy, "noise_density_deg2": density}
    else:
        if threshold.setup[BAND] and BAND not in findings.labels:  # so that `fit` can check it
            cells[BAND] = str(threshold.setup[BAND])
        cells["energy_deg2"] = energy
    return cells | {"unit_energy_deg2": unit_energy}
