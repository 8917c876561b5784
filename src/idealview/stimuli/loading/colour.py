"""From a picture's stored values to luminance, where black is 0 and white is 1."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from idealview.arrays import Floats
from idealview.config.stimuli import Gamma
from idealview.errors import InputError

Curve = Callable[[Floats], Floats]

_SRGB_PARAMETERS = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)  # IEC 61966-2-1
_SRGB_WEIGHTS = (0.2126, 0.7152, 0.0722)
_FIXED_POINT_ONE = 65536


@dataclass(frozen=True)
class ColourSpace:
    """The tone curves of red, green and blue, and the luminance of each at full strength."""

    curves: tuple[Curve, ...]
    weights: tuple[float, ...] = _SRGB_WEIGHTS

    @classmethod
    def of_gamma(cls, gamma: Gamma) -> "ColourSpace":
        if gamma == "srgb":
            return cls((partial(_parametric, _SRGB_PARAMETERS),) * 3)
        return cls((partial(_power, gamma),) * 3)

    @classmethod
    def of_profile(cls, profile: bytes) -> "ColourSpace":
        """From an ICC profile's curves. Pillow would apply them only at 8 bits."""
        try:
            (count,) = struct.unpack_from(">I", profile, 128)
            table = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
            tags = {name: profile[start : start + size] for name, start, size in table}
            if profile[16:20] == b"GRAY":
                return cls((_profile_curve(tags[b"kTRC"]),) * 3)
            primaries = b"r", b"g", b"b"
            return cls(
                tuple(_profile_curve(tags[primary + b"TRC"]) for primary in primaries),
                tuple(struct.unpack_from(">i", tags[each + b"XYZ"], 12)[0] for each in primaries),
            )
        except (KeyError, ValueError, struct.error):
            raise InputError(
                "its colour profile is for print, or is damaged. Convert the picture to sRGB."
            ) from None

    def luminance(self, values: Floats) -> Floats:
        """(height, width), from grey or RGB values (height, width, 1 or 3)."""
        if values.shape[2] == 1:
            return self.curves[1](values[..., 0])
        light = [curve(values[..., channel]) for channel, curve in enumerate(self.curves)]
        return np.average(light, axis=0, weights=self.weights)


def _power(gamma: float, values: Floats) -> Floats:
    return np.sign(values) * np.abs(values) ** gamma


def _parametric(parameters: tuple[float, ...], x: Floats) -> Floats:
    g, a, b, c, d, e, f = (*parameters, 0, 0)[:7]
    return np.where(x >= d, _power(g, a * x + b) + e, c * x + f)


def _profile_curve(tag: bytes) -> Curve:
    """ICC's curveType, which is a gamma or a table, or its parametricCurveType."""
    if tag.startswith(b"curv"):
        table = np.frombuffer(tag, ">u2", count=int.from_bytes(tag[8:12]), offset=12)
        if len(table) > 1:
            return lambda values: np.interp(values, np.linspace(0, 1, len(table)), table / 65535)
        return partial(_power, table[0] / 256 if len(table) else 1)
    count = {0: 1, 1: 3, 2: 4, 3: 5, 4: 7}[int.from_bytes(tag[8:10])]
    parameters = tuple(np.frombuffer(tag, ">i4", count, offset=12) / _FIXED_POINT_ONE)
    if count == 1:
        return partial(_power, parameters[0])
    if count < 5:
        g, a, b, floor = (*parameters, 0)[:4]
        parameters = g, a, b, 0, -b / a, floor, floor
    return partial(_parametric, parameters)
