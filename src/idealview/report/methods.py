"""What the methods may say was done. The words are in templates/protocol.html and methods.html."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from idealview.analysis.findings import Findings, reasons_left_out
from idealview.analysis.psychometric.by_stimulus import MeanRises
from idealview.analysis.results import Results
from idealview.analysis.rows import grouped
from idealview.analysis.status import Status
from idealview.analysis.trialwise.resemblance import COLUMNS
from idealview.config.session import Training
from idealview.config.stimuli import DEFAULT_SIZE_DEG
from idealview.config.study import Study
from idealview.report.page import paragraphs
from idealview.report.titles import Titles


@dataclass(frozen=True, eq=False)
class Protocol:
    """What happened in one study, by its records."""

    findings: Findings

    @property
    def session_studies(self) -> list[Study]:
        return [study for _, _, study, _ in self.findings.sessions()]

    @property
    def samples(self) -> dict[str, tuple[int, int]]:
        """The number of participants and of sessions, by mode."""
        return {
            mode: (rows.participant.nunique(), rows.groupby(["participant", "session"]).ngroups)
            for mode, rows in self.findings.trials.groupby("mode", sort=False)
        }

    @property
    def has_people(self) -> bool:
        return any(person.mode != "simulated" for person in self.findings.people)

    @property
    def size_deg(self) -> float | None:
        objects = self.findings.study.objects
        return objects.size_deg or (None if objects.kind == "files" else DEFAULT_SIZE_DEG)

    @property
    def is_rendered(self) -> bool:
        return bool(self.findings.trials.azimuth_deg.notna().any())

    @property
    def learned_poses(self) -> Any:
        """Those that the study lists, or else the default, which the trials show."""
        if learned := self.findings.study.views.learned:
            return learned
        shown = self.findings.trials[self.findings.trials.from_learned_deg < 0.01]
        poses = shown.filter(["azimuth_deg", "elevation_deg"]).round(2).drop_duplicates()
        return poses.to_numpy().tolist()

    @property
    def noise_descriptions(self) -> list[str]:
        """At each size that a display gave the stimuli."""
        ratios = [facts["size_ratio"] for facts in self.findings.displays] or [1]
        return list(dict.fromkeys(map(self.findings.study.noise.description, ratios)))

    @property
    def training(self) -> Training:
        return self.findings.study.training or Training()

    @property
    def break_intervals(self) -> list[int]:
        intervals = dict.fromkeys(study.session.break_every for study in self.session_studies)
        return [each for each in intervals if 0 < each < self.findings.study.session_trials]

    @property
    def left_out(self) -> dict[str, int]:
        """Trials by reason. An experimenter's own reasons are in quotation marks."""
        return reasons_left_out(self.findings.trials).value_counts().to_dict()

    @property
    def has_exclusions(self) -> bool:
        return any(reason.startswith("“") for reason in self.left_out)

    @property
    def short_sessions(self) -> int:
        sessions = self.findings.sessions()
        return sum(int(rows.valid.sum()) < study.session_trials for _, _, study, rows in sessions)

    @property
    def fits_without_threshold(self) -> int:
        return sum(not person.estimate.value > 0 for person in self.findings.overall)


class Paragraph(NamedTuple):
    title: str
    sentences: list[str]
    like: str = ""  # the study whose paragraph holds all that this one leaves out


class Analyses(NamedTuple):
    """Those that gave a result."""

    by_stimulus: bool
    equivalent_noise: bool
    trends: bool
    groups: bool
    object_sets: bool
    trialwise: set[str]


def methods_paragraphs(results: Results, titles: Titles) -> list[str]:
    """One for each study, then one on the analysis. A study's variants give only what differs."""
    studies = []
    for first, *variants in grouped(titles, lambda each: each.study.name).values():
        base = _topics(first)
        studies.append(Paragraph(titles[first], base))
        for variant in variants:
            topics = _topics(variant)
            changed = [new for new, old in zip(topics, base, strict=True) if new != old]
            if all(changed):
                studies.append(Paragraph(titles[variant], changed, like=titles[first]))
            else:  # it lacks a topic that the first has, and so is not "as" the first
                studies.append(Paragraph(titles[variant], topics))
    return paragraphs("methods.html", "methods", studies, _analyses(results, titles))


def _topics(findings: Findings) -> list[str]:
    return paragraphs("protocol.html", "protocol", Protocol(findings))


def _analyses(results: Results, titles: Titles) -> Analyses:
    fits = (point.person.fit for point in results.points)
    return Analyses(
        by_stimulus=any(fit and isinstance(fit.curves.rises, MeanRises) for fit in fits),
        equivalent_noise=bool(results.noise),
        trends=any(trend.model in ("line", "parabola") for trend in results.trends),
        groups=bool(results.groups),
        object_sets=any(row["object_sets"] > 1 for group in results.groups for row in group.rows),
        trialwise={
            name
            for findings in titles
            for person in findings.resemblances
            for name in COLUMNS
            if {Status.OK, Status.UNBOUNDED} & {*getattr(person, name).get("status", ())}
        },
    )
