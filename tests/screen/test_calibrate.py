import numpy as np
import pytest
from screen.lab import HEIGHT, WIDTH
from screen.studies import LUMINANCES

import idealview
from idealview import InputError
from idealview.analysis.luminance import fit_luminance
from idealview.config.rig import read_rig
from idealview.experiments.screen.greys import Greys

LEVELS = np.arange(0, 256, 15)
SHARES = np.linspace(0, 1, 256)
SRGB = 0.2 + 150 * np.where(SHARES < 0.04045, SHARES / 12.92, ((SHARES + 0.055) / 1.055) ** 2.4)
GEOMETRY = {"distance_cm": 57.3, "width_cm": 48, "pixels": "1920x1080"}


def readings_of(table):
    return np.column_stack([LEVELS, table[LEVELS]])


def calibrate(folder, readings, **options):
    np.savetxt(folder / "in.csv", readings, "%.6g", ",", header="Grey,cd/m2", comments="")
    arguments = {"out": folder / "rig.toml", "readings": folder / "in.csv"} | GEOMETRY | options
    return read_rig(idealview.calibrate(**arguments))


def contrast_gain(fitted, true):
    """What a small contrast really is on the display, as a share of what is asked."""
    greys = Greys.of(fitted)
    return np.gradient(true)[greys.background] / true[greys.background] / greys.step


def test_a_rig_is_made_from_a_table_without_a_screen(tmp_path):
    rig = calibrate(tmp_path, readings_of(LUMINANCES)[::-1])
    assert rig.luminance_cd_m2 == pytest.approx(LUMINANCES, rel=1e-3)
    assert rig.deg_per_pixel == pytest.approx(0.025, rel=1e-3)
    assert (tmp_path / "rig-luminance.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="already exists"):
        calibrate(tmp_path, readings_of(SRGB))
    assert read_rig(tmp_path / "rig.toml") == rig


@pytest.mark.parametrize("true", [LUMINANCES, SRGB, 1 + 99 * SHARES])
def test_noisy_readings_still_give_contrast_within_two_percent(true):
    rng = np.random.default_rng(0)
    for _ in range(10):
        readings = readings_of(true * rng.normal(1, 0.005, 256))
        assert contrast_gain(fit_luminance(readings).table, true) == pytest.approx(1, abs=0.02)


def test_a_display_that_follows_no_gamma_is_refused_unless_interpolated():
    true = 1 + 50 * (1 - np.cos(np.pi * (0.05 + 0.85 * SHARES)))
    with pytest.raises(InputError, match="--interpolate"):
        fit_luminance(readings_of(true))
    table = fit_luminance(readings_of(true), interpolate=True).table
    assert contrast_gain(table, true) == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda rows: rows * [2, 1], {}, "is no grey level"),
        (lambda rows: rows[:, ::-1], {}, "is no grey level"),
        (lambda rows: rows[:-1], {}, "with 0 and 255 among them"),
        (lambda rows: rows - [0, 1], {}, "negative"),
        (lambda rows: rows * [1, 0], {}, "almost no contrast"),
        (lambda rows: np.where(rows == rows[9, 1], 2.65, rows), {}, "grey level 135 reads 2.65"),
        (lambda rows: np.minimum(rows, [255, 100]), {"interpolate": True}, "no brighter"),
        (lambda rows: rows, {"distance_cm": 0.57}, "distance_cm"),
        (lambda rows: rows, {"pixels": "HD"}, "no resolution"),
    ],
)
def test_slips_are_refused(tmp_path, spoil, options, message):
    with pytest.raises(InputError, match=message):
        calibrate(tmp_path, spoil(readings_of(LUMINANCES)), **options)
    assert not (tmp_path / "rig.toml").exists()


def test_a_ruler_and_a_photometer_on_the_real_screen_recover_the_display(lab, tmp_path):
    def enter(screen, text):
        for key in [
            *({".": "period", "<": "BackSpace", "/": "slash"}.get(each, each) for each in text),
            "Return",
        ]:
            lab.press(key)
            assert key == "Return" or lab.next() == ("waiting", screen)

    lab.start("idealview:calibrate", out=tmp_path / "rig.toml", steps=8)
    for text in ["5", "57/5", "57.5.5", "68<0"]:  # too near, stray keys, and a slip that is mended
        assert lab.next() == ("waiting", "distance")
        enter("distance", text)
    assert lab.next() == ("waiting", "ruler")
    bar = lab.look(lambda pixels: (pixels[HEIGHT // 2] == 0).sum() > 100)[HEIGHT // 2]
    enter("ruler", f"{(bar == 0).sum() * 0.03:g}")
    for level in np.linspace(0, 255, 8).round().astype(int):
        assert lab.next() == ("waiting", "patch")
        lab.look(lambda pixels, level=level: (pixels[200:400, 300:500] == level).all())
        enter("patch", f"{LUMINANCES[level]:.3g}")
    rig = read_rig(lab.next()[1])

    assert (rig.distance_cm, rig.width_cm, rig.width_pixels) == (60, 0.03 * WIDTH, WIDTH)
    assert rig.luminance_cd_m2 == pytest.approx(LUMINANCES, rel=0.01)
    assert len((tmp_path / "rig-readings.csv").read_text().splitlines()) == 9


@pytest.mark.parametrize(
    "stored",
    [
        {"levels": LEVELS.tolist(), "luminances": LUMINANCES[LEVELS].tolist()},
        {"grid": [0.5, 120, 2.4]},
    ],
)
def test_a_psychopy_monitor_is_imported(lab, tmp_path, stored):
    name, out = f"booth-{len(stored)}", tmp_path / "rig.toml"
    lab.call("screen.inside:save_monitor", name=name, **stored)
    assert "Did you mean 'booth" in lab.call("idealview:calibrate", monitor="boot-1", out=out)[1]
    rig = read_rig(lab.call("idealview:calibrate", monitor=name, out=out)[1])
    assert (rig.distance_cm, rig.width_cm, rig.height_pixels) == (60, 40, 1200)
    assert rig.luminance_cd_m2 == pytest.approx(LUMINANCES, rel=1e-3)
