"""Thresholds, efficiency and classification images, as a notebook uses them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from made_up import made_up
from scipy.special import ndtr, ndtri

import idealview
from idealview import InputError
from idealview.analysis import (
    Estimate,
    Selection,
    Status,
    Threshold,
    classification_image,
    efficiency,
    fit_psychometric,
)
from idealview.analysis.tables import efficiency_table, thresholds_table
from idealview.config.built_in_names import CEILING, IS_YES_NO
from idealview.observers import registry
from idealview.scales import Scale
from idealview.tasks import TASKS

STEPS = np.array([0.3, 0.6, 0.9, 1.3, 1.9, 2.7])  # of strength, in thresholds
RIGHT = np.round(2000 * ndtr(ndtri(0.75) * STEPS))
IDEAL = Threshold(Estimate(0.01), 0.75)


def test_importing_the_namespaces_loads_nothing_heavy():
    code = "import sys, idealview.analysis, idealview.plot; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "idealview.plot" in loaded.split()
    assert not {"matplotlib", "pandas", "scipy", "numba"} & set(loaded.split())


def test_the_built_in_names_agree_with_their_classes():
    tasks = {task().kind: task().is_yes_no for task in TASKS}
    assert {kind: tasks[kind] for kind in IS_YES_NO} == IS_YES_NO
    assert registry.OBSERVERS[CEILING].knows_every_object


def test_arrays_a_dataframe_and_the_command_give_one_result():
    table = pd.DataFrame({"x": 0.02 * STEPS, "k": RIGHT, "n": 2000})
    from_arrays = fit_psychometric(table.x, table.k, 2000, chance=0.5)
    assert fit_psychometric("x", "k", "n", data=table, chance=0.5).estimate == from_arrays.estimate
    assert from_arrays.estimate.value == pytest.approx(0.02, rel=0.02)
    assert from_arrays.curve.predict([from_arrays.estimate.value]) == pytest.approx(0.75, abs=1e-3)
    model = pd.DataFrame({"criterion": [0.75], "threshold": 0.01})
    row = idealview.fit(table, level="x", correct="k", total="n", chance=0.5, ideal=model).iloc[0]
    assert efficiency(from_arrays, IDEAL) == Estimate.from_cells(row, "efficiency", "efficiency_")


@pytest.mark.parametrize("scale", [Scale("energy"), Scale("variance"), Scale("excess_variance", 3)])
def test_efficiency_is_the_squared_ratio_of_strengths(scale):
    person = fit_psychometric(scale.level(4 * STEPS), RIGHT, 2000, chance=0.5, scale=scale)
    assert person.estimate.value == pytest.approx(scale.level(4), rel=0.02)
    result = efficiency(person, Threshold(Estimate(float(scale.level(2))), 0.75))
    assert result.low < 0.25 < result.high
    assert result.value == pytest.approx(0.25, rel=0.03)


def test_yes_no_trials_are_freed_of_bias():
    d_prime = 2 * ndtri(0.75) * STEPS
    right = np.round(2000 * ndtr(np.r_[d_prime - 1.6, np.full(6, 1.6)]))
    person = fit_psychometric(
        np.tile(0.02 * STEPS, 2), right, 2000, chance=0.5, signal=np.repeat([1, 0], 6)
    )
    assert person.curve.is_bias_free
    assert efficiency(person, IDEAL).value == pytest.approx(0.25, rel=0.03)


def test_two_published_intervals_add_in_quadrature():
    def published(value, log_margin):
        return Threshold(Estimate(*value * np.exp([0, -log_margin, log_margin])), 0.75)

    result = efficiency(published(0.02, 0.4), published(0.01, 0.3))
    assert np.log([result.low / 0.25, result.high / 0.25]) == pytest.approx([-1, 1], abs=0.05)
    bare = efficiency(Threshold(Estimate(0.02), 0.75), IDEAL)
    assert (bare.value, bare.status) == (0.25, Status.NO_INTERVAL)
    assert np.isnan([bare.low, bare.high]).all()


@pytest.mark.parametrize("noise", [{"sd": [0.1]}, {"kind": "vertex"}])
def test_the_objects_hold_what_the_tables_hold(noise):
    findings = made_up(lambda *_: 0.3, noise=noise)
    (person,), ideal = findings.people, Selection(findings.models).one(observer="ideal")
    thresholds = thresholds_table([findings]).set_index("observer")
    for name, threshold in {"participant": person, "ideal": ideal}.items():
        assert threshold.estimate == Estimate.from_cells(thresholds.loc[name], "threshold")
        assert threshold.curve.predict([threshold.estimate.value]) == pytest.approx(0.75, abs=2e-3)
    row = efficiency_table([findings]).set_index("observer").loc["ideal"]
    assert efficiency(person, ideal) == Estimate.from_cells(row, "efficiency")
    assert {type(status) for status in [row.status, *thresholds.status]} == {str}
    assert np.isnan(ideal.curve.predict([100 * ideal.curve.levels.max()])).all()


@pytest.mark.parametrize(
    ("other", "key"),
    [
        ({"noise": {"sd": [0.2]}}, "noise_sd"),
        ({"noise": {"band_cpd": [2, 4]}}, "noise.band_cpd"),
        ({"sets": ["near"]}, "views"),
        ({"seed": 5}, "seed"),
        ({"task": {"criterion": 0.8}}, "criterion"),
        ({"task": {"kind": "detect"}}, "task.kind"),
    ],
)
def test_thresholds_from_other_conditions_give_no_efficiency(other, key):
    person, model = made_up(lambda *_: 0.3).people[0], made_up(lambda *_: 0.3, **other).models[1]
    with pytest.raises(InputError, match=f"^{key} is .* for the person"):
        efficiency(person, model)


def test_a_bare_fit_is_checked_against_the_models_task():
    person = fit_psychometric(0.2 * STEPS, RIGHT, 2000, chance=0.5)
    with pytest.raises(InputError, match=r"chance is 0\.5 for the person and 0\.25"):
        efficiency(person, made_up(lambda *_: 0.3).models[1])
    with pytest.raises(InputError, match="`signal`"):
        efficiency(person, made_up(lambda *_: 0.3, task={"kind": "detect"}).models[1])
    jitter = Threshold(Estimate(0.1), 0.75, scale=Scale("variance"))
    assert efficiency(person, jitter).status == Status.WRONG_DIRECTION


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": "x"}, "pass its DataFrame"),
        ({"levels": "x", "data": pd.DataFrame({"y": STEPS})}, "no column 'x'"),
        ({"levels": STEPS[1:]}, "one level"),
        ({"correct": RIGHT / 2000}, "whole number"),
        ({"signal": np.ones(6)}, "both must occur"),
        ({"signal": np.arange(6) % 2, "chance": 0.25}, "chance=0.5"),
        ({"criterion": 0.4}, "above chance"),
    ],
)
def test_a_fit_refuses_what_it_cannot_use(options, message):
    given = {"levels": STEPS, "correct": RIGHT, "total": 2000, "chance": 0.5}
    with pytest.raises(InputError, match=message):
        fit_psychometric(**given | options)


def test_a_selection_says_what_it_holds_when_nothing_or_too_much_matches():
    people = Selection(made_up(lambda *_: 0.3, "ab", sets=["learned", "near"], trials=50).people)
    assert [each.participant for each in people.select(views="near")] == ["a", "b"]
    with pytest.raises(InputError, match="Did you mean 'participant'"):
        people.select(participants="a")
    with pytest.raises(InputError, match="Choose from: 'learned', 'near'"):
        people.select(views="far")
    with pytest.raises(InputError, match=r"2 results match\. Choose by views"):
        people.one(participant="a")


def test_a_classification_image_recovers_a_template_and_is_standard_normal_without_one():
    rng = np.random.default_rng(0)
    noise, template = 0.1 * rng.normal(size=(3000, 12, 16)), rng.normal(size=(12, 16))
    answers, guesses = rng.integers(2, size=(2, 3000))
    image = classification_image(noise, np.tensordot(noise, template) > 0, answers)
    assert np.corrcoef(image.z.ravel(), template.ravel())[0, 1] > 0.9
    assert image.p_value < 0.01
    assert classification_image(noise, guesses, answers).z.std() == pytest.approx(1, abs=0.15)
    with pytest.raises(InputError, match="explains nothing"):
        classification_image(noise, answers, answers)
    with pytest.raises(InputError, match="one response and one answer"):
        classification_image(noise, guesses[1:], answers)
