"""The light, and the places in a pixel where it is sampled. Both are symmetric left to right."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from idealview.arrays import Floats

AMBIENT = 0.2
LIGHT = (0.0, 0.5, 0.75**0.5)  # toward a distant lamp, 30 degrees above the line of sight
FAR = np.float32(-np.inf)  # the depth of the background
SAMPLES = 32
SAMPLE_REACH = 0.5**0.5  # no sample is farther than this from its pixel's centre, in pixels

# For the small functions that are compiled into a loop over pixels.
# Numba converts between kinds of number, which a type checker cannot follow.
kernel: Callable[[Callable[..., Any]], Callable[..., Any]]
kernel = njit(nogil=True, error_model="numpy", fastmath={"contract"}, forceinline=True)


def _sample_offsets() -> Floats:
    """(2, SAMPLES): half of them on the right of a pixel's centre, and their mirror images."""
    # One to a row and a column, in an order found by search to measure edges well at every angle.
    columns = np.array([9, 2, 13, 8, 3, 14, 7, 1, 12, 5, 11, 0, 6, 15, 10, 4])
    # Shrinking a little keeps samples off edges at round coordinates, where rounding would decide.
    x = (columns + 0.5) / SAMPLES * (1 - 1e-4 * np.pi)
    y = ((np.arange(len(columns)) + 0.5) / len(columns) - 0.5) * (1 - 1e-4 * np.e)
    return np.array([np.r_[x, -x], np.r_[y, y]], dtype=np.float32)


SAMPLE_X, SAMPLE_Y = _sample_offsets()


@kernel
def lambert(cosine: float | np.float32, ambient: float) -> np.float32:
    """The brightness of a matte surface, from `ambient` to 1."""
    zero, one, floor = np.float32(0), np.float32(1), np.float32(ambient)
    return floor + (one - floor) * min(max(np.float32(cosine), zero), one)


@kernel
def nearer(depth: Any, value: Any, new_depth: Any, new_value: Any, hit: bool) -> tuple[Any, Any]:
    """The depth and value of the nearer surface. Ties go to the greater value, in any order.

    Maxima, unlike a conditional assignment, compile to plain vector stores, which are much faster.
    """
    new_depth = new_depth if hit else FAR
    kept = value if depth >= new_depth else FAR
    taken = new_value if hit & (new_depth >= depth) else FAR
    return max(depth, new_depth), max(kept, taken)


@njit(nogil=True, fastmath={"reassoc", "nsz"})
def mean_brightness(samples: Floats, pixel: int, ambient: float) -> float:
    """The brightness of one pixel, from depths and cosines of the light, (pixels, 2, SAMPLES)."""
    total = np.float32(0)
    for sample in range(SAMPLES):
        brightness = lambert(samples[pixel, 1, sample], ambient)
        total += brightness if samples[pixel, 0, sample] > FAR else np.float32(0)
    return float(total) / SAMPLES
