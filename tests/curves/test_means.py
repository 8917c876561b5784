"""The mixed model's intervals and tests, against t tests, ANOVA and simulation."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from idealview.analysis.group.means import LogSum, Sample, group_means, holm


def means_of(logs, **shared):
    """From (participants, object sets, cells), with NaN for no threshold."""
    samples = [
        Sample(cell, str(person), str(objects), np.exp(value), **shared)
        for (person, objects, cell), value in np.ndenumerate(logs)
    ]
    return group_means(samples, logs.shape[2])


@pytest.mark.parametrize("people", [2, 3, 8])
def test_complete_data_give_the_one_sample_and_the_paired_t_test(people):
    rng = np.random.default_rng(people)
    logs = rng.normal(0.3, 0.5, (people, 1)) + rng.normal(0, [0.1, 0.4, 0.2], (people, 3))
    means = means_of(logs[:, None])
    found, expected = means.at(1), stats.ttest_1samp(logs[:, 1], 0)
    assert found.df == pytest.approx(people - 1)
    ends = found.estimate().low, found.estimate().high
    assert np.log(ends) == pytest.approx(tuple(expected.confidence_interval()))
    one_sided = stats.ttest_1samp(logs[:, 1], 0, alternative="greater")
    assert found.p_above_zero() == pytest.approx(one_sided.pvalue)
    paired = stats.ttest_rel(logs[:, 2], logs[:, 0])
    assert means.sum(np.array([-1.0, 0, 1])).p_two_sided() == pytest.approx(paired.pvalue)


def test_variances_are_those_of_a_balanced_anova():
    rng = np.random.default_rng(1)
    logs = rng.normal(0, 0.5, (6, 1, 1)) + rng.normal(0, 0.4, (1, 4, 1))
    logs = logs + rng.normal(0, 0.2, (6, 4, 2))
    centred = logs - logs.mean(axis=(0, 1))
    person, objects = (centred.mean(axis=axes, keepdims=True) for axes in ((1, 2), (0, 2)))
    residual = np.sum((centred - person - objects) ** 2) / (48 - 2 - 5 - 3)
    variances = {
        "participant": person.var(ddof=1) - residual / 8,
        "object_set": objects.var(ddof=1) - residual / 12,
        "residual": residual,
    }
    means = means_of(logs)
    assert means.sds == pytest.approx({k: np.sqrt(v) for k, v in variances.items()}, rel=0.01)
    assert means.at(0).df == pytest.approx(3)


@pytest.mark.parametrize("seed", range(4))
def test_a_variance_of_zero_still_gives_a_model(seed):
    sds = means_of(np.random.default_rng(seed).normal(0, 0.2, (20, 2, 3))).sds
    assert sds["residual"] == pytest.approx(0.2, abs=0.04)
    assert max(sds["participant"], sds["object_set"]) < 0.12


def test_objects_of_ones_own_add_nothing_to_the_participant():
    logs = np.random.default_rng(2).normal(size=(4, 2))
    own = np.where(np.eye(4, dtype=bool)[:, :, None], logs[:, None], np.nan)
    found, expected = means_of(own).at(0), means_of(logs[:, None]).at(0)
    assert (found.se, found.df) == pytest.approx((expected.se, expected.df))


def test_the_models_error_does_not_average_out_but_cancels_within_one_simulation():
    logs = np.random.default_rng(3).normal(0, 0.001, (40, 1, 2))
    means = means_of(logs, model_log_se=0.1)
    found = means.at(0).estimate()
    assert np.log(found.high / found.low) == pytest.approx(2 * 1.96 * 0.1, rel=1e-3)
    assert means.sum(np.array([1.0, -1])).model_se == pytest.approx(0)


def test_participants_who_agree_by_luck_keep_the_error_of_their_trials():
    found = (
        means_of(np.array([0.1, 0.101, 0.102, 0.1]).reshape(4, 1, 1), log_se=0.2).at(0).estimate()
    )
    assert np.log(found.high / found.value) == pytest.approx(1.96 * 0.2 / 2, rel=1e-3)


@pytest.mark.parametrize("model_se", [0, 0.05, 2])
def test_the_p_value_agrees_with_the_interval(model_se):
    reach = np.log(LogSum(0, 0.2, 2, model_se).estimate().high)
    assert LogSum(reach, 0.2, 2, model_se).p_above_zero() == pytest.approx(0.025)
    assert LogSum(-reach, 0.2, 2, model_se).p_above_zero() == pytest.approx(0.975)
    assert LogSum(0, 0.2, 2, model_se).p_two_sided() == pytest.approx(1)


def test_no_number_where_the_data_support_none():
    means = means_of(np.array([[[0.1, 0.2, 0.5]], [[0.3, np.nan, 0.5]]]))
    assert means.participants.tolist() == [2, 1, 2]
    assert np.isnan([means.at(1).value, means.sum(np.array([1.0, -1, 0])).value]).all()
    same = means_of(np.full((3, 1, 2), 0.5)).at(0)
    assert same.estimate().status == "no_interval"
    assert np.isnan(same.p_above_zero())


def test_holm_agrees_with_statsmodels_and_skips_what_was_not_tested():
    p_values = [0.04, 0.001, 0.6, 0.03, 0.02]
    adjusted = holm([np.nan, *p_values])
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.slow
@pytest.mark.parametrize(("sets", "missing"), [(1, 0.2), (3, 0)])
def test_intervals_hold_with_gaps_unequal_scatter_and_crossed_objects(sets, missing):
    rng, held = np.random.default_rng(4), []
    for _ in range(300):
        logs = rng.normal(0, 0.3, (5, 1, 1)) + rng.normal(0, 0.3 * (sets > 1), (1, sets, 1))
        logs = logs + rng.normal(0, [0.15, 0.4], (5, sets, 2))
        means = means_of(np.where(rng.random(logs.shape) < missing, np.nan, logs))
        held.append([means.sum(np.array(w)).p_two_sided() for w in ([1.0, 0], [0, 1.0], [1.0, -1])])
    assert (np.mean(np.less(held, 0.05), axis=0) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / 300)).all()
