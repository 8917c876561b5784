"""The templates hold the words, keep users' text as text, and name no task, noise or observer."""

import html
import re
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import jinja2
import pytest
from made_up import made_up

import idealview
from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import fit_people
from idealview.analysis.results import results_of
from idealview.analysis.status import Status
from idealview.observers.registry import OBSERVERS
from idealview.observers.snapshot import Snapshot
from idealview.report import page
from idealview.report.claims import Verdict
from idealview.report.documents import write_session_report
from idealview.report.page import rendered
from idealview.stimuli.noise import NOISES
from idealview.stimuli.noise.pixel import PixelNoise
from idealview.tasks import TASKS
from idealview.tasks.identify import Identify

FOLDER = Path(page.__file__).parent


def test_the_report_names_no_task_noise_or_observer():
    names = {*OBSERVERS, *(each.model_fields["kind"].default for each in (*TASKS, *NOISES))}
    assert {"ideal", "same_different", "vertex"} <= names
    pattern = re.compile(rf"""["']({"|".join(names)})["']|\b(task|noise)\.kind *(==|!=|in\b|\])""")
    sources = [*FOLDER.glob("*.py"), *FOLDER.glob("templates/*.html")]
    assert [each.name for each in sources if pattern.search(each.read_text("utf-8"))] == []


def test_a_new_task_noise_and_observer_speak_for_themselves(tmp_path, monkeypatch, request):
    class Point(Identify):
        kind: str = "point"

        def words(self, objects):
            return replace(super().words(objects), methods="point at it", summary="Point at it")

    class Snow(PixelNoise):
        kind: str = "snow"

        @property
        def name(self):
            return "falling snow"

        def description(self, size_ratio=1):
            return "Snow fell."

    class Glimpse(Snapshot):
        name: ClassVar[str] = "glimpse"

        def knows(self, setting):
            return "very little"

        def false_assumptions(self, scene, noise):
            return ["calm_weather"]

    for registry, added in ((TASKS, Point), (NOISES, Snow)):
        registry.append(added)
        request.addfinalizer(lambda registry=registry: registry.pop())
    monkeypatch.setitem(OBSERVERS, "glimpse", Glimpse)
    study = {
        "objects": {},
        "image": {"pixels": 16},
        "task": {"kind": "point", "trials": 10},
        "noise": {"kind": "snow"},
        "observers": {"glimpse": {}},
        "simulation": {"trials": 200},
    }
    idealview.run(study, participant="a", out=tmp_path / "data", simulated=True)
    idealview.analyze(tmp_path / "data", out=tmp_path / "out")
    text = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for words in (
        "Point at it, in falling snow.",
        "The task was to point at it. Snow fell.",
        "glimpse knows very little. It assumes calm weather, which does not hold here.",
    ):
        assert words in text


def test_what_a_user_wrote_stays_text_everywhere(tmp_path):
    odd = "<i>&amp;{{ 7*7 }}</td></p><h2> .x"
    studies = []
    for seed in (1, 2, 3):
        findings = made_up(lambda *_: 3.0, "abc", trials=40, name=odd, seed=seed, mode="lab")
        trials = findings.trials.replace({"participant": {"a": odd}})
        trials.loc[0, ["valid", "exclusion"]] = False, odd
        people = fit_people(findings.study, trials)
        studies.append(replace(findings, trials=trials, people=people, notes=[odd]))
    write_session_report(studies, results_of(studies), tmp_path)
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<i>" not in text
    assert text.count("&lt;i&gt;") == text.count(html.escape(odd)) > 10
    for before in ('<p class="notice">', '<a href="#part-1">', "<td>", "Participant ", "1 for “"):
        assert before + html.escape(odd) in text
    methods = (tmp_path / "methods.txt").read_text(encoding="utf-8")
    assert f"Study {odd} (seed = 1)." in methods
    assert f"1 for “{odd}”" in methods


def test_every_verdict_has_a_sentence_of_its_own():
    findings = made_up(lambda *_: 0.3, trials=40)
    point = results_of([findings]).points[0]
    doubtful = replace(point.person, strength=Estimate(status=Status.POOR_FIT))
    point = replace(point, person=doubtful)
    sentences = {rendered("claims.html", "claim", point, verdict) for verdict in Verdict}
    assert len(sentences - {""}) == len(Verdict)


def test_a_missing_value_is_an_error_and_not_a_gap():
    with pytest.raises(jinja2.UndefinedError, match="width_pixels"):
        rendered("protocol.html", "display", {})


def test_a_compiled_template_follows_its_source_and_needs_no_writable_folder(tmp_path):
    def render(source, folder):
        loader, cache = jinja2.DictLoader({"t": source}), page._CompiledTemplates(str(folder))
        return jinja2.Environment(loader=loader, bytecode_cache=cache).get_template("t").render()

    assert [render(words, tmp_path / "cache") for words in ("old", "new")] == ["old", "new"]
    assert len(list((tmp_path / "cache").iterdir())) == 1
    assert render("still", tmp_path / "no" / "such" / "folder") == "still"
