import numpy as np
import pytest

import idealview
from idealview import InputError
from idealview.analysis.luminance import fit_luminance
from idealview.config.rig import read_rig

SHARES = np.linspace(0, 1, 17)


def luminance(shares, white=150.5):
    return 0.5 + (white - 0.5) * np.minimum(shares, 1) ** 2.2


def on_256(*levels):
    return np.array(levels), np.array(levels) / 255


@pytest.mark.parametrize(
    ("levels", "shares"),
    [
        on_256(0, 42, 84, 126, 168, 210, 255),
        on_256(0, 64, 128, 192, 255),
        on_256(*np.linspace(1, 255, 16).round()),
        on_256(*range(10, 256, 10)),
        on_256(*range(0, 257, 32)),
        *(
            (black + (white - black) * SHARES, SHARES)
            for black, white in [(-1, 1), (0, 1), (0, 255), (1, 256), (0, 1023)]
        ),
    ],
)
def test_readings_on_any_usual_scale_give_the_displays_curve(tmp_path, levels, shares):
    rows = np.column_stack([levels, luminance(shares).round(2)])
    np.savetxt(tmp_path / "in.csv", rows, "%g", ",", header="level,luminance", comments="")
    geometry = {"distance_cm": 57, "width_cm": 50, "pixels": "1920x1080"}
    rig = idealview.calibrate(readings=tmp_path / "in.csv", out=tmp_path / "rig.toml", **geometry)
    table = read_rig(rig).luminance_cd_m2
    assert table[128] == pytest.approx(33.43, abs=0.03)
    assert table == pytest.approx(luminance(np.arange(256) / 255), abs=0.05)


def test_readings_from_level_one_can_be_interpolated():
    levels, shares = on_256(*np.linspace(1, 255, 16).round())
    table = fit_luminance(np.column_stack([levels, luminance(shares)]), interpolate=True).table
    assert table[128] == pytest.approx(33.43, abs=0.03)
    assert (np.diff(table) > 0).all()


@pytest.mark.parametrize(
    ("levels", "readings", "options", "message"),
    [
        (SHARES, luminance((SHARES + 1) / 2), {}, "looks like mid-grey"),
        (np.arange(0, 101, 10), luminance(np.linspace(0, 1, 11)), {}, "from 0 to 100"),
        (luminance(SHARES, white=250).round(), 255 * SHARES, {}, "is no grey level"),
        (255 * SHARES[[0, 6, 12, 16]], luminance(SHARES[[0, 6, 12, 16]]), {}, "5 or more"),
        (255 * SHARES[::4], luminance(SHARES[::4]), {"interpolate": True}, "8 or more"),
        (255 * SHARES[::4], luminance(SHARES[::4]) * [1, 1, 0.1, 1, 1], {}, "Check the readings"),
    ],
)
def test_readings_that_leave_the_curve_in_doubt_are_refused(levels, readings, options, message):
    with pytest.raises(InputError, match=message):
        fit_luminance(np.column_stack([levels, readings]), **options)
