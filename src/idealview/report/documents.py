"""The order of each kind of report."""

from collections.abc import Sequence
from pathlib import Path

from idealview.analysis.findings import Findings
from idealview.analysis.results import Results
from idealview.analysis.rows import grouped
from idealview.analysis.tables import thresholds_table
from idealview.plot.style import styled
from idealview.report import comparisons, resemblance, sections, summary, wording
from idealview.report.methods import methods_paragraphs
from idealview.report.page import MODELS_ONLY, Block, Grid, Notice, Section, write_report

# Past these, a report has tables without figures, so that it stays quick to make and to read.
MOST_DRAWN_CELLS = 4
_MOST_DRAWN_STUDIES = 8
_MOST_DRAWN_PARTICIPANTS = 24  # over all the studies


def write_simulation_report(findings: Sequence[Findings], folder: Path) -> None:
    titles, drawn = wording.titles(findings), findings[:MOST_DRAWN_CELLS]
    with styled():
        blocks: list[Block | Section] = [
            MODELS_ONLY,
            *_notes(titles),
            comparisons.sweep_section(findings),
        ]
        for each in drawn:
            parts = [
                *sections.opening(each, titles[each]),
                sections.model_section(each, titles[each]),
                sections.thresholds_section(each),
            ]
            blocks.append(Section(titles[each], parts))
        if others := findings[len(drawn) :]:
            table = thresholds_table(others).loc[:, :"status"].drop(columns=["study", "criterion"])
            grid = Grid(table.dropna(axis=1, how="all"), "Thresholds, as in thresholds.csv.")
            blocks.append(Section(f"The other {wording.counted(len(others), 'cell')}", [grid]))
        write_report(folder, "Simulated observers", blocks)


def write_session_report(findings: Sequence[Findings], results: Results, folder: Path) -> None:
    """Write report.html, its figures and methods.txt."""
    titles = wording.titles(findings)
    methods = methods_paragraphs(results, titles)
    with styled():
        pooled = [group for group in results.groups if group.is_pooled]
        blocks: list[Block | Section] = [
            *sections.mode_notices(findings),
            *_notes(titles),
            summary.summary_section(results, titles),
            *(
                Section(title, [comparisons.group_section(group, title)])
                for group in pooled[:_MOST_DRAWN_STUDIES]
                for title in [summary.group_title(group, titles)]
            ),
            comparisons.noise_section(results.noise),
            comparisons.trends_section(results.trends, results.notes),
            *(
                _study_section(each, results, titles, drawn=number < _MOST_DRAWN_STUDIES)
                for number, each in enumerate(findings)
            ),
            Section("Methods", methods),
        ]
        write_report(folder, "Efficiency against model observers", blocks)
    (folder / "methods.txt").write_text("\n\n".join(methods) + "\n", encoding="utf-8")


def _notes(titles: dict[Findings, str]) -> list[Notice]:
    """Each distinct note once, with the first study that has it."""
    notes = grouped(((note, each) for each in titles for note in each.notes), lambda pair: pair[0])
    return [
        Notice(note if len(own) == len(titles) else f"{titles[own[0][1]]}{others}: {note}")
        for note, own in notes.items()
        for others in [f" and {len(own) - 1} more" * (len(own) > 1)]
    ]


def _study_section(
    findings: Findings, results: Results, titles: dict[Findings, str], *, drawn: bool
) -> Section:
    title = titles[findings]
    closing = [
        sections.thresholds_section(findings, folded=True),
        sections.exclusions_section(findings),
    ]
    if not drawn:
        return Section(title, ["Analyse this study alone to get its figures.", *closing])
    groups = [g for g in results.groups if g.points[0].findings is findings and not g.is_pooled]
    group_modes = {
        group.points[0].person.mode
        for group in groups
        if comparisons.is_shown_as_group(group.points)
    }
    points = (point for point in results.points if point.findings is findings and point.overall)
    people = list(grouped(points, lambda point: wording.person_name(point.person)).values())
    most = _MOST_DRAWN_PARTICIPANTS // min(len(titles), _MOST_DRAWN_STUDIES)
    return Section(
        title,
        [
            *sections.opening(findings, title),
            *(comparisons.group_section(group, title) for group in groups),
            *(
                sections.participant_section(own, title, in_group=own[0].person.mode in group_modes)
                for own in people[:most]
            ),
            f"Curves are drawn for the first {most} of {len(people)} participants."
            * (len(people) > most),
            resemblance.comparison_section(findings, title),
            resemblance.double_pass_section(findings),
            resemblance.classification_section(findings, title),
            sections.responses_section(findings, title, results.responses[findings]),
            *closing,
        ],
    )
