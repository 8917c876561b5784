"""Response probabilities under internal noise, against closed forms and plain counting."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import ndtr
from studies import LEARNED, VERTEX, discriminate, experiment_of, model_of, orthogonal_signals

from idealview.analysis.trialwise.predictions import Predictions
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.simulation.internal_noise import (
    NOISE_RATIOS,
    NoisyModel,
    pick_draws,
    smoothed_choices,
)
from idealview.streams import stream

SMALL = {"views": {"learned": LEARNED}, "image": {"pixels": 16}}
TASKS = {
    "identify pixel": {},
    "identify vertex": {"noise": VERTEX},
    "discriminate": discriminate(0.1),
    "detect": {"task": {"kind": "detect"}},
    "same_different pixel": {"task": {"kind": "same_different"}},
    "same_different vertex": {"task": {"kind": "same_different"}, "noise": VERTEX},
    "identify in a band": {"noise": {"band_cpd": [0.5, 1.5], "floor_sd": 0.05}},
    "old_new pixel": {"task": {"kind": "old_new"}},
    "old_new vertex": {"task": {"kind": "old_new"}, "noise": VERTEX},
}


def shown_in(experiment, count, strength=4):
    condition, rng = experiment.study.conditions[0], stream(1)
    truths = draw_truths(experiment, experiment.scene.learned, count, rng=rng)
    level = condition.scale.level(strength * experiment.unit_strength(condition))
    return NoisyTrials.draw(experiment, condition, truths, rng=rng).presentation(float(level))


def predicted(experiment, observer, shown):
    noisy = NoisyModel(experiment, experiment.study.noise, observer, shown.values.shape[1:])
    draws = pick_draws(len(shown.values), rng=stream(2))
    return Predictions(NOISE_RATIOS, noisy.log_probabilities(shown, draws))


def divergence(true, found):
    """The mean loss of log likelihood, where both lapse on 2% of trials."""
    true, found = (0.98 * each + 0.02 / each.shape[1] for each in (true, found))
    return (true * np.log(true / found)).sum(axis=1).mean()


@pytest.mark.parametrize("step", [4, 20, 28, 43, 60])
def test_two_known_signals_give_a_probit(tmp_path, step):
    experiment = experiment_of(objects=orthogonal_signals(tmp_path, 2), image={})
    shown = shown_in(experiment, 300, strength=2)
    predictions = predicted(experiment, model_of(experiment, "ideal"), shown)
    rows = shown.values[:, 0].sum(axis=2)
    internal_sd = predictions.ratios[step] * shown.sds[:, 0] * np.sqrt(18)
    second = ndtr((rows[:, 1] - rows[:, 0]) / internal_sd)
    assert divergence(np.column_stack([1 - second, second]), predictions.at(step)) < 0.01


@pytest.mark.parametrize("task", TASKS)
def test_every_task_matches_counting(task):
    experiment = experiment_of(**SMALL, **TASKS[task])
    observer, shown, rng = (
        model_of(experiment, "ideal"),
        shown_in(experiment, 60),
        stream(3),
    )
    predictions = predicted(experiment, observer, shown)
    noise, camera = experiment.study.noise, experiment.scene.camera
    internal_sd = predictions.ratios[28] * shown.sds[:, 0]
    answers = [
        observer.evidence(
            shown.with_more_noise(noise.draw(shown.values.shape, camera, rng=rng), internal_sd)
        )
        for _ in range(300)
    ]
    counted = np.eye(experiment.study.choices)[np.argmax(answers, axis=2)].mean(axis=0)
    assert divergence(counted, predictions.at(28)) < 0.03
    assert divergence(counted, predictions.at(28)) < divergence(counted, predictions.at(44))


def test_an_observer_with_only_score_meets_the_same_noise():
    experiment = experiment_of(**SMALL)
    observer, shown = model_of(experiment, "virtual_view"), shown_in(experiment, 20)
    plain = replace(observer, likelihoods=[SimpleNamespace(score=observer.likelihood.score)])
    found, expected = (predicted(experiment, each, shown).logs for each in (plain, observer))
    assert np.exp(found) == pytest.approx(np.exp(expected), abs=1e-3)


def test_the_scale_of_evidence_drops_out():
    drawn = stream(4).standard_normal((3, 2, 24, 10))
    assert smoothed_choices(1e6 * drawn + 5) == pytest.approx(smoothed_choices(drawn), abs=1e-5)


def test_ruled_out_and_tied_answers():
    drawn = np.zeros((3, 1, 24, 1))
    drawn[0] = -1e300
    assert smoothed_choices(drawn).ravel() == pytest.approx([0, 0.5, 0.5], abs=1e-4)


def test_the_cubic_fills_in_between_ratios():
    def exact(ratios):
        second = ndtr(np.outer(1 / ratios, [-1, 0.3, 2]))
        return np.stack([1 - second, second], axis=-1).clip(1e-5)

    predictions = Predictions(NOISE_RATIOS, np.log(exact(NOISE_RATIOS)))
    expected = exact(predictions.ratios)[:, [0, 1, 2], [1, 0, 1]]
    assert predictions.of(np.array([1, 0, 1])) == pytest.approx(expected, abs=0.02)
