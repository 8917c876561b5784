"""From photometer readings to the luminance of every grey level."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.optimize import least_squares

from idealview.arrays import Floats
from idealview.config.rig import GREY_LEVELS
from idealview.errors import InputError

MIN_LEVELS = 8  # to measure at the screen, or to interpolate
MIN_GAMMA_LEVELS = 5  # one more than the curve's parameters, so that a slip can show
MAX_MISFIT = 0.02  # of the range from black to white
_WHITE = GREY_LEVELS - 1
# The curve is extended from these to the ends. Less at the top, where a display may saturate.
_DARKEST, _BRIGHTEST = 16, 248
# The black and white of other scales: PsychoPy's, Psychtoolbox's, MATLAB's indices, more bits.
_SCALES = {(-1, 1), (0, 1), (1, 256), (0, 1023), (0, 4095), (0, 65535)}


@dataclass(frozen=True, eq=False)
class LuminanceFit:
    levels: Floats  # that were measured
    readings: Floats  # their mean, in cd/m²
    table: Floats  # cd/m² of every grey level
    method: str

    @property
    def misfits(self) -> Floats:
        """Reading less fit, as a share of the range."""
        return (self.readings - self.at(self.levels)) / np.ptp(self.table)

    def at(self, levels: Floats) -> Floats:
        return np.interp(levels, np.arange(GREY_LEVELS), self.table)


def fit_luminance(readings: Floats, *, interpolate: bool = False) -> LuminanceFit:
    """Fit rows of grey level and cd/m². Repeated readings of a level are averaged."""
    levels, means = _checked(readings)
    if interpolate:
        return _interpolated(levels, means)

    def curve(shape: Floats, at: Floats) -> Floats:
        black, span, offset, gamma = shape
        rise = (offset + at / _WHITE) ** gamma - offset**gamma
        return means[-1] * (black + span * rise / ((offset + 1) ** gamma - offset**gamma))

    # A photometer's error grows with the reading.
    errors = means + 0.05 * means[-1]
    shape = least_squares(
        lambda shape: (curve(shape, levels) - means) / errors,
        [means[0] / means[-1] + 1e-4, 1, 0.02, 2.2],
        bounds=([0, 0.01, 0, 0.3], [2, 2, 1, 4]),
        loss="soft_l1",  # so that a mistyped reading stands out, and does not bend the curve
        f_scale=0.02,
    ).x
    method = f"gamma {shape[3]:.3f} with offset {shape[2]:.3f}, fitted to {len(levels)} levels"
    fit = LuminanceFit(levels, means, curve(shape, np.arange(GREY_LEVELS, dtype=float)), method)
    worst = np.abs(fit.misfits).argmax()
    if abs(fit.misfits[worst]) > MAX_MISFIT:
        raise InputError(
            f"grey level {levels[worst]:g} reads {means[worst]:g} cd/m², but a gamma curve through "
            f"all the readings gives {fit.at(levels)[worst]:.4g}. Check the readings. If "
            "they are right, pass --interpolate."
        )
    return fit


def _checked(readings: Floats) -> tuple[Floats, Floats]:
    given, inverse, counts = np.unique(readings[:, 0], return_inverse=True, return_counts=True)
    means = np.bincount(inverse, readings[:, 1]) / counts
    levels = _grey_levels(given, means)
    if len(levels) < MIN_GAMMA_LEVELS or levels[0] > _DARKEST or levels[-1] < _BRIGHTEST:
        raise InputError(
            f"there are readings of {len(levels)} grey levels, from {given[0]:g} to "
            f"{given[-1]:g}. Measure {MIN_GAMMA_LEVELS} or more, with 0 and {_WHITE} among them."
        )
    if readings[:, 1].min() < 0:
        raise InputError(f"a luminance is negative, {readings[:, 1].min():g}. Correct it.")
    if not means[-1] > 2 * means[0]:
        raise InputError(
            f"white reads {means[-1]:g} cd/m² and black {means[0]:g}, which leaves almost no "
            "contrast. Check the readings."
        )
    return levels, means


def _grey_levels(given: Floats, means: Floats) -> Floats:
    """From 0 to 255, whichever of the usual scales the rising `given` levels are on."""
    ends = given[0], given[-1]
    if ends == (0, 1) and means[0] > means[-1] / 10:
        raise InputError(
            f"level 0 reads {means[0]:g} cd/m², which looks like mid-grey on a scale from -1 to 1. "
            f"Measure the levels under it too, or give levels from 0 to {_WHITE}."
        )
    if ends in _SCALES:
        return (given - given[0]) * _WHITE / np.ptp(given)
    if ends == (0, GREY_LEVELS) and given[-2] < _WHITE:  # as in steps of 32: 256 is shown as 255
        return np.minimum(given, _WHITE)
    is_level = (given >= 0) & (given <= _WHITE) & ((given % 1 == 0) | (ends == (0, _WHITE)))
    if not is_level.all() or (means[0], means[-1]) == (0, _WHITE) != ends:  # or columns swapped
        raise InputError(
            f"{given[np.argmin(is_level)]:g} is no grey level. Give levels from 0 to {_WHITE}, 0 "
            "to 1 or -1 to 1 in the first column, and cd/m² in the second, or head the columns "
            "level and luminance."
        )
    return given


def _interpolated(levels: Floats, means: Floats) -> LuminanceFit:
    if len(levels) < MIN_LEVELS or levels[0] > 1 or levels[-1] < _WHITE:
        raise InputError(
            f"--interpolate needs {MIN_LEVELS} or more grey levels, from black to white. "
            "Measure more, or leave it out."
        )
    if len(flat := np.flatnonzero(np.diff(means) <= 0)):
        raise InputError(
            f"grey level {levels[flat[0] + 1]:g} reads no brighter than {levels[flat[0]]:g}. "
            "Measure both again, or lower the display's contrast setting if it saturates."
        )
    table = PchipInterpolator(levels, means)(np.arange(GREY_LEVELS))
    if levels[0] > 0:  # a cubic may turn back beyond its data
        table[0] = max(2 * table[1] - table[2], 0)
    return LuminanceFit(levels, means, table, f"monotone cubic through {len(levels)} levels")
