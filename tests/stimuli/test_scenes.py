import numpy as np
import pytest
from studies import VERTEX, WIRE_PATHS, WIRES, experiment_of

from idealview.stimuli import poses


@pytest.mark.parametrize("kind", ["paperclip", "balls", "solids"])
@pytest.mark.parametrize("style", ["line", "shaded"])
@pytest.mark.parametrize(
    "view", [{}, {"projection": "perspective", "distance_deg": 4, "position_range_deg": 0.5}]
)
def test_the_default_field_holds_every_pose_and_position(kind, style, view):
    scene = experiment_of(objects={"kind": kind}, image={"pixels": 32, "style": style} | view).scene
    views, border = scene.posed(poses.evenly_spread(500)), scene.shift_pixels
    lit = np.any([views.images(object_).any(axis=0) for object_ in range(4)], axis=0)
    assert lit[border : 32 - border, border : 32 - border].sum() == lit.sum()
    assert lit[: border + 3].any()  # and wastes little


def test_a_frame_grows_to_hold_vertices_thrown_far_out():
    scene = experiment_of(noise=VERTEX).scene
    points = scene.shapes[0].vertices + np.random.default_rng(0).normal(0, 2, (2, 8, 3))
    frame, camera = np.hstack(scene.wire_frames([0, 0], points)), scene.camera
    side = len(frame)
    assert frame.shape == (side, 2 * side)
    for copy, half in zip(points, np.hsplit(frame, 2), strict=True):
        columns, rows = (
            np.rint((side - 1) / 2 + copy[:, :2] * [1, -1] / camera.deg_per_pixel).astype(int).T
        )
        assert (half[rows, columns] > 0).all()


def test_wires_are_used_as_given_unless_a_size_is_set():
    given = np.loadtxt(WIRE_PATHS[0], delimiter=",", skiprows=1)
    np.testing.assert_array_equal(experiment_of().scene.shapes[0].vertices, given)
    resized = experiment_of(objects=WIRES | {"size_deg": 4.8}).scene.shapes[0].vertices
    np.testing.assert_allclose(resized, 2 * given, atol=1e-5)
