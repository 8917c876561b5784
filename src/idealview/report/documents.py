"""The reports of `analyze` and `simulate`."""

from collections.abc import Sequence
from pathlib import Path

from idealview.analysis.findings import Findings
from idealview.analysis.results import Results
from idealview.analysis.rows import grouped
from idealview.analysis.tables import thresholds_table
from idealview.plot.style import styled
from idealview.report import comparisons
from idealview.report.methods import methods_paragraphs
from idealview.report.page import write_report
from idealview.report.study import SessionsSection, StudySection
from idealview.report.summary import Summary
from idealview.report.titles import Titles, group_title, study_titles

# Past these, a report has tables without figures, so that it stays quick to make and to read.
MOST_DRAWN_CELLS = 4
_MOST_DRAWN_STUDIES = 8
_MOST_DRAWN_PARTICIPANTS = 24  # over all the studies


def write_simulation_report(findings: Sequence[Findings], folder: Path) -> None:
    titles = study_titles(findings)
    drawn, others = findings[:MOST_DRAWN_CELLS], findings[MOST_DRAWN_CELLS:]
    table = thresholds_table(others).loc[:, :"status"] if others else None
    with styled():
        write_report(
            "simulate.html",
            folder,
            titles=titles,
            notes=_studies_by_note(titles),
            sweep=comparisons.sweep_plots(findings),
            sections=[StudySection(each, titles[each]) for each in drawn],
            other_cells=len(others),
            other_thresholds=None if table is None else table.drop(columns=["study", "criterion"]),
        )


def write_session_report(findings: Sequence[Findings], results: Results, folder: Path) -> None:
    """Write report.html, its figures and methods.txt."""
    titles = study_titles(findings)
    methods = methods_paragraphs(findings, results)
    pooled = [group for group in results.groups if group.is_pooled][:_MOST_DRAWN_STUDIES]
    most_participants = _MOST_DRAWN_PARTICIPANTS // min(len(titles), _MOST_DRAWN_STUDIES)
    sections = [
        SessionsSection(each, titles[each], results, most_participants if is_drawn else 0)
        for index, each in enumerate(findings)
        for is_drawn in [index < _MOST_DRAWN_STUDIES]
    ]
    with styled():
        write_report(
            "analyze.html",
            folder,
            titles=titles,
            modes={person.mode for each in findings for person in each.people},
            notes=_studies_by_note(titles),
            summary=Summary(results, titles),
            pooled=[comparisons.GroupSection(each, group_title(each, titles)) for each in pooled],
            noise=list(comparisons.noise_sections(results)),
            trends=list(comparisons.trend_plots(results.trends)),
            trend_notes=results.notes,
            sections=sections,
            methods=methods,
        )
    (folder / "methods.txt").write_text("\n\n".join(methods) + "\n", encoding="utf-8")


def _studies_by_note(titles: Titles) -> dict[str, list[str]]:
    pairs = ((note, title) for findings, title in titles.items() for note in findings.notes)
    by_note = grouped(pairs, lambda pair: pair[0])
    return {note: [title for _, title in noted] for note, noted in by_note.items()}
