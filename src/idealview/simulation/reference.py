"""The model that a table from elsewhere is compared with: read, or simulated from a study."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from idealview.analysis.external.reference import Reference
from idealview.errors import InputError
from idealview.io.tables import read_table
from idealview.io.tables.frames import FrameTable
from idealview.io.tables.sources import Source

if TYPE_CHECKING:
    from idealview.config.study import StudyLike


def load_reference(
    ideal: Source | None, study: "StudyLike | None", observer: Any
) -> Reference | None:
    """The model's thresholds. A user's own `observer` may be a class or an instance."""
    if ideal is not None and study is not None:
        raise InputError("Give the ideal's thresholds with --ideal or with --study, not both.")
    if study is not None:
        return _simulated(study, observer)
    if ideal is None:
        return None
    if isinstance(ideal, pd.DataFrame):
        return Reference(FrameTable.of(ideal), _name_of(observer))
    return Reference(read_table(ideal, ["criterion"]), _name_of(observer))


def _name_of(observer: Any) -> str:
    if isinstance(observer, str):
        return observer
    from idealview.observers.registry import name_of

    return name_of(observer)


def _simulated(given: "StudyLike", observer: Any) -> Reference:
    """The thresholds of one observer, which the study need not list."""
    from idealview.analysis.tables import thresholds_table
    from idealview.config.study import Study
    from idealview.experiments.experiment import Experiment
    from idealview.simulation.findings import model_findings

    study, name = Study.of(given), _name_of(observer)
    where = str(study.path or "The study")
    if len(study.cells) > 1:
        raise InputError(f"{where} is a sweep. Simulate it, and pass its table as --ideal.")
    if study.design.objects_by_participant:
        raise InputError(
            f"{where} gives each participant objects of their own, so a model's threshold differs "
            "between them. Use analyze, or pass its thresholds.csv as --ideal, --by participant."
        )
    with study.located():
        if not isinstance(observer, str):
            study = study.with_observers({name: observer})
        study.check_observer(name, f"--observer {name}")
        findings = model_findings(Experiment.of(study.cells[0]), [name], {}, pictures=False)
    if findings.notes:  # a user's own observer has failed
        raise InputError(findings.notes[0])
    return Reference(FrameTable.of(thresholds_table([findings]), where), name)
