"""Every efficiency with what it was measured on: the input of curves and group statistics."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from idealview.analysis.efficiencies import efficiency
from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings
from idealview.analysis.group.means import Sample
from idealview.analysis.rows import Row
from idealview.analysis.status import Status
from idealview.analysis.study_thresholds import ModelThreshold, PersonThreshold
from idealview.config.built_in_names import CEILING
from idealview.config.settings import differences, flattened

Design = tuple[tuple[str, Any], ...]  # the settings that vary, each with its value

# These pick the objects, list the conditions or set only the precision.
_NOT_DESIGN = ("seed", "objects.paths", "noise.sd", "noise.sd_deg", "task.trials")
# These say how the cells were met. The second follows from what is swept.
_ORDERING = ("design.order", "views.interleaved")
_TRAITS = ("efficiency", "lapse", "equivalent_noise_sd")  # of a simulated participant


@dataclass(frozen=True, eq=False)
class Point:
    """One participant against one model, in one condition."""

    findings: Findings
    design: Design
    person: PersonThreshold
    model: ModelThreshold
    efficiency: Estimate
    log_se: float  # of ln efficiency, from the participant's trials alone
    overall: bool  # False for one session of several

    @property
    def views(self) -> str:
        return self.person.condition.views

    @property
    def noise_sd(self) -> float | None:
        return self.person.condition.noise_sd

    @property
    def is_in_noise(self) -> bool:
        return not self.person.condition.noise.is_absent

    @property
    def object_set(self) -> str:
        study = self.findings.study
        seed = study.seed if study.objects.are_generated else 0
        return repr((seed, study.objects.paths, self.model.participant))

    @property
    def model_log_se(self) -> float:
        """The Monte Carlo error of ln efficiency."""
        return 2 * self.model.strength.log_se

    @cached_property
    def beats_model(self) -> bool:
        """Whether a sound fit's whole interval is over 100%, or over all that the model reaches."""
        fit, status = self.person.fit, self.person.estimate.status
        if fit is None or status not in (Status.OK, Status.POOR_FIT, Status.ABOVE_CRITERION):
            return False
        if not self.model.is_fair_rival:
            return False
        if self.model.estimate.status != Status.CRITERION_NOT_REACHED:
            return self.efficiency.low > 1
        ceiling = max(self.findings.study.task.criterion, self.model.best_accuracy)
        return bool(fit.band([self.person.trials.strength.max()])[0][0] > ceiling)

    def sample(self, cell: int) -> Sample:
        return Sample(
            cell,
            self.person.participant,
            self.object_set,
            self.efficiency.value,
            self.log_se,
            (self.findings, self.views, self.model.participant),
            self.model_log_se,
        )


def points_of(findings: Sequence[Findings]) -> list[Point]:
    points = []
    for mode in dict.fromkeys(person.mode for each in findings for person in each.people):
        studies = [each for each in findings if any(p.mode == mode for p in each.people)]
        for each, design in zip(studies, _designs(studies, mode), strict=True):
            criterion, overall = each.study.task.criterion, set(each.overall)
            for person in (person for person in each.people if person.mode == mode):
                log_se = 2 * person.fit.log_threshold_se(criterion) if person.fit else math.nan
                points += [
                    Point(
                        each,
                        design,
                        person,
                        model,
                        efficiency(person, model),
                        log_se,
                        person in overall,
                    )
                    for model in each.models_in(person.condition, person.participant)
                ]
    return points


def shared_labels(points: Iterable[Point]) -> Row:
    """The columns that name the points' studies, empty where those differ."""
    labels = [each.labels for each in dict.fromkeys(point.findings for point in points)]
    names = " + ".join(dict.fromkeys(each["study"] for each in labels))
    return {
        key: value if all(each.get(key) == value for each in labels) else None
        for key, value in labels[0].items()
    } | {"study": names}


def participants(points: Iterable[Point]) -> list[str]:
    return list(dict.fromkeys(point.person.participant for point in points))


def without_threshold(points: Iterable[Point]) -> int:
    """How many of the points' participants have no threshold."""
    return len(participants(p for p in points if math.isnan(p.person.estimate.value)))


def reference_observer(names: Iterable[str]) -> str:
    """The observer to report against where there is room for one only."""
    listed = list(names)
    return CEILING if CEILING in listed else listed[0]


def _designs(studies: list[Findings], mode: str) -> list[Design]:
    tables = [flattened(each.study.model_dump(exclude={"name", "cell"})) for each in studies]
    ignored = {*_NOT_DESIGN, *_ORDERING, "simulation.trials"}
    for key in {key for table in tables for key in table}:
        if key.startswith("observers.") and not all(key in table for table in tables):
            ignored.add(key)
        if key.startswith("simulation.") and mode != "simulated":
            ignored.add(key)
    for key in (f"simulation.participant.{trait}" for trait in _TRAITS):
        held = {
            (person.participant, table[key])
            for each, table in zip(studies, tables, strict=True)
            for person in each.people
        }
        if len(held) == len(dict(held)):  # it differs between participants, and never within one
            ignored.add(key)
    varying = {key: row for key, row in differences(tables).items() if key not in ignored}
    return [
        tuple((key, _hashable(row[index])) for key, row in varying.items())
        for index in range(len(studies))
    ]


def _hashable(value: Any) -> Any:
    return str(value) if isinstance(value, list | dict) else value
