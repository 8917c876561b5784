"""The methods say what a participant met, by the records, and no more."""

import html
import re
from dataclasses import replace
from pathlib import Path

import pytest
from made_up import made_up

import idealview
from idealview.analysis.findings import SessionFacts
from idealview.analysis.results import results_of
from idealview.config.study import Study
from idealview.experiments.blocks import lay_out
from idealview.experiments.cell_run import Setup
from idealview.experiments.session import Session
from idealview.experiments.steps import Feedback, Trial
from idealview.report.methods import methods_paragraphs

FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL = {
    "objects": {},
    "image": {"pixels": 16},
    "task": {"trials": 8},
    "observers": {"snapshot": {}},
    "simulation": {"trials": 200},
}
KINDS = {"objects.kind": ["paperclip", "symmetric"]}
NEWER = ("were balanced", "easy level", "the right answer", "cue", "Latin square", "were new")
OF_A_SCREEN = ("PsychoPy", "studied", "Learning was", "practice", "fixation", "screen", "break")


def on_screen(study, participant, out):
    """Answer 0 throughout a pilot session, and return the steps that a screen would have drawn."""
    layout, steps = lay_out(Study.of(study), participant, "1", "pilot", out), []
    setups = {cell.number: Setup.without_display(cell.experiment) for cell in layout.cells}
    with Session.of(layout, setups) as session:
        while (step := session.next_step()) is not None:
            steps.append(step)
            session.tell(0)
    return steps


def elsewhere(study, participant, out):
    session = Session.start(study, participant=participant, out=out)
    while session.ask() is not None:
        session.tell(0)


def analysed(data, out):
    """The methods, and the page."""
    idealview.analyze(data, out=out, overwrite=True)
    methods, page = ((out / name).read_text("utf-8") for name in ("methods.txt", "report.html"))
    return methods, html.unescape(page)


def methods_of(findings):
    return methods_paragraphs([findings], results_of([findings]))[0]


def test_a_cue_and_the_right_answer_are_claimed_where_they_were_given(tmp_path):
    study = SMALL | {"sweep": KINDS, "design": {"interleave": ["objects.kind"]}}
    steps = on_screen(study, "a", tmp_path / "data")
    assert all(step.timeline[0].shows == "cue" for step in steps if isinstance(step, Trial))
    assert any("Object" in step.text for step in steps if isinstance(step, Feedback))
    methods, _ = analysed(tmp_path / "data", tmp_path / "out")
    for words in (
        "After an error, that feedback gave the right answer.",
        "A cue in words came for 1 s before each trial.",
        "objects.kind were interleaved at random from trial to trial, and each trial came with a "
        "cue to its set of stimuli.",
        "began at an easy level",
        "objects, right answers and views were balanced",
    ):
        assert words in methods
    assert "separate blocks" not in methods


def test_a_design_tells_its_blocks_from_what_was_interleaved(tmp_path):
    design = {"interleave": ["session.exposure_s"], "order": "balanced"}
    study = SMALL | {"sweep": KINDS | {"session.exposure_s": [0.1, 0.5]}, "design": design}
    steps = on_screen(study, "p1", tmp_path / "data")
    assert not any(step.cue for step in steps if isinstance(step, Trial))
    methods, _ = analysed(tmp_path / "data", tmp_path / "out")
    assert "session.exposure_s were interleaved at random from trial to trial, with no" in methods
    assert "The values of objects.kind were run as separate blocks, each with" in methods
    assert "2 orders were not used equally often" in methods
    assert all(f"the stimulus for {seconds} s" in methods for seconds in (0.1, 0.5))
    on_screen(study, "p2", tmp_path / "data")
    methods, _ = analysed(tmp_path / "data", tmp_path / "out")
    assert "Each of the square's 2 orders was used equally often." in methods


def test_a_session_of_format_1_claims_nothing_that_came_later(tmp_path):
    methods, _ = analysed(FIXTURES / "session-format-1-pixel", tmp_path / "out")
    assert "QUEST+" in methods
    assert [words for words in NEWER if words in methods] == []
    of_a_person = methods_of(made_up(lambda *_: 0.3, mode="lab", trials=20, cell={"seed": 0}))
    assert "practice trials" in of_a_person
    assert "separate blocks in random order" in of_a_person
    assert [words for words in NEWER if words in of_a_person] == []


def test_old_and_new_sessions_in_one_pool_are_told_apart():
    findings = made_up(lambda *_: 0.3, "abc", mode="lab", trials=20)
    text = methods_of(replace(findings, session_facts={("a", "1"): SessionFacts(is_balanced=True)}))
    assert "gave the right answer in 1 of the 3 sessions." in text
    newer, older = re.search(r"(1 session had 20 .*)(2 sessions had 20 .*)", text).groups()
    assert "were balanced" in newer
    assert "were balanced" not in older


@pytest.mark.parametrize(
    "procedure", [{"kind": "constant", "levels": [0.1]}, {"kind": "updown", "start": 0.01}]
)
def test_levels_that_the_study_chose_are_not_called_easy(procedure):
    findings = made_up(lambda *_: 0.3, trials=20, procedure=procedure)
    text = methods_of(replace(findings, session_facts={("a", "1"): SessionFacts(is_balanced=True)}))
    assert "were balanced" in text
    assert "easy level" not in text


def test_an_external_session_is_marked_and_claims_no_display(tmp_path):
    study = SMALL | {"sweep": KINDS, "session": {"break_every": 2}}
    elsewhere(study, "a", tmp_path / "data")
    methods, page = analysed(tmp_path / "data", tmp_path / "out")
    assert '<p class="notice">External data: other software showed these trials.' in page
    assert "participant a (external)" in page
    assert "External data (1 participant, 1 session)" in methods
    assert "separate blocks in random order." in methods
    assert [words for words in (*OF_A_SCREEN, "took part", "learning") if words in methods] == []
    on_screen(study, "b", tmp_path / "data")
    methods, _ = analysed(tmp_path / "data", tmp_path / "out")
    assert "holds only for the 1 session that idealview showed" in methods


def test_same_different_has_its_own_timeline():
    session = {"mask_s": 0.2, "interval_s": 0.7, "response_limit_s": 3, "choice_pictures": True}
    task = {"kind": "same_different"}
    text = methods_of(made_up(lambda *_: 0.3, mode="lab", trials=20, task=task, session=session))
    mask = "a mask of black and white grains for 0.2 s"
    assert f"the learned view for 0.5 s, {mask}, a blank for 0.7 s, the test view for" in text
    assert "within 3 s of the onset of the test view" in text
    assert "without pictures" in text


def test_a_band_is_given_as_the_display_showed_it():
    findings = made_up(lambda *_: 0.3, mode="lab", trials=20, noise={"band_cpd": [2, 4]})
    assert "the band from 2 to 4 cycles/deg, was added" in methods_of(findings)
    display = {
        "rig": {"distance_cm": 57.0, "width_cm": 52.0, "calibrated": "2026-03-01"},
        **dict.fromkeys(("width_pixels", "height_pixels", "background_cd_m2"), 100),
        **dict.fromkeys(("refresh_hz", "exposure_frames", "timing")),
        **{"magnification": 3, "size_ratio": 1.25},
    }
    text = methods_of(replace(findings, displays=[display]))
    assert "from 1.6 to 3.2 cycles/deg as shown (nominally 2 to 4)" in text


def test_participants_with_their_own_objects_share_one_paragraph_and_one_section(tmp_path):
    study = SMALL | {"sweep": KINDS, "design": {"objects_by_participant": True}}
    for participant in "abc":
        elsewhere(study, participant, tmp_path / "data")
    methods, page = analysed(tmp_path / "data", tmp_path / "out")
    assert methods.count("Study study (objects.kind") == 2
    assert "(3 participants, 3 sessions)" in methods
    assert "4 drawn afresh for each participant" in methods
    assert "None of the 24 trials was invalid" in methods
    headings = re.findall(r"<h2[^>]*>(.*?)</h2>", page)
    assert len(set(headings)) == len(headings)
    assert re.findall(r"<h3>Participant (.) \(external\)</h3>", page) == [*"abcabc"]
    assert "Group of 3 external participants, each with objects of their own" in page


def test_a_cell_that_had_a_block_to_itself_is_not_called_interleaved(tmp_path):
    shared = [{"objects.kind": kind, "session.exposure_s": 0.1} for kind in KINDS["objects.kind"]]
    alone = {"objects.kind": "paperclip", "session.exposure_s": 0.5}
    design = {"sweep": {"cells": [*shared, alone]}, "design": {"interleave": ["objects.kind"]}}
    views = {"learned": [[50, 15]], "test": {"virtual": "virtual"}}
    on_screen(SMALL | design | {"views": views}, "p1", tmp_path / "data")
    methods, _ = analysed(tmp_path / "data", tmp_path / "out")
    (lone,) = (each for each in methods.splitlines() if "the stimulus for 0.5 s" in each)
    assert "objects.kind were interleaved" in methods
    assert not re.search("interleaved|except as follows", lone)
    assert "“virtual” (the learned poses, with azimuth and roll reversed)" in lone


def test_a_variant_does_not_inherit_a_sentence_that_is_false_of_it(tmp_path):
    on_screen(SMALL | {"sweep": {"session.practice_trials": [2, 0]}}, "p1", tmp_path / "data")
    methods, _ = analysed(tmp_path / "data", tmp_path / "out")
    assert methods.count("easy practice trials") == 1
    assert "except as follows" not in methods
