"""Anti-aliased strokes with round ends. Lengths are in pixels, whose centres are whole numbers."""

import math

from numba import njit

from idealview.arrays import Floats, Ints


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def draw_stroke(image: Floats, x0: float, y0: float, x1: float, y1: float, radius: float) -> None:
    """Raise each pixel to the share of its width that the stroke covers.

    That share depends on the distance from the stroke alone, so it is continuous in the ends.
    Taking the maximum keeps joints and crossings as bright as the rest.
    """
    height, width = image.shape
    dx, dy = x1 - x0, y1 - y0
    squared_length = dx * dx + dy * dy + 1e-30
    reach, peak = radius + 0.5, min(2 * radius, 1.0)
    left, right = max(min(x0, x1) - reach, 0.0), min(max(x0, x1) + reach, width - 1.0)
    top, bottom = max(min(y0, y1) - reach, 0.0), min(max(y0, y1) + reach, height - 1.0)
    slope, half_span = 0.0, math.inf
    if abs(dy) > 1e-6:
        slope, half_span = dx / dy, reach * math.sqrt(squared_length) / abs(dy)
    along_x, along_y = dx / squared_length, dy / squared_length

    for row in range(math.ceil(top), math.floor(bottom) + 1):
        y = row - y0
        middle = x0 + slope * y
        first, last = max(middle - half_span, left), min(middle + half_span, right)
        for column in range(math.ceil(first), math.floor(last) + 1):
            x = column - x0
            along = min(max(x * along_x + y * along_y, 0.0), 1.0)
            off_x, off_y = x - along * dx, y - along * dy
            cover = min(reach - math.sqrt(off_x * off_x + off_y * off_y), peak)
            image[row, column] = max(image[row, column], cover)


@njit(nogil=True, cache=True)
def draw_strokes(images: Floats, pixels: Floats, segments: Ints, radius: float) -> None:
    """Join `pixels` (views, n, 2) by `segments` (m, 2) in `images` (views, height, width)."""
    for view in range(len(images)):
        for segment in range(len(segments)):
            start, end = segments[segment, 0], segments[segment, 1]
            x0, y0 = pixels[view, start, 0], pixels[view, start, 1]
            draw_stroke(images[view], x0, y0, pixels[view, end, 0], pixels[view, end, 1], radius)
