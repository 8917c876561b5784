"""A model is told what the participant could know, and the ceiling is given what is shown."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp, ndtr, ndtri
from studies import FAR, LEARNED, NEAR, VERTEX, VIRTUAL, experiment_of, model_of, write_study

import idealview
from idealview.analysis.forecast import lengths
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.observers.base import Disclosure
from idealview.simulation.model_thresholds import ModelSimulator
from idealview.simulation.planning import prepare, staircase_runs
from idealview.stimuli import poses


def plain_bayes_accuracy(experiment, test_set, level, trials, rng):
    """Of an observer that weighs each view of each set by its share, and never hears which."""
    study, scene = experiment.study, experiment.scene
    sets = list(scene.tests.values())
    log_prior = np.concatenate([np.full(len(each), -np.log(len(each))) for each in sets])
    names = np.repeat(list(scene.tests), list(map(len, sets)))
    if study.noise.kind == "pixel":  # in the span of the templates, where the noise is white too
        images = [np.concatenate([each.images(o) for each in sets]) for o in range(sets[0].objects)]
        flat = np.reshape(images, (len(images) * len(names), -1)).astype(float)
        means = level * np.linalg.qr(flat.T, "r").T.reshape(len(images), len(names), -1)
        means, readings = means / study.noise.sd[0], 1
    else:  # shaded wires: three coordinates, less the mean depth, from either end
        rotations = np.concatenate([each.rotations for each in sets])
        points = np.einsum("vij,onj->ovni", rotations, [wire.vertices for wire in scene.shapes])
        points[..., 2] -= points[..., 2].mean(axis=-1, keepdims=True)
        both = np.concatenate([points, points[:, :, ::-1]], axis=1)
        means, readings = both.reshape(*both.shape[:2], -1) / level, 2
    old, total = study.learned_objects, len(means)
    objects = rng.integers(total, size=trials)
    views = rng.choice(np.flatnonzero(names == test_set), trials)
    seen = means[objects, views] + rng.standard_normal((trials, means.shape[-1]))
    logs = (seen @ means.reshape(-1, means.shape[-1]).T).reshape(trials, total, -1)
    scores = logsumexp(logs - (means**2).sum(axis=-1) / 2 + np.tile(log_prior, readings), axis=-1)
    if old == total:
        return np.mean(scores.argmax(axis=1) == objects)
    says_old = logsumexp(scores[:, :old], 1, 1 / old) > logsumexp(
        scores[:, old:], 1, 1 / (total - old)
    )
    hits, false_alarms = says_old[objects < old].mean(), says_old[objects >= old].mean()
    return ndtr((ndtri(hits) - ndtri(false_alarms)) / 2)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["symmetric", "vetter1994"])
def test_a_plain_bayes_observer_is_fully_efficient_in_every_test_set(tmp_path, preset):
    rng = np.random.default_rng(0)
    for study in Study.load(idealview.init(preset, tmp_path / "study.toml")).cells:
        precise = study.simulation.model_copy(update={"trials": 200_000})
        experiment = Experiment.of(study.model_copy(update={"simulation": precise}))
        simulator = ModelSimulator(experiment, "ideal")
        for condition in study.conditions:
            strength = simulator.threshold(condition).strength.value
            at_105, at_95 = (
                plain_bayes_accuracy(experiment, condition.views, level, 100_000, rng)
                for level in condition.scale.level(strength / np.sqrt([1.05, 0.95]))
            )
            assert at_105 < 0.75 < at_95, condition


def trials_of(experiment, count=200, level=0.3):
    condition, rng = experiment.study.conditions[0], np.random.default_rng(0)
    truths = draw_truths(experiment, experiment.scene.tests[condition.views], count, rng=rng)
    return truths, NoisyTrials.draw(experiment, condition, truths, rng=rng).presentation(level)


@pytest.mark.parametrize("noise", [{}, VERTEX])
def test_the_ideal_is_one_observer_in_every_test_set(noise):
    sets = {"near": NEAR, "far": FAR, "virtual": VIRTUAL, "any": "uniform"}
    experiment = experiment_of(
        observers={"ideal": {"max_poses": 4096}}, noise=noise, views={"test": sets}
    )
    _, shown = trials_of(experiment, 20, 0.3 if noise else 0.03)
    first, *others = (model_of(experiment, "ideal", each).evidence(shown) for each in sets)
    told = [model_of(experiment, "ideal", each, poses="tested").evidence(shown) for each in sets]
    np.testing.assert_array_equal([first] * 3, others)
    np.testing.assert_allclose(first, logsumexp(told, axis=0, b=1 / 4), atol=2e-3)


@pytest.mark.parametrize("offset", [0, 0.6])
def test_depth_over_all_poses_is_a_plain_sum_over_rotations(tmp_path, offset):
    wires = np.random.default_rng(0).normal(0, 0.5, (2, 6, 3))
    wires += offset - wires.mean(axis=1, keepdims=True)
    paths = [str(tmp_path / f"{number}.csv") for number in range(2)]
    for path, wire in zip(paths, wires, strict=True):
        np.savetxt(path, wire, delimiter=",")
    experiment = experiment_of(
        objects={"kind": "files", "paths": paths},
        noise=VERTEX,
        image={"style": "shaded"},
        views={"test": {"any": "uniform"}},
    )
    _, shown = trials_of(experiment, 6, 0.35)
    seen = np.concatenate([shown.values, shown.depths], axis=-1)[:, 0]
    posed = poses.turned(
        np.stack([wires, wires[:, ::-1]], 1)[:, :, None], poses.evenly_spread(10**5)
    )
    errors = seen[:, None, None, None] - posed
    errors[..., 2] -= errors[..., 2].mean(axis=-1, keepdims=True)
    plain = logsumexp((errors**2).sum(axis=(-1, -2)) / (-2 * 0.35**2), axis=(2, 3))
    found = model_of(experiment, "ideal").evidence(shown)
    np.testing.assert_allclose(np.diff(found), np.diff(plain), atol=0.01)


@pytest.mark.parametrize("noise", [{}, VERTEX])
@pytest.mark.parametrize("name", ["snapshot", "virtual_view", "affine"])
def test_a_limited_model_answers_alike_whatever_the_generated_new_objects(noise, name):
    experiment = experiment_of(
        name, objects={"count": 6}, task={"kind": "old_new"}, noise=noise, image={"pixels": 16}
    )
    learned = experiment.scene.learned
    others = replace(learned, shapes=[*learned.shapes[:3], *learned.shapes[:3]])
    changed = replace(experiment, scene=replace(experiment.scene, learned=others))
    _, shown = trials_of(experiment, 20)
    observer = experiment.study.observer(name).with_options(
        {"max_warps": 512} if name == "affine" else {}
    )
    found = (
        each.model(observer, each.conditions[0], Disclosure()).evidence(shown)
        for each in (experiment, changed)
    )
    np.testing.assert_array_equal(*found)


def test_with_users_files_a_limited_model_lacks_the_new_object_that_is_shown():
    experiment = experiment_of("snapshot", task={"kind": "old_new", "new_objects": 3}, noise=VERTEX)
    truths, shown = trials_of(experiment, 300)
    views = experiment.scene.learned.vertices[:, 0]
    errors = shown.values[:, 0, None, None] - np.stack([views, views[:, ::-1]], axis=1)
    scores = logsumexp((errors**2).sum(axis=(-1, -2)) / (-2 * 0.3**2), axis=2)
    found = np.diff(model_of(experiment, "snapshot").evidence(shown))
    for score, lead, shown_object, lacking in zip(
        scores, found[:, 0], truths.object, truths.withheld, strict=True
    ):
        assert shown_object in (0, lacking)
        pool = [each for each in (1, 2, 3) if each != lacking]
        assert lead == pytest.approx(score[0] - logsumexp(score[pool], b=0.5))
    assert np.bincount(truths.withheld[truths.object == 0])[1:].min() > 30


def test_a_single_new_object_from_a_file_leaves_only_the_ideal(tmp_path, caplog):
    task = {"kind": "old_new", "new_objects": 1}
    table = idealview.simulate(write_study(tmp_path, "snapshot", "ideal", task=task))
    assert list(table.status) == ["observer_failed", "ok"]
    assert "2 or more new objects" in caplog.text


@pytest.mark.parametrize("noise", [{}, VERTEX])
def test_the_default_affine_is_never_worse_than_snapshot(tmp_path, noise):
    sets = {"learned": "learned", "listed": LEARNED, "near": [[36, 15]], "rolled": [[30, 15, 40]]}
    observers = {"snapshot": {}, "affine": {"max_warps": 2048}}
    study = write_study(tmp_path, observers=observers, noise=noise, views={"test": sets})
    table = idealview.simulate(study).pivot(index="views", columns="observer", values="threshold")
    gain = (table.snapshot / table.affine) ** (-1 if noise else 1)
    assert gain.learned == 1
    assert (gain[["listed", "near"]] > 0.97).all()
    assert table.affine.rolled > 0
    assert not gain.rolled < 1.03


@pytest.mark.slow
@pytest.mark.parametrize(
    ("noise", "efficiency", "views"), [({}, 0.5, [*NEAR, *LEARNED]), (VERTEX, 1.0, "learned")]
)
def test_a_snapshot_participant_seldom_beats_the_default_affine(noise, efficiency, views):
    experiment = experiment_of(
        "affine",
        trials=20_000,
        noise=noise,
        views={"test": {"set": views}},
        simulation={"participant": {"observer": "snapshot", "efficiency": efficiency}},
    )
    runs = staircase_runs(prepare((experiment, None)), range(200))
    lows = np.array([run.efficiencies[lengths(experiment.study).index(200), 0, 1] for run in runs])
    assert np.isfinite(lows).mean() > 0.9
    assert np.mean(lows > 1) <= 0.05


def test_affine_is_tuned_on_learned_views_where_new_objects_are_shown_too(tmp_path):
    given = {"task": {"kind": "old_new"}, "noise": VERTEX}
    observers = {"snapshot": {}, "affine": {}, "ideal": {}}
    table = idealview.simulate(write_study(tmp_path, observers=observers, **given))
    snapshot, affine, _ = table.itertuples()
    assert affine.chosen != "matrix_sd = 0.0; shift_sd_deg = 0.0"
    assert affine.best_accuracy > snapshot.best_accuracy or affine.threshold > snapshot.threshold
    assert list(table.false_assumptions.fillna("")) == ["small_pool", "small_pool", ""]
