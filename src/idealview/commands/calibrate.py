"""`calibrate`: measure a display, and write its rig file."""

import re
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from idealview.analysis.luminance import MIN_LEVELS, fit_luminance
from idealview.arrays import Floats
from idealview.config.rig import GREY_LEVELS, Geometry, Rig
from idealview.config.settings import validated
from idealview.errors import InputError, located
from idealview.experiments.screen import measuring
from idealview.experiments.screen.greys import Greys
from idealview.experiments.screen.stage import Stage, Stopped, check_pixels
from idealview.experiments.screen.window import opened, stored_monitor
from idealview.files import StrPath, refuse_existing, staged, staged_together
from idealview.fonts import usual_font
from idealview.io.tables import read_numbers
from idealview.plot.calibration import luminance_figure
from idealview.plot.style import save

_ANY_GEOMETRY = {"distance_cm": 57, "width_cm": 40, "width_pixels": 1024, "height_pixels": 768}


def calibrate(
    *,
    out: StrPath = "rig.toml",
    distance_cm: float | None = None,
    width_cm: float | None = None,
    pixels: str | None = None,
    readings: StrPath | None = None,
    monitor: str | None = None,
    screen: int = 0,
    steps: int = 18,
    interpolate: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write a display's rig file, with a plot of its luminance beside it.

    Whatever the arguments leave open is asked for on the screen.

    Parameters
    ----------
    out : path
        The rig file.
    distance_cm, width_cm : float
        From the eye to the screen, and across the screen's picture.
    pixels : str
        The resolution, as "1920x1080".
    readings : path
        A table of grey level and cd/m², from a photometer.
    monitor : str
        One of PsychoPy's monitors, to take these from.
    screen : int
        Which screen, from 0.
    steps : int
        How many grey levels to show for measuring.
    interpolate : bool
        Join the readings smoothly, where no gamma curve fits them.
    overwrite : bool
        Replace files that are already there.

    Returns
    -------
    Path
        The rig file.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> import numpy as np
    >>> import idealview as iv
    >>> grey = np.arange(0, 256, 15)
    >>> desk = {"distance_cm": 57, "width_cm": 52, "pixels": "1920x1080"}
    >>> with TemporaryDirectory() as folder:
    ...     np.savetxt(f"{folder}/cd.txt", np.c_[grey, 0.5 + 100 * (grey / 255) ** 2.2])
    ...     iv.calibrate(out=f"{folder}/rig.toml", readings=f"{folder}/cd.txt", **desk).name
    'rig.toml'
    """
    refuse_existing(out := Path(out), overwrite=overwrite, inputs=[readings])
    plot, typed = (out.with_name(f"{out.stem}-{end}") for end in ("luminance.png", "readings.csv"))
    if not MIN_LEVELS <= steps <= GREY_LEVELS:
        raise InputError(f"steps: {steps} is out of range. Use {MIN_LEVELS} to {GREY_LEVELS}.")
    size, table = _resolution(pixels), None
    if monitor is not None:
        stored = stored_monitor(monitor)
        distance_cm = stored.distance_cm if distance_cm is None else distance_cm
        width_cm = stored.width_cm if width_cm is None else width_cm
        size, table = size or stored.pixels, stored.readings
    if readings is not None:
        table = read_numbers(readings, ("level", "luminance"))
    for path in [plot, *[typed] * (table is None)]:
        refuse_existing(path, overwrite=overwrite)
    given = {"screen": screen, "distance_cm": distance_cm, "width_cm": width_cm}
    given |= {"width_pixels": size[0], "height_pixels": size[1]} if size else {}
    known = {key: value for key, value in given.items() if value is not None}
    validated(Geometry, _ANY_GEOMETRY | known)  # before anyone spends time on measuring
    source = readings or f"monitor {monitor!r}"
    if table is None:
        source, table = typed, _measure(known, steps)
        with staged(typed, overwrite=overwrite) as draft:  # first, so that a slip can be mended
            np.savetxt(draft, table, "%.10g", ",", header="level,luminance", comments="")
    with located(source):
        fit = fit_luminance(table, interpolate=interpolate)
    if _ANY_GEOMETRY.keys() - known.keys():
        _measure(known, steps=0)
    light = {"luminance_fit": fit.method, "luminance_cd_m2": fit.table.round(10).tolist()}
    rig = validated(Rig, known | light | {"calibrated": date.today().isoformat()})
    with staged_together([out, plot], overwrite=overwrite) as (draft, picture):
        draft.write_text(tomli_w.dumps(rig.model_dump()), encoding="utf-8")
        save(luminance_figure(fit), picture)
    return out


def _measure(known: dict[str, Any], steps: int) -> Floats:
    """Fill in what `known` lacks at the screen, and take so many readings."""
    with opened(known["screen"], Greys.assumed().background) as window:
        if resampling := window.resampling():
            raise InputError(resampling)
        size = {"width_pixels": window.width, "height_pixels": window.height}
        if any(known.get(key, value) != value for key, value in size.items()):
            raise InputError(
                f"pixels: the screen has {window.width}x{window.height}, and not "
                f"{known['width_pixels']}x{known['height_pixels']}. Correct one of them."
            )
        known |= size
        check_pixels(window, 1)
        stage = Stage(window, usual_font())
        try:
            if "distance_cm" not in known:
                known["distance_cm"] = measuring.ask_distance_cm(stage)
            if "width_cm" not in known:
                known["width_cm"] = measuring.ask_width_cm(stage)
            return measuring.ask_readings(stage, steps)
        except Stopped:
            raise InputError("the calibration was given up, and no rig was written.") from None


def _resolution(pixels: str | None) -> tuple[int, int] | None:
    if pixels is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,6})\s*[x×,]\s*(\d{1,6})\s*", str(pixels).lower())):
        raise InputError(f"pixels: {pixels!r} is no resolution. Write it as 1920x1080.")
    return int(match[1]), int(match[2])
