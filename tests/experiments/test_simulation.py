from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from studies import (
    FAR,
    LEARNED,
    NEAR,
    VERTEX,
    VIRTUAL,
    discriminate,
    experiment_of,
    model_of,
    orthogonal_signals,
    write_study,
)

import idealview
from idealview.observers.ideal import pose_bank
from idealview.simulation.model_thresholds import ModelSimulator
from idealview.simulation.monte_carlo import Simulation
from idealview.simulation.projected import Memory
from idealview.simulation.threshold_search import find_threshold
from idealview.stimuli import poses

BAND = {"band_cpd": [0.5, 2], "floor_sd": 0.04}
MAIN = ["snapshot", "affine", "virtual_view", "ideal"]


def opaque(model):
    """Hides that its likelihoods have templates, so that it is shown whole noisy frames."""
    return replace(
        model, likelihoods=[SimpleNamespace(score=each.score) for each in model.likelihoods]
    )


def simulation_of(experiment, name, trials):
    condition = experiment.study.conditions[0]
    few_warps = {"max_warps": 128} if name == "affine" else {}
    observer = model_of(experiment, name, **few_warps)
    return Simulation(
        experiment, condition, observer, experiment.scene.tests[condition.views], trials
    )


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("snapshot", {}),
        ("virtual_view", {"task": {"kind": "detect"}}),
        ("affine", {}),
        ("snapshot", {"task": {"kind": "old_new"}}),
        ("ideal", {"views": {"test": {"many": {"random": 100}}}, "task": {"kind": "old_new"}}),
        ("ideal", {"image": {"pixels": 24, "position_range_deg": 0.3}}),
        ("virtual_view", {"task": {"kind": "same_different"}}),
        ("affine", {"task": {"kind": "same_different"}}),
        ("snapshot", {"noise": BAND}),
        ("affine", {"noise": BAND}),
        ("ideal", {"noise": BAND, "image": {"pixels": 24, "position_range_deg": 0.3}}),
    ],
)
def test_drawn_projections_agree_with_whole_noisy_frames(name, given):
    experiment = experiment_of(name, **{"views": {"test": {"near": NEAR + LEARNED}}} | given)
    fast = simulation_of(experiment, name, 8000)
    plain = replace(fast, model=opaque(fast.model), purpose="whole frames")
    strengths = experiment.unit_strength(fast.condition) * np.array([1.5, 3, 6])
    accuracies = [each.outcomes(strengths).mean(axis=1) for each in (fast, plain)]
    np.testing.assert_allclose(*accuracies, atol=4 * np.sqrt(2 * 0.25 / 8000))
    assert accuracies[0][-1] > accuracies[0][0] + 0.1


@pytest.mark.parametrize("noise", [{}, VERTEX])
@pytest.mark.parametrize("views", [LEARNED, VIRTUAL, NEAR + FAR])
def test_no_observer_beats_the_ideal(noise, views):
    extra = ["affine_nearest", "linear_combination", "rbf"] if noise else []
    experiment = experiment_of(*MAIN, *extra, noise=noise, views={"test": {"set": views}})
    strengths = experiment.unit_strength(experiment.study.conditions[0]) * np.array([1, 2, 4, 8])
    accuracy = {
        name: simulation_of(experiment, name, 6000).outcomes(strengths).mean(axis=1)
        for name in experiment.study.observers
    }
    for name, curve in accuracy.items():
        assert (curve <= accuracy["ideal"] + 3.5 * np.sqrt(2 * 0.25 / 6000)).all(), name


@pytest.mark.parametrize("name", MAIN)
@pytest.mark.parametrize(("task", "chance"), [("identify", 0.25), ("detect", 0.5)])
def test_a_blank_stimulus_gives_chance(name, task, chance):
    experiment = experiment_of(name, task={"kind": task})
    correct = simulation_of(experiment, name, 8000).outcomes(np.zeros(1))[0]
    assert correct.mean() == pytest.approx(chance, abs=0.02)
    # Ties break at random. Each object has warps of its own, whose sums never tie to the last bit.
    if task == "identify" and name != "affine":
        np.testing.assert_allclose(correct.reshape(-1, 4).mean(axis=0), chance, atol=0.04)


@pytest.mark.parametrize("name", MAIN)
@pytest.mark.parametrize("noise", [{}, VERTEX])
def test_nothing_underflows_with_next_to_no_noise(name, noise):
    experiment = experiment_of(name, noise=noise)
    assert simulation_of(experiment, name, 200).outcomes(np.array([1e3, 1e6])).all()


def test_the_all_poses_ideal_survives_tiny_jitter():
    experiment = experiment_of(noise=VERTEX, views={"test": {"any": "uniform"}})
    assert simulation_of(experiment, "ideal", 200).outcomes(np.array([1e3, 1e6])).all()


@pytest.mark.parametrize("given", [{}, {"noise": VERTEX}, discriminate(0.05)])
def test_one_seed_gives_one_result_on_any_number_of_workers(tmp_path, given):
    observers = {name: {} for name in MAIN} | {"affine": {"max_warps": 2048}}
    given = given | {"observers": observers, "image": {"pixels": 16}, "trials": 5000}
    study = write_study(tmp_path, **given)
    first = idealview.simulate(study, workers=1)
    pd.testing.assert_frame_equal(first, idealview.simulate(study, workers=3), check_exact=True)
    other = idealview.simulate(write_study(tmp_path, seed=2, **given))
    assert other.threshold[0] != first.threshold[0]


def test_intervals_hold_the_true_threshold_although_trials_share_noise(tmp_path):
    experiment = experiment_of(objects=orthogonal_signals(tmp_path, 4))
    simulation = simulation_of(experiment, "ideal", 2000)
    truth = np.sqrt(2.8298) * experiment.unit_strength(simulation.condition)
    found = [find_threshold(replace(simulation, purpose=str(run))).strength for run in range(400)]
    assert 0.92 <= np.mean([each.low < truth < each.high for each in found]) <= 0.98


def save_views(folder, views):
    for number, each in enumerate(views):
        np.save(folder / f"{number}.npy", each)
    return {"kind": "files", "paths": [f"{number}.npy" for number in range(len(views))]}


def test_a_curve_that_is_flat_at_the_criterion_has_no_threshold(tmp_path):
    """Three objects look as they were learned, and the fourth looks like the first."""
    views = np.eye(4)[[[0, 0], [1, 1], [2, 2], [3, 0]]][:, :, None]
    study = write_study(
        tmp_path,
        "snapshot",
        objects=save_views(tmp_path, views),
        views={"learned": [0], "test": {"second": [1]}},
    )
    row = idealview.simulate(study).iloc[0]
    assert row.status == "criterion_not_reached"
    assert row.best_accuracy == pytest.approx(0.75, abs=0.005)
    assert row[["threshold", "low", "high", "e_over_n"]].isna().all()


class Hump:
    """Stands for a model whose accuracy rises through 75% at strength 1, and then falls again."""

    def __init__(self, simulation):
        vars(self).update(vars(simulation), cluster=4)

    def outcomes(self, strengths, trials=None):
        accuracy = 0.25 + 0.5 * np.exp(1 - (np.log(strengths) - 1) ** 2) ** 0.5
        return np.random.default_rng(0).random(trials or self.trials) < accuracy[:, None]


def test_the_hardest_crossing_is_taken_where_accuracy_falls_again():
    found = find_threshold(Hump(simulation_of(experiment_of(noise=VERTEX), "ideal", 100_000)))
    assert found.strength.value == pytest.approx(1, rel=0.02)
    assert found.accuracy[-1] < 0.3


def test_a_sample_that_has_not_settled_gives_no_threshold(tmp_path):
    wide = {"matrix_sd": 0.6, "shift_sd_deg": 0.3, "max_warps": 2048}
    views = {"test": {"turned": [[30, 15, 25]]}}
    study = write_study(tmp_path, observers={"affine": wide}, views=views, trials=1000)
    row = idealview.simulate(study).iloc[0]
    assert (row.status, row.chosen) == ("not_converged", "max_warps = 2048")
    assert np.isnan(row.threshold)


@pytest.mark.parametrize("small", [{"affine": {"max_warps": 1024}}, {"ideal": {"max_poses": 2048}}])
def test_a_limit_that_leaves_no_room_to_converge_is_refused(tmp_path, small):
    with pytest.raises(idealview.InputError, match=r"max_.*4096"):
        idealview.simulate(write_study(tmp_path, observers=small))


def test_many_learned_views_still_get_enough_warps_to_converge():
    experiment = experiment_of("affine", views={"learned": {"random": 200}})
    assert len(model_of(experiment, "affine").likelihood.banks) == 3


def test_affine_on_pixels_converges_to_snapshot_as_its_prior_narrows(tmp_path):
    narrow = {"matrix_sd": 0.002, "shift_sd_deg": 0.001}
    table = idealview.simulate(
        write_study(tmp_path, observers={"snapshot": {}, "affine": narrow}, trials=20_000)
    )
    assert list(table.status) == ["ok", "ok"]
    assert table.threshold[1] == pytest.approx(table.threshold[0], rel=0.03)


def test_a_small_bank_of_uniform_poses_gives_bounds_only(tmp_path):
    study = write_study(
        tmp_path,
        observers={"ideal": {"max_poses": 4096}},
        views={"test": {"any": "uniform"}},
        trials=1000,
    )
    row = idealview.simulate(study).iloc[0]
    assert row.status == "not_converged"
    assert np.isnan(row.threshold)
    assert 0 < row.low < row.high / 1.04


def test_a_growing_sample_answers_as_one_built_and_scored_afresh():
    experiment = experiment_of("affine", views={"test": {"learned": LEARNED, "near": NEAR}})
    simulator, memory = ModelSimulator(experiment, "affine"), Memory()
    for condition, warps in product(experiment.study.conditions, [512, 1024, 2048]):
        views, chosen = condition.views, {"max_warps": warps}
        grown = Simulation(
            experiment,
            condition,
            simulator.model(condition, chosen),
            experiment.scene.tests[views],
            600,
            memory=memory,
        )
        afresh = replace(
            grown, model=model_of(experiment, "affine", views, **chosen), memory=Memory()
        )
        strengths = experiment.unit_strength(condition) * np.array([2, 4])
        np.testing.assert_array_equal(grown.outcomes(strengths), afresh.outcomes(strengths))
    assert (
        grown.model.likelihood.banks[0]
        is simulator.model(condition, {"max_warps": 512}).likelihood.banks[0]
    )


def test_answers_do_not_depend_on_what_fits_in_memory(monkeypatch):
    experiment = experiment_of(views={"test": {"many": {"random": 3000}}})
    strengths = experiment.unit_strength(experiment.study.conditions[0]) * np.array([3, 5])
    roomy = simulation_of(experiment, "ideal", 1100).outcomes(strengths)
    monkeypatch.setattr("idealview.observers.engines.templates._MEMORY_BYTES", 1)
    monkeypatch.setattr("idealview.observers.engines.banks._CHUNK_BYTES", 1)
    monkeypatch.setattr("idealview.simulation.projected._SIGNAL_TABLE_ENTRIES", 0)
    monkeypatch.setattr("idealview.simulation.projected._REMEMBERED_BYTES", 0)
    monkeypatch.setattr("idealview.simulation.monte_carlo._SCORES_AT_ONCE", 0)
    assert np.mean(simulation_of(experiment, "ideal", 1100).outcomes(strengths) != roomy) < 0.002


@pytest.mark.slow
@pytest.mark.parametrize("task", ["identify", "old_new"])
def test_intervals_allow_for_repeated_signals_and_negated_noise(task):
    experiment = experiment_of(
        image={"pixels": 12}, views={"test": {"some": {"random": 6}}}, task={"kind": task}
    )
    independent = simulation_of(experiment, "ideal", 400_000)
    truth = find_threshold(independent).strength.value
    shared = replace(independent, trials=4000, repeats=8, same_frames=True)
    found = [find_threshold(replace(shared, purpose=str(run))).strength for run in range(150)]
    assert 0.9 <= np.mean([each.low < truth < each.high for each in found]) < 1


def test_paired_trials_show_the_nearest_pose_of_the_bank():
    experiment = experiment_of(views={"test": {"any": "uniform"}})
    fresh = simulation_of(experiment, "ideal", 200)
    bank = experiment.scene.posed(pose_bank(1024))
    paired = replace(fresh, views=bank, near_fresh=True).truths
    traces = np.einsum("tij,vij->tv", fresh.truths.views.rotations, bank.rotations)
    np.testing.assert_array_equal(paired.view, traces.argmax(axis=1))
    np.testing.assert_array_equal(paired.object, fresh.truths.object)


@pytest.mark.slow
def test_the_ideal_on_uniform_poses_agrees_with_a_plain_sum_over_other_poses(tmp_path):
    """At the threshold found, whole frames scored against a large bank are right 3 times in 4."""
    given = {"image": {"pixels": 16, "line_width_deg": 0.4}, "views": {"test": {"any": "uniform"}}}
    row = idealview.simulate(write_study(tmp_path, trials=20_000, **given)).iloc[0]
    assert row.status == "ok"
    assert row.high / row.low < 1.07

    scene, rng = experiment_of(**given).scene, np.random.default_rng(0)
    bank = scene.posed(poses.evenly_spread(40_000))
    flat = np.concatenate([bank.images(each) for each in range(4)]).reshape(-1, 256)
    gain, right = np.float32(row.threshold / 0.1), []
    costs = gain**2 * (flat**2).sum(axis=1) / 2
    for shown in np.arange(120) % 4:
        signals = scene.posed(poses.uniform(100, rng=rng)).images(shown).reshape(100, -1)
        frames = gain * signals + rng.standard_normal(signals.shape, dtype=np.float32)
        ratios = np.exp(gain * frames @ flat.T - costs).reshape(100, 4, -1)
        right.append(ratios.sum(axis=2).argmax(axis=1) == shown)
    assert np.mean(right) == pytest.approx(0.75, abs=0.015)


def test_no_external_noise_gives_no_threshold(tmp_path):
    table = idealview.simulate(write_study(tmp_path, noise={"sd": [0, 0.1]}))
    assert list(table.status) == ["no_external_noise", "ok"]


def test_tuning_picks_the_prior_that_favours_the_model_in_each_condition():
    experiment = experiment_of(
        observers={"affine": {"shift_sd_deg": 0.1, "tune": {"matrix_sd": [0.001, 0.6]}}},
        views={"test": {"learned": LEARNED, "rolled": [[30, 15, 50]]}},
        **discriminate(0.05),
    )
    simulator = ModelSimulator(experiment, "affine")
    chosen = [simulator.threshold(condition).chosen for condition in experiment.study.conditions]
    assert chosen == [{"matrix_sd": 0.001}, {"matrix_sd": 0.6}]


def test_affine_converges_by_default_with_a_dozen_learned_views(tmp_path):
    image = {"pixels": 16, "line_width_deg": 0.3}
    study = write_study(tmp_path, "affine", views={"learned": {"random": 12}}, image=image)
    assert idealview.simulate(study).status[0] == "ok"
