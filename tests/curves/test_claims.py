"""A sentence claims only what was shown."""

import re
from dataclasses import replace

import numpy as np
import pytest
from made_up import made_up
from scipy.stats import binomtest

from idealview.analysis.findings import fit_people
from idealview.analysis.results import results_of
from idealview.report.claims import verdict_of
from idealview.report.comparisons import GroupSection
from idealview.report.methods import methods_paragraphs
from idealview.report.page import paragraphs, rendered
from idealview.report.summary import Summary
from idealview.report.titles import study_titles


def glance(findings):
    """The summary's sentences, and its table by column."""
    summary = Summary(results_of([findings]), study_titles([findings]))
    page = rendered("summary.html", "at_a_glance", summary)
    headings, cells = (re.findall(f"<{tag}>(.*?)</{tag}>", page) for tag in ("th", "td"))
    table = {name: cells[index :: len(headings)] for index, name in enumerate(headings)}
    return " ".join(paragraphs("summary.html", "at_a_glance", summary)), table


def sentences(findings):
    points = results_of([findings]).points
    return {
        (each.model.observer, each.views): rendered("claims.html", "claim", each, verdict_of(each))
        for each in points
    }


def test_three_good_participants_do_not_speak_for_ten():
    findings = made_up(lambda who, *_: 3.0 * (who in "abc"), "abcdefghij", trials=200)
    text, table = glance(findings)
    assert "7 of 10 had no threshold. 3 of 10 did better than snapshot" in text
    assert "The group did better" not in text
    assert list(table["without a threshold"]) == ["7 of 10"]
    row = results_of([findings]).groups[0].rows[0]
    assert row["p_value"] == pytest.approx(binomtest(3, 10, alternative="greater").pvalue)
    assert row["model_rejected"] is False


def test_nine_of_ten_do():
    text, _ = glance(made_up(lambda who, *_: 3.0 * (who != "a"), "abcdefghij", trials=200))
    assert "The group did better than snapshot (sign test, p = 0.011)" in text


def test_a_group_below_the_criterion_is_not_too_small():
    findings = made_up(lambda *_: 0, "abcdefgh", trials=100)
    text, table = glance(findings)
    assert "8 of 8 had no threshold" in text
    assert list(table["efficiency against ideal"]) == ["nobody has an estimate"]


def test_someone_who_is_nearly_always_wrong_is_not_credited_with_chance():
    findings = made_up(lambda *_: 0, sets=["far"], trials=120)
    trials = findings.trials.assign(response=(findings.trials.answer + 1) % 4)
    trials.loc[4, "response"] = trials.answer[4]
    findings = replace(findings, trials=trials, people=fit_people(findings.study, trials))
    assert "right on 1 of the 72 easiest trials" in sentences(findings)["snapshot", "far"]
    assert findings.people[0].best_accuracy == 1 / 72


def test_beating_a_model_says_nothing_of_what_the_person_knows():
    said = sentences(made_up(lambda *_: 3.0, sets=["learned", "far"]))
    assert said["snapshot", "learned"].endswith("So snapshot alone cannot explain this.")
    assert "beaten in one test set" in said["ideal", "learned"]
    assert "check the set-up" in sentences(made_up(lambda *_: 3.0))["ideal", "learned"]


@pytest.mark.parametrize(
    ("options", "is_ceiling"),
    [({}, True), ({"depth": False}, False), ({"poses": "uniform"}, False)],
)
def test_the_ideal_is_called_a_ceiling_only_where_it_is_one(options, is_ceiling):
    findings = made_up(
        lambda *_: 0.3, trials=10, noise={"kind": "vertex"}, image={"style": "shaded"}
    )
    study = findings.study.model_copy(update={"observers": {"ideal": options}})
    said = rendered("study.html", "observers", replace(findings, study=study))
    assert ("Nobody can do better" in said) == is_ceiling


@pytest.mark.parametrize(
    ("tables", "phrases"),
    [
        ({}, ["without pictures", "a blank for 0.1 s", "on the learned views, with feedback"]),
        ({"session": {"choice_pictures": True}}, ["showed every object's first learned view"]),
        ({"session": {"break_every": 5, "mask_s": 0.2}}, ["after every 5 trials", "a mask of"]),
        ({"session": {"until_response": True}}, ["in words under the stimulus"]),
        (
            {"task": {"kind": "discriminate"}, "noise": {"kind": "vertex", "sd_deg": 0.1}},
            ["first learned view, without noise, for 1 s"],
        ),
    ],
)
def test_the_methods_say_what_the_participant_saw(tables, phrases):
    findings = [made_up(lambda *_: 0.3, mode="lab", trials=20, **tables)]
    text = " ".join(methods_paragraphs(findings, results_of(findings)))
    assert [phrase for phrase in phrases if not re.search(phrase, text)] == []
    assert np.sum([mention in text for mention in ("without pictures", "showed every")]) <= 1


def test_nobody_is_said_to_beat_a_model_that_a_small_pool_handicaps():
    findings = made_up(lambda *_: 3.0, "abc", sets=["learned", "far"], task={"kind": "old_new"})
    models = [replace(each, false_assumptions=["small_pool"]) for each in findings.models]
    findings = replace(findings, models=models)
    assert "did better" not in glance(findings)[0]
    assert all("handicap" in each for each in sentences(findings).values())


@pytest.mark.parametrize("response", [0, 1])
def test_someone_who_always_gives_one_answer_is_not_above_the_criterion(response):
    findings = made_up(lambda *_: 0, sets=["far"], trials=200, task={"kind": "detect"})
    trials = findings.trials.assign(response=response)
    findings = replace(findings, trials=trials, people=fit_people(findings.study, trials))
    assert findings.people[0].estimate.status in ("below_criterion", "no_trend")
    assert not any(point.beats_model for point in results_of([findings]).points)


def pooled_over_objects(*best_accuracies):
    """Three good participants on several sets of objects. At 1, snapshot has a threshold."""
    studies = []
    for seed, best in enumerate(best_accuracies):
        findings = made_up(lambda *_: 3.0, "abc", sets=["far"], trials=200, seed=seed)
        snapshot, ideal = findings.models
        snapshot = replace(
            ideal if best == 1 else snapshot, observer="snapshot", best_accuracy=best
        )
        studies.append(replace(findings, models=[snapshot, ideal]))
    return studies, results_of(studies)


def test_a_models_best_is_its_best_on_any_of_the_pooled_objects():
    studies, results = pooled_over_objects(0.4, 0.7, 0.5)
    summary = Summary(results, study_titles(studies))
    first = paragraphs("summary.html", "at_a_glance", summary)[0]
    assert first.startswith("study (pooled)")
    assert "snapshot (at best 70% correct)" in first


@pytest.mark.parametrize(("best", "has_gaps"), [((0.4, 1), True), ((0.4, 0.7), False)])
def test_a_mean_that_lacks_some_of_the_models_thresholds_says_so(best, has_gaps):
    _, results = pooled_over_objects(*best)
    assert GroupSection(results.groups[-1], "").has_model_gaps == has_gaps
