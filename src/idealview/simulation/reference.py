"""The model that a table from elsewhere is compared with: read, or simulated from a study."""

from pathlib import Path

import pandas as pd

from idealview.analysis.external.reference import Reference
from idealview.errors import InputError, located
from idealview.files import StrPath
from idealview.io.tables import read_table
from idealview.io.tables.frames import FrameTable
from idealview.io.tables.sources import Source


def load_reference(ideal: Source | None, study: StrPath | None, observer: str) -> Reference | None:
    """The model's thresholds, from a table or simulated from a study."""
    if ideal is not None and study is not None:
        raise InputError("Give the ideal's thresholds with --ideal or with --study, not both.")
    if study is not None:
        return Reference(FrameTable.of(_simulated(Path(study), observer), str(study)), observer)
    if isinstance(ideal, pd.DataFrame):
        return Reference(FrameTable.of(ideal), observer)
    return None if ideal is None else Reference(read_table(ideal, ["criterion"]), observer)


def _simulated(path: Path, observer: str) -> pd.DataFrame:
    """The thresholds of one observer, which the study need not list."""
    from idealview.analysis.tables import thresholds_table
    from idealview.config.study import Study
    from idealview.experiments.experiment import Experiment
    from idealview.simulation.findings import model_findings

    study, *others = Study.load(path).cells
    if others:
        raise InputError(f"{path} is a sweep. Simulate it, and pass its table as --ideal.")
    with located(path):
        study.check_observer(observer, f"--observer {observer}")
        findings = model_findings(Experiment.of(study), [observer], {}, pictures=False)
    if findings.notes:  # a user's own observer has failed
        raise InputError(findings.notes[0])
    return thresholds_table([findings])
