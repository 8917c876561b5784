"""A study's ready-made views: its folders, its one background, and the order of its arrays."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.stats import norm
from studies import experiment_of, write_study

import idealview
from idealview import limits
from idealview.config.study import Study

RING, PLUS = np.ones((10, 10)), np.zeros((10, 10))
RING[2:-2, 2:-2], PLUS[4:6], PLUS[:, 4:6] = 0, 1, 1
INKS = {"ring": RING, "plus": PLUS}
# Two known signals are told apart with probability Φ(d′ / 2), where d′ is their distance in SDs.
E_OVER_N = (2 * norm.ppf(0.75)) ** 2 * (RING.sum() + PLUS.sum()) / 2 / ((RING - PLUS) ** 2).sum()
DETECT = {"kind": "detect"}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, grey, **options):
    Path(name).parent.mkdir(exist_ok=True)
    Image.fromarray(np.asarray(grey, np.uint8)).save(name, **options)


def files(*paths, **settings):
    return {"kind": "files", "paths": list(paths)} | settings


def views_of(*paths, **settings):
    scene = experiment_of(objects=files(*paths, **settings), task=DETECT).scene
    return np.array([pictures.views[:] for pictures in scene.shapes])


def assert_ideal_threshold(objects):
    (row,) = idealview.simulate(write_study(Path(), objects=objects, trials=100_000)).itertuples()
    assert (row.status, row.e_over_n) == ("ok", pytest.approx(E_OVER_N, rel=0.02))


def test_shapes_cropped_to_their_ink_need_the_background_to_be_set(caplog):
    for name, ink in INKS.items():
        save(f"{name}/0.png", 255 * (1 - ink))
    with pytest.raises(idealview.InputError, match=r"0 in view 0 of ring.*objects\.background"):
        views_of(*INKS)
    np.testing.assert_array_equal(views_of(*INKS, background=1), [[-RING], [-PLUS]])
    assert_ideal_threshold(files(*INKS, background=1))
    assert not caplog.text


def test_arrays_cropped_to_their_ink_draw_no_warning(caplog):
    for name, ink in INKS.items():
        np.save(name, ink[None])
    assert_ideal_threshold(files("ring.npy", "plus.npy"))
    assert not caplog.text


def test_one_array_on_grey_among_others_draws_a_warning(caplog):
    np.save("grey", 0.5 + PLUS[None] / 2)
    np.save("plus", PLUS[None])
    views_of("plus.npy", "grey.npy")
    assert "grey.npy: its background is 0.5" in caplog.text


@pytest.mark.parametrize("paths", [["all/ring.png", "all/plus.png"], ["all"]])
def test_one_picture_for_each_object(paths):
    for name, ink in INKS.items():
        save(f"all/{name}.png", 255 * (1 - np.pad(ink, 3)))
    assert_ideal_threshold(files(*paths))


def test_a_lone_folder_is_one_object_where_there_is_only_detection():
    for number in (10, 9):
        save(f"all/{number}.png", PLUS)
    sweep = {"task.kind": ["identify", "detect"]}
    studies = Study.load(write_study(Path(), objects=files("all"), sweep=sweep)).cells
    assert [study.objects.paths for study in studies] == [["all/9.png", "all/10.png"], ["all"]]


@pytest.mark.parametrize(
    ("background", "ink", "contrast"), [(0, 255, 1), (255, 0, -1), (128, 192, 0.5)]
)
def test_pictures_and_pages_become_contrast_in_natural_order(background, ink, contrast):
    expected = np.zeros((5, 14, 12))
    expected[range(5), range(1, 6), 5] = 1
    grey = (background + (ink - background) * expected).astype(np.uint8)
    save("cup/View1.PNG", grey[0])
    save("cup/view2.webp", grey[1], lossless=True)
    tifffile.imwrite("cup/view3.tif", grey[2:4], photometric="minisblack")
    save("cup/View10.gif", grey[4])
    (views,) = views_of("cup")
    np.testing.assert_allclose(views, contrast * expected, atol=1e-6)
    assert not views[expected == 0].any()


def test_one_view_in_another_encoding_is_not_given_a_pedestal():
    grey = np.pad(np.full((8, 8), 255), 8, constant_values=128)
    for name in ("a.png", "b.png", "c.jpg"):
        save(f"cup/{name}", grey, quality=100)
    with pytest.raises(idealview.InputError, match=r"0\.2159 in view 2 of cup.*objects\.gamma"):
        views_of("cup")
    np.testing.assert_allclose(views_of("cup", gamma="srgb"), [[grey == 255] * 3], atol=1e-6)


def test_a_background_that_no_border_has_draws_a_warning(caplog):
    save("a.png", 128 + 127 * PLUS)
    views_of("a.png", gamma="srgb", background=0.5)
    assert "has a luminance of 0.2159" in caplog.text


def test_every_file_in_a_folder_is_used_or_named(caplog):
    save("cup/a.png", 255 * PLUS)
    save("cup/more/b.png", 255 * RING)
    others = [".DS_Store", "._a.png", "Thumbs.db", "notes.txt"]
    for name in others:
        Path("cup", name).write_bytes(b"\0")
    np.testing.assert_array_equal(views_of("cup"), [[PLUS]])
    assert all(name in caplog.text for name in [*others, "more"])
    Path("cup/b.HEIC").write_bytes(b"\0")
    with pytest.raises(idealview.InputError, match=r"b\.HEIC: .*Save it as PNG"):
        views_of("cup")


def test_the_limit_on_pictures_is_on_all_objects_together():
    save("a.png", np.zeros((limits.PIXELS, limits.PIXELS)))
    fitting = limits.VIEW_FOLDER_BYTES // (4 * limits.PIXELS**2)
    with pytest.raises(idealview.InputError, match="pictures in all is past the limit"):
        views_of(*["a.png"] * (fitting + 1))


def blobs(count, height, width, margin):
    inside = np.random.default_rng(0).random((count, height - 2 * margin, width - 2 * margin))
    return np.pad(inside, [(0,), (margin,), (margin,)])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("count", "height", "width", "margin"),
    [
        (4, 48, 48, 3),
        (1, 48, 48, 3),
        (48, 48, 48, 3),
        (90, 32, 48, 3),
        (4, 32, 48, 0),
        (20, 48, 48, 0),
        (48, 48, 20, 3),
    ],
)
def test_an_array_with_its_views_last_is_told_from_one_with_them_first(
    order, count, height, width, margin
):
    views = blobs(count, height, width, margin)
    np.save("first", np.asarray(views, order=order))
    np.save("last", np.asarray(np.moveaxis(views, 0, 2), order=order))
    np.testing.assert_allclose(views_of("first.npy"), [views], atol=1e-6)
    with pytest.raises(idealview.InputError, match=r"looks like \(height, width, views\)"):
        views_of("last.npy")
