"""Thresholds against closed forms, and against an independent Monte Carlo of 400,000 trials."""

import numpy as np
import pytest
from scipy import stats
from studies import (
    FAR,
    LEARNED,
    NEAR,
    VERTEX,
    VIRTUAL,
    discriminate,
    orthogonal_signals,
    write_study,
)

import idealview

TRIALS = 400_000
WIDTHS = {"matrix_sd": 0.25, "shift_sd_deg": 0.1}


@pytest.mark.parametrize(
    ("signals", "criterion", "e_over_n"),
    [(2, 0.75, 0.9099), (4, 0.75, 2.8298), (4, 0.794, 3.4832), (10, 0.64, 3.5827)],
)
def test_orthogonal_signals(tmp_path, signals, criterion, e_over_n):
    study = write_study(
        tmp_path,
        "snapshot",
        "ideal",
        trials=TRIALS,
        objects=orthogonal_signals(tmp_path, signals),
        task={"criterion": criterion},
        noise={"sd": [0.05, 0.2]},
    )
    table = idealview.simulate(study)
    assert list(table.status) == ["ok"] * 4
    np.testing.assert_allclose(table.e_over_n, e_over_n, rtol=0.02)


def test_detecting_a_known_signal_needs_the_closed_form_energy(tmp_path):
    objects = orthogonal_signals(tmp_path, 1)
    study = write_study(tmp_path, trials=TRIALS, objects=objects, task={"kind": "detect"})
    expected = (2 * stats.norm.ppf(0.75)) ** 2
    assert idealview.simulate(study).e_over_n[0] == pytest.approx(expected, rel=0.02)


def test_old_or_new_between_two_orthogonal_signals_is_identification(tmp_path):
    objects = orthogonal_signals(tmp_path, 2)
    study = write_study(tmp_path, trials=TRIALS, objects=objects, task={"kind": "old_new"})
    assert idealview.simulate(study).e_over_n[0] == pytest.approx(0.9099, rel=0.02)


SYMMETRIC = {"kind": "symmetric", "count": 1}


@pytest.mark.parametrize(
    ("observer", "objects", "views", "freedom", "ratio"),
    [
        ("snapshot", SYMMETRIC, LEARNED, 16, 1.1873),
        ("ideal", SYMMETRIC, LEARNED, 16, 1.1873),
        ("virtual_view", SYMMETRIC, LEARNED, 16, 1.1873),
        ("virtual_view", SYMMETRIC, VIRTUAL, 16, 1.1873),
        pytest.param("ideal", SYMMETRIC, "uniform", 13, 1.2108, marks=pytest.mark.slow),
        ("affine_nearest", SYMMETRIC, LEARNED, 10, 1.2455),
        ("affine_nearest", {"kind": "flat", "count": 1}, FAR, 10, 1.2455),
        ("linear_combination", SYMMETRIC, FAR, 8, 1.2805),
    ],
)
def test_discrimination_follows_the_f_distribution(
    tmp_path, observer, objects, views, freedom, ratio
):
    assert np.sqrt(stats.f.ppf(0.75, freedom, freedom)) == pytest.approx(ratio, abs=1e-4)
    study = write_study(
        tmp_path,
        observer,
        trials=TRIALS,
        objects=objects,
        views={"test": {"set": views}},
        **discriminate(0.005),
    )
    assert idealview.simulate(study).threshold[0] / 0.005 == pytest.approx(ratio, rel=0.005)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("views", "thresholds"),
    [
        (LEARNED, [0.844, 0.840, 0.806, 0.502, 0.844]),
        (VIRTUAL, [0.628, 0.636, 0.805, 0.502, 0.844]),
        (NEAR, [0.819, 0.817, 0.785, 0.485, 0.823]),
        (FAR, [0.552, 0.574, 0.634, 0.432, 0.727]),
    ],
)
def test_identifying_the_reference_wires(tmp_path, views, thresholds):
    names = "snapshot", "affine", "virtual_view", "linear_combination", "ideal"
    observers = {name: {} for name in names} | {"affine": WIDTHS}
    study = write_study(
        tmp_path, observers=observers, trials=TRIALS, noise=VERTEX, views={"test": {"set": views}}
    )
    np.testing.assert_allclose(idealview.simulate(study).threshold, thresholds, rtol=0.02)


@pytest.mark.parametrize(
    ("options", "e_over_n"), [({}, [3.84, 6.32]), ({"poses": "tested"}, [2.83, 5.17])]
)
def test_interleaved_sets_of_one_and_of_four_orthogonal_views(tmp_path, options, e_over_n):
    for number, views in enumerate(np.eye(20).reshape(4, 5, 4, 5)):
        np.save(tmp_path / f"{number}.npy", views)
    study = write_study(
        tmp_path,
        observers={"ideal": options},
        trials=TRIALS,
        objects={"kind": "files", "paths": [f"{number}.npy" for number in range(4)]},
        views={"test": {"one": [0], "four": [1, 2, 3, 4]}},
    )
    np.testing.assert_allclose(idealview.simulate(study).e_over_n, e_over_n, rtol=0.02)


@pytest.mark.parametrize(
    ("style", "options", "views", "freedom"),
    [
        ("shaded", {}, LEARNED, 23),
        ("line", {"depth": True}, LEARNED, 23),
        ("shaded", {"depth": False}, LEARNED, 16),
        pytest.param("shaded", {}, "uniform", 20, marks=pytest.mark.slow),
    ],
)
def test_depth_adds_all_but_one_of_its_coordinates(tmp_path, style, options, views, freedom):
    study = write_study(
        tmp_path,
        observers={"ideal": options},
        trials=TRIALS,
        objects=SYMMETRIC,
        image={"style": style},
        views={"test": {"set": views}},
        **discriminate(0.005),
    )
    ratio = {23: 1.1531, 16: 1.1873}.get(freedom) or np.sqrt(stats.f.ppf(0.75, freedom, freedom))
    assert idealview.simulate(study).threshold[0] / 0.005 == pytest.approx(ratio, rel=0.003)


@pytest.mark.parametrize(
    ("pose", "threshold"),
    [
        pytest.param([30, 15], 0.0424, marks=pytest.mark.slow),
        ([30, 15, 30], 0.0648),
        pytest.param([30, 15, 60], 0.105, marks=pytest.mark.slow),
        ([-30, 15], 0.127),
    ],
)
def test_affine_on_pixels_finds_rolls_and_mirror_images(tmp_path, pose, threshold):
    """The reference is an importance sample too, and good to about 4%."""
    study = write_study(
        tmp_path,
        observers={"affine": WIDTHS},
        trials=20_000,
        image={"pixels": 48, "field_deg": 3.2, "line_width_deg": 0.08},
        views={"test": {"set": [pose]}},
    )
    row = idealview.simulate(study).iloc[0]
    assert (row.status, row.best_accuracy) == ("ok", 1)
    assert row.threshold == pytest.approx(threshold, rel=0.04)
