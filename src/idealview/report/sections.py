"""What a report says of one study."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.figure import Figure

from idealview.analysis.findings import Findings, reasons_left_out
from idealview.analysis.points import Point
from idealview.analysis.rows import grouped
from idealview.analysis.tables import thresholds_table
from idealview.analysis.trends.axes import FROM_LEARNED
from idealview.plot import layout
from idealview.plot import responses as response_plots
from idealview.plot import sessions as plots
from idealview.plot.labels import condition_name
from idealview.report import wording
from idealview.report.claims import model_trouble, result_sentence
from idealview.report.knowledge import observer_sentences
from idealview.report.page import Block, Grid, Notice, Plot, Section

_MODE_NOTICES = {
    "simulated": "Simulated data: a model answered these trials, not a person.",
    "pilot": "Pilot data: the display was not held to a calibration, so contrast, size and timing "
    "are nominal.",
}
_THRESHOLD_COLUMNS = [
    "participant",
    "session",
    "observer",
    "views",
    "noise_sd",
    "threshold",
    "low",
    "high",
    "e_over_n",
    "status",
    "chosen",
]
_MOST_OPEN_CONDITIONS = 2  # with more, the results in words are folded
_LEAST_ANGLES = 3


def mode_notices(findings: Sequence[Findings]) -> list[Notice]:
    modes = {person.mode for each in findings for person in each.people}
    start = "Some sessions are marked. " * (len(modes) > 1)
    return [Notice(start + text) for mode, text in _MODE_NOTICES.items() if mode in modes]


def opening(findings: Findings, title: str) -> list[Block | Section]:
    """The design, the stimuli and the observers."""
    blocks: list[Block | Section] = [wording.design_sentence(findings.study)]
    if findings.gallery:
        caption = "The learned and tested views, without noise, and examples of trials."
        blocks.append(Plot(f"{title} stimuli", plots.gallery_figure(findings.gallery), caption))
    return [*blocks, observer_sentences(findings)]


def model_section(findings: Findings, title: str) -> Section:
    study = findings.study
    curves = Plot(
        f"{title} curves",
        plots.curves_figure(findings),
        "Each observer's simulated accuracy. The grey line is the criterion."
        + left_out_panels(len(study.conditions)),
    )
    troubles = [
        f"{condition_name(study, model.condition)}: " + model_trouble(model, study)
        for model in findings.models
        if model.estimate.status != "ok"
    ]
    return Section("Simulated observers", [curves, troubles])


def participant_section(points: list[Point], title: str, *, in_group: bool) -> Section:
    """In a group, whose figure has everyone's efficiency, the section is shorter and folded."""
    findings, name = points[0].findings, wording.person_name(points[0].person)
    study, conditions = findings.study, grouped(points, lambda point: point.person)
    blocks: list[Block | Section] = [
        Plot(
            f"{title} {name} curves",
            plots.curves_figure(findings, list(conditions)),
            "The participant's data (larger dots hold more trials) and fitted curve with its band, "
            "beside each observer's simulated accuracy. The grey line is the criterion."
            + left_out_panels(len(conditions)),
        )
    ]
    if not in_group:
        figure = plots.efficiency_figure(points)
        blocks.append(Plot(f"{title} {name} efficiency", figure, efficiency_caption(points)))
    words: list[Block] = []
    for person, own in conditions.items():
        heading = f"Test set {condition_name(study, person.condition)}:"
        words += [heading, [result_sentence(point) for point in own]]
    if len(conditions) > _MOST_OPEN_CONDITIONS and not in_group:
        return Section(f"Participant {name}", [*blocks, Section("In words", words, folded=True)])
    return Section(f"Participant {name}", [*blocks, *words], folded=in_group)


def efficiency_caption(points: Sequence[Point]) -> str:
    definition = wording.DEFINITIONS[points[0].findings.study.definition]
    return (
        f"Efficiency is {definition}. Above 100%, the participant does better than the model. "
        "Intervals include the model's Monte Carlo error."
    ) + f" {layout.OFF_SCALE_KEY}" * any(pd.isna(point.found.value) for point in points)


def left_out_panels(count: int) -> str:
    most = layout.MOST_PANELS
    return f" These are the first {most} of {count} panels; the tables hold all." * (count > most)


def responses_section(findings: Findings, title: str, tables: dict[str, pd.DataFrame]) -> Section:
    modes = dict.fromkeys(person.mode for person in findings.people)
    blocks = []
    for mode in modes:
        own = {
            name: table[table["mode"].fillna(mode) == mode]
            for name, table in tables.items()
            if len(table) and mode in table["mode"].to_numpy()
        }
        for kind, figure, caption in _response_figures(findings, own):
            mark = f" ({mode} data)" * (len(modes) > 1)
            blocks.append(Plot(f"{title} {kind}{mark}", figure, caption + mark))
    return Section("Responses", blocks)


def thresholds_section(findings: Findings, *, folded: bool = False) -> Section:
    table = thresholds_table([findings]).filter(_THRESHOLD_COLUMNS).dropna(axis=1, how="all")
    unit = findings.study.conditions[0].scale.label
    return Section("Thresholds", [Grid(table, f"{unit} at threshold, with its interval.")], folded)


def exclusions_section(findings: Findings) -> Section:
    """Every trial that was left out of the fits, counted by session and reason."""
    lines = []
    for participant, session, study, rows in findings.sessions():
        reasons = Counter(reasons_left_out(rows))
        reasons["second pass"] = int((rows.valid & rows.repeat_of.notna()).sum())
        left_out = ", ".join(f"{count} for {reason}" for reason, count in (+reasons).items())
        missing = study.session_trials - (rows.valid | rows.flag.isna()).sum()
        lines.append(
            f"{participant}, session {session}: {len(rows) - reasons.total()} of {len(rows)} "
            f"trials were fitted. Left out: {left_out or 'none'}."
            + f" The session is unfinished, with {missing} trials to go."
            * int(missing > 0)
        )
    return Section("Trials and exclusions", [lines])


def _response_figures(
    findings: Findings, tables: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, Figure, str]]:
    study = findings.study
    people = max((table.participant.nunique() for table in tables.values()), default=0)
    means = ""
    if people > 1:
        means = f" Black dots are means, with t intervals, over those of {people} who have a value."
    if (table := tables.get("viewpoint")) is not None:
        matched, same = (table[table.basis == basis] for basis in ("matched", "same_trials"))
        if matched[FROM_LEARNED].nunique() >= _LEAST_ANGLES:
            base = matched.sort_values(FROM_LEARNED, kind="stable").views.iloc[0]
            yield (
                "viewpoint",
                response_plots.viewpoint_figure(study, matched, ["noise_sd"]),
                f"Generalisation over viewpoint. Each observer is held at its own threshold level "
                f"for the test set {base}, and is left out if it has none. Accuracy at that level "
                "is read from each test set's curve, and drawn at the set's mean angle."
                + means
                + left_out_panels(2 * matched.noise_sd.nunique()),
            )
        varied = same[same.groupby("views")[FROM_LEARNED].transform("nunique") >= _LEAST_ANGLES]
        if len(varied):
            yield (
                "viewpoint within sets",
                response_plots.viewpoint_figure(study, varied, ["views", "noise_sd"]),
                "Viewpoints within a test set, over all the levels shown. The models answered the "
                "very same trials, so an efficient one may be at ceiling. Levels differ between "
                "test sets: compare within a panel."
                + means
                + left_out_panels(2 * varied.groupby(["views", "noise_sd"], dropna=False).ngroups),
            )
    if (table := tables.get("detection")) is not None:
        yield (
            "detection",
            response_plots.detection_figure(study, table[table.observer == "participant"]),
            "d′ and bias over all the levels shown in each condition. A bias above 0 leans to no."
            + " The staircase holds d′ near one value, so compare conditions by threshold."
            * any(own.procedure.kind != "constant" for _, _, own, _ in findings.sessions())
            + means,
        )
    if (table := tables.get("confusion")) is not None:
        yield (
            "confusions",
            response_plots.confusion_figure(study, table[table.observer == "participant"]),
            "Confusions: the percentage of each object's trials that drew each response, from "
            "white for 0 to black for 100, over all levels"
            + f" and {people} participants" * (people > 1)
            + ". Objects are numbered from 0."
            + left_out_panels(table.views.nunique()),
        )
