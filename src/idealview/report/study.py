"""What a report shows of one study. The words are in templates/study.html."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from idealview.analysis.findings import Findings, PersonThreshold, reasons_left_out
from idealview.analysis.points import Point
from idealview.analysis.results import Results
from idealview.analysis.rows import grouped
from idealview.analysis.tables import thresholds_table
from idealview.plot import sessions as plots
from idealview.report.claims import Verdict, verdict_of
from idealview.report.comparisons import GroupSection, is_shown_as_group, lacks_estimates
from idealview.report.page import Plot
from idealview.report.responses import ResponsePlot, response_plots
from idealview.report.titles import participant_name
from idealview.report.trialwise import Trialwise

_THRESHOLD_COLUMNS = [
    *("participant", "session", "observer", "views", "noise_sd"),
    *("threshold", "low", "high", "e_over_n", "status", "chosen"),
]


class ParticipantSection(NamedTuple):
    name: str
    curves: Plot
    efficiency: Plot | None  # None in a group, whose figure has everyone's
    verdicts: dict[PersonThreshold, list[tuple[Point, Verdict]]]


class SessionCounts(NamedTuple):
    participant: str
    session: str
    trials: int
    left_out: Counter[str]  # by reason
    to_go: int


@dataclass(frozen=True, eq=False)
class StudySection:
    findings: Findings
    title: str

    def stimuli(self) -> Plot:
        return Plot(f"{self.title} stimuli", plots.gallery_figure(self.findings.gallery))

    def model_curves(self) -> Plot:
        figure = plots.curves_figure(self.findings)
        return Plot(f"{self.title} curves", figure, len(self.findings.study.conditions))

    def thresholds(self) -> pd.DataFrame:
        return thresholds_table([self.findings]).filter(_THRESHOLD_COLUMNS)


@dataclass(frozen=True, eq=False)
class SessionsSection(StudySection):
    results: Results
    most_participants: int  # that are drawn; 0 for a section without any figure

    @property
    def groups(self) -> list[GroupSection]:
        return [
            GroupSection(group, self.title)
            for group in self.results.groups
            if group.points[0].findings is self.findings and not group.is_pooled
        ]

    @property
    def points_by_participant(self) -> dict[str, list[Point]]:
        points = (p for p in self.results.points if p.findings is self.findings and p.overall)
        return grouped(points, lambda p: participant_name(p.person.participant, p.person.mode))

    @property
    def trialwise(self) -> Trialwise:
        return Trialwise(self.findings, self.title)

    def participants(self) -> Iterator[ParticipantSection]:
        group_modes = {each.mode for each in self.groups if is_shown_as_group(each.group.points)}
        for name, points in list(self.points_by_participant.items())[: self.most_participants]:
            verdicts = grouped(((p, verdict_of(p)) for p in points), lambda pair: pair[0].person)
            figure, stem = plots.curves_figure(self.findings, [*verdicts]), f"{self.title} {name}"
            curves, efficiency = Plot(f"{stem} curves", figure, len(verdicts)), None
            if points[0].person.mode not in group_modes:
                figure = plots.efficiency_figure(points)
                efficiency = Plot(f"{stem} efficiency", figure, off_scale=lacks_estimates(points))
            yield ParticipantSection(name, curves, efficiency, verdicts)

    def responses(self) -> list[ResponsePlot]:
        return [*response_plots(self.findings, self.title, self.results.responses[self.findings])]

    def session_counts(self) -> Iterator[SessionCounts]:
        for participant, session, study, rows in self.findings.sessions():
            left_out = Counter(reasons_left_out(rows))
            left_out["second pass"] = int((rows.valid & rows.repeat_of.notna()).sum())
            to_go = study.session_trials - (rows.valid | rows.flag.isna()).sum()
            yield SessionCounts(participant, session, len(rows), +left_out, to_go)
