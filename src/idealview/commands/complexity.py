"""`complexity`: the threshold against the number of random stored views."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from idealview import limits, threads
from idealview.analysis.complexity import SAMPLES, across_samples, levelling_off
from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import labels_of
from idealview.analysis.threshold import in_levels
from idealview.config.condition import Condition
from idealview.config.study import Study, StudyLike
from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.files import StrPath, refuse_existing, staged_results
from idealview.io.tables import write_tables
from idealview.progress import track
from idealview.simulation.stored_views import stored_view_thresholds


@dataclass(frozen=True, eq=False)
class Complexity:
    """The tables that `complexity` writes, each under the name of its file."""

    complexity: pd.DataFrame
    thresholds: pd.DataFrame


class _Cell(NamedTuple):
    title: str
    level_label: str
    curves: pd.DataFrame
    summary: pd.Series


def complexity(
    study: StudyLike,
    *,
    out: StrPath | None = None,
    max_views: int = 4096,
    tolerance: float = 0.1,
    workers: int | None = None,
    overwrite: bool = False,
) -> Complexity:
    """Find how many random views of a study's objects stand for all poses.

    Parameters
    ----------
    study
        A `Study`, a dict or a path. It gives the objects, image, task and its strongest noise. Its
        views are not used.
    out
        A folder for the tables and report.html.
    max_views
        The most views to store of an object.
    tolerance
        How near the plateau, in energy, counts as on it.
    workers
        How many cores to use. By default, all.
    overwrite
        Replace earlier output.

    Examples
    --------
    >>> import idealview as iv
    >>> study = {"objects": {}, "noise": {"kind": "vertex"}, "observers": {"ideal": {}}}
    >>> iv.complexity(study, max_views=2).thresholds.stored_views.tolist()
    [1, 1, 2, 2]
    """
    if max_views < 1:
        raise InputError(f"max_views: {max_views} is too few. Use 1 or more.")
    limits.check(max_views, limits.VIEWS, "views", "Lower max_views.")
    if not 0 < tolerance < 1:
        raise InputError(f"tolerance: {tolerance:g} is not between 0 and 1. For 10%, give 0.1.")
    study = Study.of(study)
    refuse_existing(out, overwrite=overwrite, folder=True)
    with threads.using(workers), study.located():
        cells = [_cell(Experiment.of(each), max_views, tolerance) for each in study.cells]
    result = Complexity(
        pd.DataFrame([cell.summary for cell in cells]),
        pd.concat([cell.curves for cell in cells], ignore_index=True),
    )
    if out is not None:
        from idealview.report.complexity import write_complexity_report

        with staged_results(out, overwrite=overwrite) as folder:
            write_complexity_report([*cells], tolerance, folder)
            write_tables(vars(result), folder)
    return result


def _cell(experiment: Experiment, max_views: int, tolerance: float) -> _Cell:
    study = experiment.study
    condition = max(study.conditions, key=lambda each: each.noise_sd or 0)
    rows, found = _measure(experiment, condition, max_views, tolerance)
    labels = labels_of(study, study.cell)
    return _Cell(
        f"{study.name} {study.cell_label}".strip(),
        condition.scale.label,
        pd.DataFrame([labels | row for row in rows]),
        pd.Series(labels | _columns("complexity", found)),
    )


def _columns(name: str, found: Estimate) -> dict[str, object]:
    return {name: found.value, "low": found.low, "high": found.high, "status": found.status.value}


def _measure(
    experiment: Experiment, condition: Condition, max_views: int, tolerance: float
) -> tuple[list[dict[str, object]], Estimate]:
    """Double the views until the two thresholds are within half the tolerance."""
    if not experiment.scene.learned.shapes:
        raise InputError("objects.paths: ready-made views have no other poses. Use 3D objects.")
    if condition.noise.is_absent:
        raise InputError("noise.sd: without noise the ideal has no threshold. Add a positive SD.")
    trials = max(experiment.study.simulation.trials // SAMPLES, 200)
    sizes = [2**power for power in range(max_views.bit_length())]
    rows, on_stored = [], []
    for views in track(sizes, "Storing views"):
        pairs = [
            stored_view_thresholds(experiment, condition, views, each, trials)
            for each in range(SAMPLES)
        ]
        strengths = np.array([[each.strength.value for each in pair] for pair in pairs])
        stored, fresh = map(across_samples, strengths.T)
        on_stored.append(stored)
        for tested_on, strength in (("stored", stored), ("fresh", fresh)):
            threshold = _columns("threshold", in_levels(condition.scale, strength))
            rows.append({"stored_views": views, "tested_on": tested_on} | threshold)
        if (stored.value / fresh.value) ** 2 > 1 - tolerance / 2:
            break
    return rows, levelling_off(sizes[: len(on_stored)], on_stored, fresh, tolerance)
