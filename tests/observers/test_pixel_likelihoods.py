"""Template observers against the plain formula, in float64."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation
from scipy.special import logsumexp
from studies import NEAR, experiment_of, model_of

from idealview.observers.engines import templates
from idealview.observers.engines.warping import turn_matrices, warped_bank, with_mirror_images
from idealview.observers.ideal import pose_bank
from idealview.observers.interface import Knowledge, Stimuli
from idealview.observers.snapshot import stored_views
from idealview.stimuli import poses
from idealview.stimuli.noise import PixelNoise
from idealview.stimuli.render import render


def noisy(images, count=70):
    rng = np.random.default_rng(0)
    contrast, sd = rng.uniform(0.01, 0.3, count), rng.uniform(0.05, 0.2, count)
    signals = images[np.arange(count) % len(images), 0]
    values = contrast[:, None, None] * signals + sd[:, None, None] * rng.normal(size=signals.shape)
    return Stimuli(values.astype(np.float32), sd, contrast)


def plain_scores(bank, stimuli):
    bank = bank.astype(float)
    products = np.tensordot(stimuli.values, bank, [(1, 2), (2, 3)])
    contrast, sd = stimuli.contrast[:, None, None], stimuli.sd[:, None, None]
    logs = (contrast * products - contrast**2 * (bank**2).sum(axis=(2, 3)) / 2) / sd**2
    return logsumexp(logs, axis=2) - np.log(bank.shape[1])


def learned_images(experiment):
    return Knowledge.of(experiment.scene.learned, PixelNoise(), 0).images


def assert_matches(experiment, name, bank):
    stimuli = noisy(bank)
    scores = model_of(experiment, name).likelihood.score(stimuli)
    np.testing.assert_allclose(scores, plain_scores(bank, stimuli), rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("style", ["line", "shaded"])
@pytest.mark.parametrize("views", [1, 3, 700])
def test_snapshot_with_small_and_large_banks(style, views):
    objects = {"kind": "solids" if style == "shaded" else "paperclip"}
    experiment = experiment_of(
        objects=objects, image={"pixels": 33, "style": style}, views={"learned": {"random": views}}
    )
    assert_matches(experiment, "snapshot", learned_images(experiment))


def test_a_bank_too_large_for_memory_is_streamed(monkeypatch):
    monkeypatch.setattr(templates, "_MEMORY_BYTES", 2**20)
    experiment = experiment_of(views={"learned": {"random": 1500}})
    assert_matches(experiment, "snapshot", learned_images(experiment))


def random_bank(shape, count, lit_share, *, rng):
    """Three objects' templates of both signs and very unequal peaks, one of them blank."""
    bank = rng.normal(size=(3, count, *shape)) * (rng.random((3, count, *shape)) < lit_share)
    bank *= np.geomspace(1, 1e-4, count)[:, None, None]
    bank[1, 1] = 0
    knowledge = Knowledge(
        "pixel", 3, count, shape, 1.0, 0, lambda o, part: bank[o, part], np.empty(0)
    )
    return bank, stored_views(knowledge)


@pytest.mark.parametrize("frames", [1, 2, 3, 64, 131])
@pytest.mark.parametrize(
    ("shape", "count", "lit_share"), [((1, 7), 90, 0.3), ((37, 21), 1100, 0.05), ((9, 40), 90, 1)]
)
def test_projections_are_dot_products(frames, shape, count, lit_share):
    rng = np.random.default_rng(0)
    bank, observer = random_bank(shape, count, lit_share, rng=rng)
    flat, values = bank.reshape(3 * count, -1), rng.normal(size=(frames, *shape))
    errors = observer.project(values) - values.reshape(frames, -1) @ flat.T
    assert (np.abs(errors) <= 2e-4 * np.linalg.norm(flat, axis=1)).all()


@pytest.mark.parametrize("memory_bytes", [2**30, 0])
def test_a_sum_of_projections_scores_as_the_whole_frame(monkeypatch, memory_bytes):
    monkeypatch.setattr(templates, "_MEMORY_BYTES", memory_bytes)
    experiment = experiment_of(observers={"affine": {"max_warps": 2048}})
    observer, rows = model_of(experiment, "affine").likelihood, np.arange(6)
    first, second = (
        noisy(learned_images(experiment), 6),
        np.random.default_rng(1).normal(0, 0.1, (6, 32, 32)),
    )
    parts = (
        templates.Projections(observer.project(first.values), rows, np.ones(6)),
        templates.Projections(observer.project(second), rows[::-1], np.full(6, -0.5)),
    )
    whole = Stimuli(first.values - second[::-1] / 2, first.sd, first.contrast)
    np.testing.assert_allclose(
        observer.score_sum(*parts, first.contrast, first.sd),
        observer.score(whole),
        rtol=1e-4,
        atol=1e-3,
    )


def test_warps_that_skip_blank_pixels_match_plain_interpolation():
    knowledge, rng = (
        Knowledge.of(experiment_of().scene.learned, PixelNoise(), 0),
        np.random.default_rng(0),
    )
    matrices, shifts = np.eye(2) + rng.normal(0, 0.6, (40, 2, 2)), rng.normal(0, 0.5, (40, 2))
    observer = templates.TemplateLikelihood(warped_bank(knowledge, matrices, shifts))
    warped = observer.project(np.eye(32 * 32).reshape(-1, 32, 32)).T
    row, column = np.indices((32, 32)).reshape(2, -1) - 15.5
    for index, (matrix, shift) in enumerate(zip(matrices, shifts, strict=True)):
        x, y = np.linalg.solve(matrix, [column, -row] - shift[:, None] / knowledge.deg_per_pixel)
        plain = map_coordinates(
            knowledge.images[0, 0], [15.5 - y, 15.5 + x], order=1, mode="grid-constant"
        )
        np.testing.assert_allclose(warped[index], plain, atol=1e-4)


def test_a_bank_of_poses_is_uniform_over_rotations():
    """Under the uniform law, every character 1 + 2 Σ cos(kθ) averages to zero."""
    offsets = Rotation.random(20, rng=np.random.default_rng(0))
    bank = Rotation.from_matrix(pose_bank(4096))
    assert 4000 < len(bank) <= 4096
    for offset in offsets:
        cosines = np.cos(np.outer(np.arange(1, 7), (offset * bank).magnitude())).mean(axis=1)
        np.testing.assert_allclose(1 + 2 * cosines.cumsum(), 0, atol=0.02)


def test_virtual_view_adds_the_mirror_images():
    experiment = experiment_of(views={"learned": NEAR})
    images = learned_images(experiment)
    assert_matches(experiment, "virtual_view", np.concatenate([images, images[..., ::-1]], axis=1))


@pytest.mark.parametrize("pixels", [24, 25])
def test_positions_are_summed_over(pixels):
    experiment = experiment_of(
        views={"learned": NEAR}, image={"pixels": pixels, "position_range_deg": 0.45}
    )
    images, reach = learned_images(experiment), range(-3, 4)
    assert experiment.scene.shift_pixels == 3
    moved = [np.roll(images, (down, right), axis=(2, 3)) for down in reach for right in reach]
    assert_matches(experiment, "snapshot", np.concatenate(moved, axis=1))


def test_a_warp_moves_the_image_as_the_same_map_moves_the_vertices():
    scene = experiment_of(image={"pixels": 96, "field_deg": 4, "line_width_deg": 0.15}).scene
    matrix, shift = turn_matrices(np.array([0.6])), np.array([[0.3, -0.2]])
    observer = templates.TemplateLikelihood(
        warped_bank(Knowledge.of(scene.learned, PixelNoise(), 0), matrix, shift)
    )
    points = poses.turned(scene.shapes[0].vertices, scene.learned.rotations)
    points[..., :2] = points[..., :2] @ matrix[0].T + shift
    drawn = render(scene.shapes[0], points, scene.camera)
    assert observer.project(drawn)[0, 0] == pytest.approx((drawn**2).sum(), rel=0.1)


def test_affine_weights_reproduce_a_plain_sample_of_the_prior():
    experiment = experiment_of(
        observers={"affine": {"max_warps": 8192}}, image={"pixels": 20, "line_width_deg": 0.3}
    )
    knowledge, rng = (
        Knowledge.of(experiment.scene.learned, PixelNoise(), 0),
        np.random.default_rng(0),
    )
    matrices, shifts = (
        np.eye(2) + rng.normal(0, 0.25, (120_000, 2, 2)),
        rng.normal(0, 0.1, (120_000, 2)),
    )
    weak = noisy(knowledge.images, 16)
    stimuli = Stimuli(weak.values * 0.03, np.full(16, 0.01), np.full(16, 0.003))
    expected = templates.TemplateLikelihood(warped_bank(knowledge, matrices, shifts)).score(stimuli)
    assert np.ptp(expected) > 2
    np.testing.assert_allclose(
        model_of(experiment, "affine").likelihood.score(stimuli), expected, atol=0.05
    )


def test_a_pixel_observer_is_told_no_coordinates():
    assert Knowledge.of(experiment_of().scene.learned, PixelNoise(), 0).vertices.size == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{"rotation": True}, {"reflection": True, "shift_sd_deg": 0.0}, {"matrix_sd": 0.0}],
    ids=str,
)
def test_aiming_the_warps_leaves_the_sum_as_it_is(options):
    experiment = experiment_of(
        views={"learned": NEAR, "test": {"rolled": [[10, 15, 40]]}},
        image={"pixels": 16, "line_width_deg": 0.4},
    )
    options = {"matrix_sd": 0.15, "shift_sd_deg": 0.1, "max_warps": 65536} | options
    knowledge, rng = experiment.knowledge(experiment.study.noise), np.random.default_rng(0)
    matrices = np.eye(2) + rng.normal(0, options["matrix_sd"], (60_000, 2, 2))
    if "rotation" in options:
        matrices = turn_matrices(rng.uniform(0, 2 * np.pi, 60_000)) @ matrices
    if "reflection" in options:
        knowledge = with_mirror_images(knowledge)
    bank = warped_bank(knowledge, matrices, rng.normal(0, options["shift_sd_deg"], (60_000, 2)))
    shown = np.concatenate([experiment.scene.tests["rolled"].images(each) for each in range(4)])
    # At a higher contrast, the plain sample's own error nears the tolerance.
    stimuli = Stimuli(0.5 * shown + rng.normal(size=shown.shape), np.ones(4), np.full(4, 0.5))
    expected = templates.TemplateLikelihood(bank).score(stimuli)
    assert np.ptp(expected) > 2
    found = model_of(experiment, "affine", "rolled", **options).likelihood.score(stimuli)
    np.testing.assert_allclose(found, expected, atol=0.1)
