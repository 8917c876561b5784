"""The band of a noise, as a factor that lies along an axis of spatial frequency."""

import math
import re
from typing import Any

BAND = "noise.band_cpd"
BAND_COLUMNS = (BAND, "band_cpd")  # what a user's table may call it

_EDGE = r"\s*(\d+\.?\d*(?:e[-+]?\d+)?)\s*"
_TEXT = re.compile(rf"\[{_EDGE},{_EDGE}\]")


def band_edges(value: Any) -> tuple[float, float] | None:
    """From a setting, or from a table's text for it, such as `[2, 4]`."""
    edges = _TEXT.fullmatch(str(list(value) if isinstance(value, tuple) else value))
    return (float(edges[1]), float(edges[2])) if edges else None


def centre_cpd(band: Any) -> float:
    """The geometric mean of the edges or, for a band that starts at 0, its midpoint."""
    low, high = band_edges(band) or (math.nan, math.nan)
    return math.sqrt(low * high) if low else high / 2
