"""The tidy tables of thresholds and efficiencies. docs/efficiency.md describes the columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from idealview.analysis.efficiency import efficiency
from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings, PersonThreshold
from idealview.analysis.rows import Row, condition_cells
from idealview.scales import Condition


def thresholds_table(findings: Sequence[Findings]) -> pd.DataFrame:
    rows = []
    for each in findings:
        nobody = dict.fromkeys(["participant", "session", "mode"] if each.people else [])
        rows += [
            each.labels
            | _who(person)
            | _threshold_cells(each, "participant", person.condition, person.estimate)
            | {"best_accuracy": person.best_accuracy, "trials": len(person.trials)}
            for person in each.people
        ]
        rows += [
            each.labels
            | nobody
            | _threshold_cells(each, model.observer, model.condition, model.estimate)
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
            for model in each.models_in(person.condition):
                found = efficiency(person, model, criterion)
                rows.append(
                    each.labels
                    | _who(person)
                    | condition_cells(person.condition)
                    | {
                        "observer": model.observer,
                        "efficiency": found.value,
                        "low": found.low,
                        "high": found.high,
                        "definition": each.study.definition,
                        "status": found.status,
                        "criterion": criterion,
                        "model_best_accuracy": model.best_accuracy,
                        "participant_best_accuracy": person.best_accuracy,
                        "false_assumptions": "; ".join(model.false_assumptions) or None,
                    }
                )
    return pd.DataFrame(rows)


def in_levels(condition: Condition, strength: Estimate) -> Estimate:
    """A threshold in strength, as contrast or jitter SD."""
    value, low, high = condition.scale.level([strength.value, strength.low, strength.high]).tolist()
    if condition.scale.definition == "variance":
        low, high = high, low
    return Estimate(value, low, high, strength.status)


def _who(person: PersonThreshold) -> Row:
    return {"participant": person.participant, "session": person.session, "mode": person.mode}


def _threshold_cells(
    findings: Findings, observer: str, condition: Condition, strength: Estimate
) -> Row:
    found = in_levels(condition, strength)
    cells = {
        "observer": observer,
        **condition_cells(condition),
        "criterion": findings.study.task.criterion,
        **found.cells("threshold"),
        "definition": findings.study.definition,
        "task": findings.study.task.kind,
        "chance": findings.study.chance,
    }
    if findings.study.noise.kind == "pixel":
        energy = findings.energy_deg2(condition.views, found.value)
        density = findings.noise_density_deg2(condition)
        cells["e_over_n"] = energy / density if density else np.nan
        cells |= {"energy_deg2": energy, "noise_density_deg2": density}
        cells["unit_energy_deg2"] = findings.energy_deg2(condition.views, 1.0)
    return cells
