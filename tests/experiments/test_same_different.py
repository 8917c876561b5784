"""A learned view and then a test view, against a closed form and plain sums over pairs."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy.special import logsumexp, ndtr, ndtri
from studies import FAR, NEAR, VERTEX, orthogonal_signals, tables

import idealview as iv
from idealview.experiments.blocks import lay_out
from idealview.simulation.participant import simulated_session

TASK = {"kind": "same_different"}


@pytest.mark.parametrize("observer", ["snapshot", "ideal"])
def test_two_orthogonal_signals_need_the_energy_of_the_closed_form(tmp_path, observer):
    """Φ(d′/2)² + Φ(−d′/2)² is 75% where E/N = d′²/2 is 2.2125."""
    assert np.sum(ndtr(np.array([1, -1]) * np.sqrt(2 * 2.2125) / 2) ** 2) == pytest.approx(
        0.75, abs=1e-4
    )
    study = tables(observer, objects=orthogonal_signals(tmp_path, 2), task=TASK, trials=400_000)
    assert iv.simulate(study).e_over_n[0] == pytest.approx(2.2125, rel=0.02)


def plain_evidence(study, trials):
    """The ideal's, from every pair of objects in every pair of views."""
    views = study["views"]

    def log_likelihoods(stimuli, poses):
        known = iv.simulation.knowledge(study | {"views": {"learned": poses}})
        means, sd = trials.level * known.images, 0.1
        if known.noise == "vertex":
            means = np.concatenate([known.vertices, known.vertices[:, :, ::-1]], axis=1)
            stimuli, sd = stimuli[..., :2], trials.level
        squares = ((stimuli[:, None, None].astype(float) - means) ** 2).sum(axis=(-1, -2))
        return logsumexp(-squares / (2 * sd**2), axis=2)

    first = log_likelihoods(trials.stimuli[:, 0], views["learned"])
    second = log_likelihoods(trials.stimuli[:, 1], views["test"]["far"])
    pairs = {True: [], False: []}
    for i, j in product(range(4), repeat=2):
        pairs[i == j].append(first[:, i] + second[:, j])
    return logsumexp(pairs[True], axis=0, b=1 / 4) - logsumexp(pairs[False], axis=0, b=1 / 12)


@pytest.mark.parametrize(("noise", "level"), [({}, 0.08), ({}, 2.0), (VERTEX, 0.5), (VERTEX, 0.01)])
def test_the_ideals_evidence_is_a_plain_sum_over_pairs(noise, level):
    study = tables(task=TASK, noise=noise, views={"learned": NEAR, "test": {"far": FAR}})
    trials = iv.simulation.draw_trials(study, 100, level=level, rng=0)
    evidence = np.diff(iv.simulation.score(study, trials))[:, 0]
    np.testing.assert_allclose(evidence, plain_evidence(study, trials), rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("noise", [{}, VERTEX])
def test_a_plain_bayes_observer_is_at_the_criterion_at_the_ideals_threshold(noise):
    views = {"learned": NEAR, "test": {"far": FAR}}
    study = tables(task=TASK, noise=noise, views=views, image={"pixels": 12}, trials=100_000)
    trials = iv.simulation.draw_trials(study, 20_000, level=iv.simulate(study).threshold[0], rng=1)
    rates = pd.Series(plain_evidence(study, trials) > 0).groupby(trials.answer).mean()
    assert ndtr((ndtri(rates[1]) - ndtri(rates[0])) / 2) == pytest.approx(0.75, abs=0.012)


def test_a_limited_model_knows_that_the_first_view_is_a_learned_one():
    study = tables("virtual_view", task=TASK, noise=VERTEX)
    trials = iv.simulation.draw_trials(study, 50, level=0.6, rng=0)
    naming = study | {"task": {}}
    first, second = (
        iv.simulation.score(naming, trials.stimuli[:, place], observer=name, level=0.6)
        for place, name in enumerate(["snapshot", "virtual_view"])
    )
    joint = first[:, :, None] + second[:, None]
    same, different = (
        logsumexp(joint[:, each], axis=1, b=1 / each.sum())
        for each in (np.eye(4) > 0, np.eye(4) == 0)
    )
    evidence = iv.simulation.score(study, trials, observer="virtual_view")
    np.testing.assert_allclose(np.diff(evidence)[:, 0], same - different, atol=1e-8)


def test_a_stored_trial_holds_both_views_in_noise_of_their_own(tmp_path):
    study = tables(task=TASK | {"trials": 48}, views={"learned": NEAR, "test": {"far": FAR}})
    folder = iv.run(study, participant="a", out=tmp_path, simulated=True)
    trials = pd.read_csv(folder / "trials.csv")
    assert ((trials.first_object == trials.object) == trials.answer).all()
    assert sorted(trials.groupby(["first_object", "object"]).size()) == [2] * 12 + [6] * 4
    learned, tested = (
        iv.simulation.knowledge(study | {"views": {"learned": poses}}).images
        for poses in (NEAR, FAR)
    )
    signals = np.stack(
        [learned[trials.first_object, trials.first_view], tested[trials.object, trials.view]], 1
    )
    frames = np.stack([tifffile.imread(path) for path in sorted(folder.glob("frames/*.tif"))])
    noise = (frames - trials.level.to_numpy()[:, None, None, None] * signals).swapaxes(0, 1)
    np.testing.assert_allclose(np.cov(noise.reshape(2, -1)), 0.01 * np.eye(2), atol=3e-4)


@pytest.mark.parametrize("noise", [{}, VERTEX])
def test_a_participants_efficiency_is_recovered(noise):
    simulation = {"participant": {"efficiency": 0.3}}
    study = tables(
        task=TASK | {"trials": 1500},
        noise=noise,
        image={"pixels": 12},
        simulation=simulation,
        trials=20_000,
    )
    session = simulated_session(lay_out(iv.Study.of(study), "a", "1", "simulated", None))
    row = iv.analyze(session).efficiency.iloc[0]
    assert row.low < 0.3 < row.high < 2 * row.low
