"""What reports say, and that they stay within bounds."""

import html
from dataclasses import replace

import pytest
from made_up import ANGLES, made_up
from studies import VERTEX, write_study

import idealview
from idealview.analysis.results import results_of
from idealview.report.documents import write_session_report
from idealview.report.methods import methods_paragraphs
from idealview.report.titles import study_titles

RIG = {"distance_cm": 57.0, "width_cm": 52.0, "calibrated": "2026-03-01"}
DISPLAY = {
    "rig": RIG,
    "width_pixels": 1920,
    "height_pixels": 1080,
    "magnification": 3,
    "size_ratio": 1.05,
    "background_cd_m2": 48.2,
    "timing": "frames",
    "refresh_hz": 60,
    "exposure_frames": 30,
}


def report(findings, folder):
    write_session_report(findings, results_of(findings), folder)
    figures = {path.stem for path in (folder / "figures").iterdir()}
    return (folder / "report.html").read_text(encoding="utf-8"), figures


def methods(*findings):
    return " ".join(methods_paragraphs(findings, results_of(findings)))


def test_the_glance_says_who_beats_a_model_and_labels_stay_text(tmp_path):
    findings = made_up(lambda *_: 0.3, sets=["learned", "far"], name="<b>$x$")
    page, figures = report([findings], tmp_path)
    glance = html.unescape(page.partition("At a glance")[2].partition("</ul>")[0])
    assert "far: participant a (simulated) did better than snapshot (at best 40% correct" in glance
    assert "learned" not in glance
    assert "<b>" not in page
    assert not any(word in page for word in ("Equivalent noise", "Group of", "Efficiency curves"))
    assert len(figures) == 3
    assert "came from no person" in (tmp_path / "methods.txt").read_text(encoding="utf-8")


def test_a_group_with_gaps_gets_every_section(tmp_path):
    def efficiency(who, _session, views, sd):
        return 0.3 * (who != "c" or views != "far")

    sets = [*ANGLES][:4]
    findings = made_up(efficiency, "abc", sets=sets, trials=60, noise={"sd": [0.0, 0.1]})
    page, figures = report([findings], tmp_path)
    expected = {"equivalent-noise", "efficiency-by-from_learned_deg", "study-group-efficiency"}
    assert expected | {"study-viewpoint", "study-confusions"} <= figures
    assert "incomplete" in page
    assert ">nan" not in page


def test_a_report_without_any_threshold_prints_no_efficiency(tmp_path):
    findings = made_up(
        lambda *_: 0, "abc", trials=100, task={"kind": "detect"}, noise={"sd": [0.0, 0.1]}
    )
    page, figures = report([findings], tmp_path)
    assert "study-detection" in figures
    assert "% to " not in page


def test_titles_show_settings_only_where_names_are_alike():
    a, b, c = (
        made_up(lambda *_: 0.3, trials=10, name=name, seed=seed, image={"pixels": 16})
        for name, seed in (("one", 1), ("one", 2), ("two", 3))
    )
    assert list(study_titles([a, b, c]).values()) == ["one (seed = 1)", "one (seed = 2)", "two"]


def test_methods_follow_the_rig_and_are_honest_about_the_data():
    lab = made_up(lambda *_: 0.3, mode="lab", trials=20, session={"feedback": True})
    lab.trials.loc[:2, ["valid", "flag"]] = False, "no_response"
    text = methods(replace(lab, displays=[DISPLAY]))
    for fact in ("57 cm", "48.2 cd/m²", "30 frames (500 ms)", "1.05 times", "with feedback"):
        assert fact in text
    assert "3 were invalid and left out (3 for no_response)" in text
    pilot = made_up(lambda *_: 0.3, mode="pilot", trials=20)
    text = methods(replace(pilot, displays=[DISPLAY | {"rig": None, "assumed_gamma": 2.2}]))
    assert all(word in text for word in ("Pilot data", "uncalibrated"))
    assert "cd/m²" not in text
    text = methods(made_up(lambda *_: 0.3, trials=20))
    assert not any(word in text for word in ("took part", "fixation", "display", "practice"))


@pytest.mark.slow
def test_a_large_sweep_has_a_figure_for_each_setting_and_few_for_its_cells(tmp_path):
    sweep = {"seed": list(range(7)), "task.criterion": [0.6, 0.8]}
    study = write_study(tmp_path, "snapshot", "ideal", trials=400, noise=VERTEX, sweep=sweep)
    idealview.simulate(study, out=tmp_path / "out")
    figures = {path.stem for path in (tmp_path / "out" / "figures").iterdir()}
    assert {"threshold-by-seed", "threshold-by-task.criterion"} <= figures
    assert len(figures) == 2 + 2 * 4
