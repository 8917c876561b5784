"""The statistics on made-up responses, whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri
from scipy.stats import multivariate_normal

from idealview.analysis.trialwise import classification
from idealview.analysis.trialwise.comparison import compare_models, stimulus_numbers
from idealview.analysis.trialwise.consistency import error_consistency, kappa
from idealview.analysis.trialwise.double_pass import ceiling
from idealview.analysis.trialwise.noise_ratio import _of_one_answer, _tetrachoric_terms, noise_ratio
from idealview.analysis.trialwise.predictions import Predictions
from idealview.analysis.trialwise.response_fit import fit_responses
from idealview.streams import stream

RATIOS = 2.0 ** np.arange(-3, 8)


def probit(drive):
    second = ndtr(np.outer(1 / RATIOS, drive))
    return Predictions(RATIOS, np.log(np.stack([1 - second, second], axis=-1).clip(1e-6)))


def person(count, ratio=1.0, lapse=0.0, seed=0, criterion=0.0):
    """Trials of a linear observer, and what the stimulus gave it on each."""
    rng = stream(seed)
    answer = rng.integers(2, size=count)
    drive = 1.2 * (2 * answer - 1) + rng.standard_normal(count)
    response = (drive + ratio * rng.standard_normal(count) > criterion).astype(int)
    response = np.where(rng.random(count) < lapse, rng.integers(2, size=count), response)
    fixed = {"session": "1", "repeat_of": np.nan, "noise_sd": 0.1, "level": 1.0}
    columns = {"trial": np.arange(count), "answer": answer, "response": response}
    return pd.DataFrame(columns | fixed), drive


def test_noise_and_lapses_are_recovered_for_each_external_noise():
    (first, one), (second, other) = person(10_000, 0.5, 0.1), person(10_000, 2, 0.1, seed=1)
    responses, levels = np.r_[first.response, second.response], np.repeat([0, 1], 10_000)
    fit = fit_responses(probit(np.r_[one, other]), responses, np.arange(20_000), levels)
    assert fit.ratios == pytest.approx([0.5, 2], rel=0.1)
    assert fit.lapse == pytest.approx(0.1, rel=0.3)


def test_the_true_model_wins_and_its_twin_ties():
    trials, drive = person(800)
    blind = probit(1.2 * (2 * trials.answer - 1))
    table = compare_models(trials, {"true": probit(drive), "blind": blind})
    assert list(table.verdict) == ["winner", "worse"]
    twins = {"true": probit(drive), "twin": probit(drive * (1 + 1e-4)), "blind": blind}
    assert list(compare_models(trials, twins).verdict) == ["tied", "tied", "worse"]


def test_a_model_that_must_call_many_responses_guesses_is_no_winner():
    trials, drive = person(2000, ratio=0.3, lapse=0.4)
    table = compare_models(trials, {"best": probit(drive), "other": probit(drive[::-1])})
    assert table.lapse[0] > 0.3
    assert (set(table.status), table.verdict.isna().all()) == ({"poor_fit"}, True)


def test_a_biased_person_is_not_taken_for_a_model_that_leans_the_same_way():
    trials, drive = person(2000, criterion=1)
    leaning = drive - 1 + 0.6 * stream(1).standard_normal(2000)
    table = compare_models(trials, {"true": probit(drive), "leaning": probit(leaning)})
    assert list(table.verdict) == ["winner", "worse"]
    assert table.noise_ratio[0] == pytest.approx(1, rel=0.15)
    assert table.bias[0] == pytest.approx(1.8, rel=0.2)  # a probit's unit, in log odds


def test_a_biased_guesser_resembles_no_model():
    trials, drive = person(800, ratio=1000, criterion=800)
    table = compare_models(trials, {"a": probit(drive), "b": probit(drive - 5)})
    assert set(table.status) == {"no_better_than_guessing"}


def test_equally_wrong_models_seldom_give_a_winner():
    wins = 0
    for seed in range(100):
        trials, drive = person(300, seed=seed)
        errors = stream(seed, "errors").standard_normal((2, 300))
        table = compare_models(
            trials, {"a": probit(drive + errors[0]), "b": probit(drive + errors[1])}
        )
        wins += (table.verdict == "winner").any()
    assert wins <= 10  # 5% of 100, and 2.3 of its SDs


@pytest.mark.parametrize(
    ("count", "lapse", "status"), [(49, 0, "too_few_trials"), (400, 1, "no_better_than_guessing")]
)
def test_no_verdict_without_grounds(count, lapse, status):
    trials, drive = person(count, lapse=lapse)
    table = compare_models(trials, {"a": probit(drive), "b": probit(-drive)})
    assert set(table.status) == {status}
    assert table.verdict.isna().all()


def test_a_copied_second_pass_adds_no_evidence():
    trials, drive = person(300)
    both = pd.concat([trials, trials.assign(trial=trials.trial + 300, repeat_of=trials.trial)])
    assert list(stimulus_numbers(both)) == 2 * list(range(300))
    once, twice = (
        compare_models(rows, {"a": probit(x), "b": probit(np.sign(x))}).iloc[1]
        for rows, x in [(trials, drive), (both.reset_index(), np.tile(drive, 2))]
    )
    assert [twice.difference, twice.low] == pytest.approx([2 * once.difference, 2 * once.low])


def test_kappa_is_cohens_at_one_level():
    rng = stream(1)
    first = rng.random(5000) < 0.7
    second = np.where(rng.random(5000) < 0.5, first, rng.random(5000) < 0.8)
    chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    found = kappa(first, second, np.zeros(5000, int), np.arange(5000))
    assert found.value == pytest.approx(
        (np.mean(first == second) - chance) / (1 - chance), abs=1e-3
    )


def test_shared_levels_alone_give_no_consistency():
    rng, covered = stream(2), []
    for _ in range(400):
        levels = rng.integers(40, size=300)
        first, second = rng.random((2, 300)) < 0.3 + levels / 57
        found = kappa(first, second, levels, np.arange(300))
        covered.append(found.low < 0 < found.high)
    assert 0.92 < np.mean(covered) < 0.98


def test_consistency_is_at_matched_accuracy_or_absent():
    trials, drive = person(4000)
    table = error_consistency(trials, {"true": probit(drive), "wrong": probit(-drive)})
    assert table.noise_ratio[0] == pytest.approx(1, rel=0.15)
    assert table.model_accuracy[0] == pytest.approx(table.accuracy[0], abs=0.01)
    right = ndtr(1.2 / np.sqrt(2))
    twice = multivariate_normal.cdf([1.2, 1.2], cov=[[2, 1], [1, 2]])
    assert table.low[0] < (twice - right**2) / (right - right**2) < table.high[0]
    assert table.status[1] == "accuracy_not_matched"
    assert np.isnan(table.kappa[1])


@pytest.mark.parametrize("r", [-0.3, 0.2, 0.9])
def test_the_tetrachoric_series(r):
    first, second = _tetrachoric_terms(np.array([0.4, 1.3]))
    joint = multivariate_normal.cdf([0.4, 1.3], cov=[[1, r], [r, 1]])
    series = first * second @ r ** np.arange(1, len(first) + 1)
    assert series == pytest.approx(joint - ndtr(0.4) * ndtr(1.3), abs=1e-4)


def two_passes(count, ratio, choices, view_sd=0.0, seed=0, lapse=0.015):
    rng = stream(seed)
    log_levels, views = rng.normal(0, 0.4, count), rng.integers(40, size=count)
    values = rng.standard_normal((count, 1, choices)) + ratio * rng.standard_normal(
        (count, 2, choices)
    )
    values /= np.hypot(1, ratio)
    values[..., 0] += (1.3 * np.exp(log_levels) + view_sd * rng.standard_normal(40)[views])[:, None]
    lapses, guesses = rng.random((count, 2)) < lapse, rng.integers(choices, size=(count, 2))
    return noise_ratio(
        np.where(lapses, guesses, values.argmax(axis=2)) == 0, log_levels, views, choices
    )


@pytest.mark.parametrize(("ratio", "choices", "view_sd"), [(0.5, 2, 0), (1, 8, 0), (1, 4, 0.8)])
def test_double_pass_recovers_the_ratio(ratio, choices, view_sd):
    found = two_passes(10_000, ratio, choices, view_sd)
    assert found.status == "ok"
    assert found.value == pytest.approx(ratio, rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "ratio", "lapse"), [(400, 1, 0.01), (2000, 0.5, 0), (2000, 0.5, 0.03)]
)
def test_the_ratios_interval_covers_at_any_usual_lapse_rate(count, ratio, lapse):
    found = [two_passes(count, ratio, 2, 0.4, seed, lapse) for seed in range(200)]
    assert np.mean([each.low <= ratio and not each.high < ratio for each in found]) > 0.91


def test_double_pass_gives_no_number_where_it_cannot():
    found = two_passes(200, 20, 4)
    assert (found.status, np.isnan(found.high), found.low > 0.5) == ("unbounded", True, True)
    assert two_passes(49, 1, 4).status == "too_few_trials"
    perfect = noise_ratio(np.ones((100, 2), bool), np.zeros(100), np.zeros(100, int), 2)
    assert perfect.status == "too_few_errors"


@pytest.mark.parametrize(("choices", "r"), [(3, 0.5), (8, 0.8)])
def test_right_and_wrong_give_back_the_correlation_of_the_evidence(choices, r):
    rng = stream(6)
    values = np.sqrt(r) * rng.standard_normal((100_000, 1, choices))
    values = values + np.sqrt(1 - r) * rng.standard_normal((100_000, 2, choices))
    right = values[..., 0] + 1.5 > values[..., 1:].max(axis=2)
    bounds, both = [ndtri(right.mean())] * 2, right.all(axis=1).mean()
    deciding = brentq(
        lambda x: multivariate_normal.cdf(bounds, cov=[[1, x], [x, 1]]) - both, 0, 0.99
    )
    assert _of_one_answer(deciding, right.mean(), choices) == pytest.approx(r, abs=0.01)


def test_no_internal_noise_gives_a_ratio_of_zero():
    assert two_passes(500, 0, 2, lapse=0).value < 0.15


@pytest.mark.parametrize("choices", [2, 4, 9])
def test_no_model_beats_the_ceiling_and_one_reaches_it(choices):
    shares = stream(3).dirichlet(np.full(choices, 0.4), 1000)
    assert shares.max(axis=1).mean() <= ceiling((shares**2).sum(axis=1).mean(), choices)
    assert ceiling(0.8**2 + 0.2**2 / (choices - 1), choices) == pytest.approx(0.8)


def test_a_linear_observers_image_is_its_template():
    rng = stream(4)
    template, noise = rng.standard_normal((6, 7)), rng.standard_normal((4000, 6, 7), np.float32)
    answers = rng.integers(2, size=4000)
    said_yes = np.tensordot(noise, template) + 5 * (answers - rng.standard_normal(4000)) > 0
    weights = classification.response_weights(np.eye(2)[1 * said_yes], answers, np.arange(4000))
    (image,) = classification.classification_images(noise, weights)
    assert np.corrcoef(image.ravel(), template.ravel())[0, 1] > 0.97
    assert classification.permutation_p(noise, weights, answers, rng=rng) == 0.001


@pytest.mark.slow
def test_guessers_are_significant_as_often_as_they_should_be():
    """They are biased, know the answer at times, and see each stimulus twice."""
    rng, p_values = stream(5), []
    for _ in range(1000):
        noise, answers = rng.standard_normal((60, 5, 5), np.float32), rng.integers(3, size=60)
        guesses = np.where(rng.random(60) < 0.4, answers, rng.choice(3, 60, p=[0.6, 0.3, 0.1]))
        twice = [np.tile(each, 2) for each in (guesses, answers, np.arange(60))]
        weights = classification.response_weights(np.eye(3)[twice[0]], *twice[1:])
        p_values.append(classification.permutation_p(noise, weights, answers, rng=rng))
    assert 0.028 <= np.mean(np.array(p_values) <= 0.05) <= 0.072
