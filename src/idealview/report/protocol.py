"""What was run in one design, by its records. The words are in templates/protocol.html."""

from collections import Counter
from typing import Any, NamedTuple

from idealview.analysis.findings import Findings, SessionFacts, reasons_left_out
from idealview.analysis.rows import grouped
from idealview.config.session import Training
from idealview.config.stimuli import DEFAULT_SIZE_DEG
from idealview.config.study import Study
from idealview.experiments.block_order import williams_square

_ON_SCREEN = ("lab", "pilot")


class RecordedSession(NamedTuple):
    participant: str
    mode: str
    study: Study
    facts: SessionFacts
    valid_trials: int


class BalancedOrders(NamedTuple):
    size: int  # how many orders there are in the Latin square
    are_equally_used: bool


class Protocol:
    def __init__(self, findings: Findings) -> None:
        self.findings, self.study = findings, findings.study
        self.training = self.study.training or Training()
        self.trials, self.displays, self.fits = findings.trials, findings.displays, findings.overall
        self.sessions = [
            RecordedSession(who, rows["mode"].iloc[0], study, facts, int(rows.valid.sum()))
            for who, name, study, rows in findings.sessions()
            for facts in [findings.session_facts.get((who, name), SessionFacts())]
        ]
        self.by_mode = grouped(self.sessions, lambda session: session.mode)
        # Only of these do we know the display, the training and the timing.
        self.on_screen = [session for session in self.sessions if session.mode in _ON_SCREEN]
        mixed = self.study.design.interleave
        constant = {key for session in self.sessions for key in session.facts.constant}
        self.interleaved = [key for key in mixed if key not in constant]
        self.blocked = [key for key in self.study.cell if key not in mixed]
        # Trials by reason. An experimenter's own reasons are in quotation marks.
        self.left_out: dict[str, int] = reasons_left_out(self.trials).value_counts().to_dict()

    @property
    def size_deg(self) -> float | None:
        objects = self.study.objects
        return objects.size_deg or (None if objects.kind == "files" else DEFAULT_SIZE_DEG)

    @property
    def is_rendered(self) -> bool:
        return bool(self.trials.azimuth_deg.notna().any())

    @property
    def learned_poses(self) -> Any:
        """Those that the study lists, or else the default, which the trials show."""
        if learned := self.study.views.learned:
            return learned
        shown = self.trials[self.trials.from_learned_deg < 0.01]
        poses = shown.filter(["azimuth_deg", "elevation_deg"]).round(2).drop_duplicates()
        return poses.to_numpy().tolist()

    @property
    def noise_descriptions(self) -> list[str]:
        """At each size that a display gave the stimuli."""
        ratios = [facts["size_ratio"] for facts in self.displays] or [1]
        return list(dict.fromkeys(map(self.study.noise.description, ratios)))

    @property
    def interleaves_tasks(self) -> bool:
        return any(key in ("task", "task.kind") for key in self.interleaved)

    @property
    def break_intervals(self) -> list[int]:
        """A block of interleaved cells is longer than this cell, by how much we cannot tell."""
        intervals = dict.fromkeys(each.study.session.break_every for each in self.on_screen)
        return [n for n in intervals if n and (self.interleaved or n < self.study.session_trials)]

    @property
    def in_balanced_order(self) -> list[RecordedSession]:
        return [e for e in self.sessions if e.study.design.order == "balanced" and e.facts.blocks]

    @property
    def balanced_orders(self) -> BalancedOrders:
        """Each mode is analysed apart, and so must be balanced on its own."""
        sessions = self.in_balanced_order
        count = len(williams_square(len(sessions[0].facts.blocks)))
        by_mode = grouped(sessions, lambda session: session.mode).values()
        uses = [Counter(repr(each.facts.blocks) for each in of_mode) for of_mode in by_mode]
        return BalancedOrders(count, all(len(n) == count and len({*n.values()}) == 1 for n in uses))

    @property
    def has_exclusions(self) -> bool:
        return any(reason.startswith("“") for reason in self.left_out)

    @property
    def short_sessions(self) -> int:
        return sum(each.valid_trials < each.study.session_trials for each in self.sessions)

    @property
    def fits_without_threshold(self) -> int:
        return sum(not person.estimate.value > 0 for person in self.fits)
