"""Each closed form against the plain sum or integral that it stands for."""

import numpy as np
import pytest
from scipy.special import i0e, logsumexp
from scipy.stats import multivariate_normal
from studies import NEAR, VERTEX, experiment_of, model_of

from idealview.observers.engines.gaussians import GaussianLikelihood
from idealview.observers.engines.sphere import AllPosesLikelihood
from idealview.observers.engines.warping import turn_matrices
from idealview.observers.interface import Stimuli
from idealview.stimuli import poses
from idealview.theory import virtual_view

SDS = np.array([0.3, 0.5, 1.0, 2.0])


def case(name, kind="paperclip", learned=NEAR, **options):
    experiment = experiment_of(
        observers={name: options}, noise=VERTEX, objects={"kind": kind}, views={"learned": learned}
    )
    views = experiment.scene.learned.vertices
    values = views[:, 0] + SDS[:, None, None] * np.random.default_rng(0).normal(
        size=views[:, 0].shape
    )
    return (
        views,
        values,
        model_of(experiment, name).likelihood.score(Stimuli(values, SDS, np.ones(4))),
    )


def assert_sums(log_density, views, values, scores):
    """Scores are the sum over views and both directions, up to a constant for each trial."""
    expected = np.array(
        [
            [
                logsumexp([log_density(y, view, sd) for view in own for y in (x, x[::-1])])
                for own in views
            ]
            for x, sd in zip(values, SDS, strict=True)
        ]
    )
    np.testing.assert_allclose(scores - scores[:, :1], expected - expected[:, :1], atol=1e-7)


def gaussian(x, view, sd):
    return -((x - view) ** 2).sum() / (2 * sd**2)


def affine_gaussian(x, view, sd):
    covariance = sd**2 * np.eye(len(view)) + 0.25**2 * view @ view.T + 0.1**2
    return multivariate_normal.logpdf((x - view).T, cov=covariance).sum()


def residual(x, columns, sd):
    span = np.column_stack([columns, np.ones(len(x))])
    return gaussian(x, span @ np.linalg.lstsq(span, x, rcond=1e-9)[0], sd)


def test_snapshot():
    assert_sums(gaussian, *case("snapshot"))


def test_virtual_view():
    views, *rest = case("virtual_view")
    assert_sums(gaussian, np.concatenate([views, virtual_view(views)], axis=1), *rest)


def test_affine():
    assert_sums(affine_gaussian, *case("affine"))


@pytest.mark.parametrize(("name", "density"), [("snapshot", gaussian), ("affine", affine_gaussian)])
def test_rotation_and_reflection(name, density):
    views, *rest = case(name, learned=NEAR[:1], rotation=True, reflection=True)
    turns = turn_matrices(np.linspace(0, 2 * np.pi, 72, endpoint=False))
    turned = views @ turns
    assert_sums(density, np.concatenate([turned, turned * [-1, 1]], axis=1), *rest)


def test_affine_nearest():
    assert_sums(residual, *case("affine_nearest"))


@pytest.mark.parametrize(("kind", "learned"), [("paperclip", NEAR), ("symmetric", NEAR[:1])])
def test_linear_combination_finds_the_span_of_the_true_shape(kind, learned):
    shapes = experiment_of(objects={"kind": kind}).scene.shapes
    _, *rest = case("linear_combination", kind, learned)
    assert_sums(residual, [[shape.vertices] for shape in shapes], *rest)


def test_rbf_gives_one_on_its_own_learned_views():
    experiment = experiment_of("rbf", noise=VERTEX, views={"learned": NEAR})
    views = experiment.scene.learned.vertices[:, 1]
    scores = model_of(experiment, "rbf").likelihood.score(Stimuli(views, np.ones(4), np.ones(4)))
    np.testing.assert_allclose(np.diag(scores), 0, atol=1e-5)
    assert (scores.argmax(axis=1) == np.arange(4)).all()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("snapshot", {}),
        ("affine", {"rotation": True}),
        ("affine_nearest", {}),
        ("rbf", {}),
        ("ideal", {"poses": "uniform"}),
    ],
)
@pytest.mark.parametrize("count", [3, 9])
def test_scoring_only_the_named_object_changes_nothing(name, options, count):
    experiment = experiment_of(
        observers={name: options}, noise=VERTEX, objects={"count": count}, views={"learned": NEAR}
    )
    observer, rng = model_of(experiment, name).likelihood, np.random.default_rng(0)
    stimuli = Stimuli(rng.normal(0, 0.6, (50, 8, 2)), rng.uniform(0.05, 1, 50), np.ones(50))
    named = rng.integers(count, size=50)
    expected = observer.score(stimuli)[np.arange(50), named]
    np.testing.assert_allclose(observer.score_named(stimuli, named), expected, atol=1e-4)


def awkward_wires():
    """Compact, flat, straight, and long and off-centre."""
    wires = np.stack([shape.vertices for shape in experiment_of().scene.shapes])
    wires[1, :, 2] = wires[2, :, 1:] = 0
    wires[3] = np.cumsum(np.random.default_rng(1).normal(size=(8, 3)), axis=0) * 0.3
    return wires


def seen(wires, sd, repeats=2):
    rng = np.random.default_rng(2)
    rotations = poses.uniform(4 * repeats, rng=rng)
    rotations[:4] = np.eye(3)
    values = poses.turned(np.tile(wires, (repeats, 1, 1)), rotations)[..., :2]
    return Stimuli(
        values + sd * rng.normal(size=values.shape), *np.ones((2, len(values))) * [[sd], [1]]
    )


def test_all_poses_is_the_mean_over_rotations():
    wires, sd = awkward_wires(), 0.8
    stimuli = seen(wires, sd)
    views = poses.turned(wires[:, None], poses.evenly_spread(20_000))[..., :2]
    views = np.concatenate([views, views[:, :, ::-1]], axis=1)
    logs = [-((x - views) ** 2).sum(axis=(2, 3)) / (2 * sd**2) for x in stimuli.values]
    expected = logsumexp(logs, axis=2) - np.log(40_000) - 16 * np.log(sd)
    np.testing.assert_allclose(AllPosesLikelihood(wires).score(stimuli), expected, atol=0.01)


@pytest.mark.parametrize(("sd", "rings"), [(3, 20), (0.6, 40), (0.3, 60), (0.12, 110), (0.05, 220)])
def test_all_poses_matches_a_fine_grid_on_the_sphere(sd, rings):
    z, weights = np.polynomial.legendre.leggauss(rings)
    around = np.sqrt(1 - z**2)[:, None] * np.exp(1j * np.pi * np.arange(2 * rings) / rings)
    v = np.column_stack([around.real.ravel(), around.imag.ravel(), z.repeat(2 * rings)])

    def integral(x, wire):
        m = x.T @ wire
        kappa = np.sqrt(np.abs((m**2).sum() - ((v @ m.T) ** 2).sum(axis=1) + 2 * v @ np.cross(*m)))
        misfit = (x**2).sum() + (wire**2).sum() - ((v @ wire.T) ** 2).sum(axis=1)
        logs = (kappa - misfit / 2) / sd**2 + np.log(i0e(kappa / sd**2))
        return logsumexp(logs, b=weights.repeat(2 * rings) / (8 * rings)) - 16 * np.log(sd)

    wires = awkward_wires()
    stimuli = seen(wires, sd)
    expected = [
        [np.logaddexp(integral(x, w), integral(x[::-1], w)) for w in wires] for x in stimuli.values
    ]
    np.testing.assert_allclose(AllPosesLikelihood(wires).score(stimuli), expected, atol=0.01)


@pytest.mark.parametrize("name", ["snapshot", "affine", "affine_nearest", "linear_combination"])
def test_many_trials_in_one_noise_score_as_each_does_alone(name):
    observer = model_of(experiment_of(name, noise=VERTEX, views={"learned": NEAR}), name).likelihood
    values = np.random.default_rng(0).normal(0, 0.6, (300, 8, 2))
    stimuli = Stimuli(values, np.full(300, 0.2), np.ones(300))
    np.testing.assert_allclose(observer.score(stimuli)[:9], observer.score(stimuli[:9]), rtol=1e-9)


@pytest.mark.parametrize("trials", [9, 300])
def test_the_unseen_objects_share_one_score_from_their_mean_likelihood(trials):
    rng = np.random.default_rng(0)
    views, values = rng.normal(size=(7, 2, 8, 2)), rng.normal(size=(trials, 8, 2))
    stimuli = Stimuli(values, np.full(trials, 0.8), np.ones(trials))
    apart = GaussianLikelihood(views).score(stimuli)
    expected = np.column_stack([apart[:, :2], logsumexp(apart[:, 2:], axis=1, b=1 / 5)])
    np.testing.assert_allclose(
        GaussianLikelihood(views, unseen=5).score(stimuli), expected, atol=1e-5
    )
