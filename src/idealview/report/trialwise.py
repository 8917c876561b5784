"""The trial-by-trial analyses of one study. The words are in templates/trialwise.html."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from idealview.analysis.findings import Findings
from idealview.analysis.rows import Row, condition_key
from idealview.analysis.status import Status
from idealview.analysis.trialwise.resemblance import Resemblance
from idealview.config.study import Study
from idealview.plot import trialwise as plots
from idealview.report.page import Plot
from idealview.report.titles import participant_name

_MOST_DRAWN = 4  # participants


class Ranking(NamedTuple):
    """Rows of one participant's model comparison, the best first."""

    person: Resemblance
    status: str
    best: Any
    tied: list[Any]
    worse: list[Any]


class DoublePass(NamedTuple):
    person: Resemblance
    row: Row
    best_agreement: float  # of any observer with the participant


@dataclass(frozen=True, eq=False)
class Trialwise:
    findings: Findings
    title: str

    @property
    def rankings(self) -> list[Ranking]:
        return [_ranking(each) for each in self.findings.resemblances if len(each.comparison)]

    @property
    def double_passes(self) -> list[DoublePass]:
        return [
            DoublePass(person, row, _best_agreement(person, row))
            for person in self.findings.resemblances
            for row in person.double_pass.to_dict("records")
        ]

    @property
    def with_images(self) -> list[Resemblance]:
        return [person for person in self.findings.resemblances if person.images]

    def comparison_plots(self) -> Iterator[tuple[str, Plot]]:
        people = [each.person for each in self.rankings if each.status != Status.TOO_FEW_TRIALS]
        return self._plots(people, "comparison", plots.comparison_figure)

    def classification_plots(self) -> Iterator[tuple[str, Plot]]:
        return self._plots(self.with_images, "classification", plots.classification_figure)

    def _plots(
        self, people: list[Resemblance], kind: str, draw: Callable[[Study, Resemblance], Figure]
    ) -> Iterator[tuple[str, Plot]]:
        for person in people[:_MOST_DRAWN]:
            name = participant_name(person.participant, person.mode)
            yield name, Plot(f"{self.title} {name} {kind}", draw(self.findings.study, person))


def _ranking(person: Resemblance) -> Ranking:
    table = person.comparison
    rows = list(table.sort_values("difference", ascending=False, kind="stable").itertuples())
    tied, worse = ([row for row in rows if row.verdict == each] for each in ("tied", "worse"))
    return Ranking(person, table.status.iloc[0], rows[0], tied, worse)


def _best_agreement(person: Resemblance, double_pass: Row) -> float:
    agreements = [
        row["agreement"]
        for row in person.consistency.to_dict("records")
        if condition_key(row) == condition_key(double_pass) and not math.isnan(row["agreement"])
    ]
    return max(agreements, default=math.nan)
