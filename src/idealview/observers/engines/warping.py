"""Banks made from the learned images by mirroring, turning and warping them."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numba
import numpy as np

from idealview.arrays import Floats, Ints
from idealview.observers.engines.banks import Bank
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.interface import Knowledge


def with_mirror_images(knowledge: Knowledge) -> Knowledge:
    """Each learned view followed by its left-right mirror image."""

    def draw(object_: int, part: slice) -> Floats:
        start, stop, _ = part.indices(2 * knowledge.views)
        images = knowledge.draw(object_, slice(start // 2, (stop + 1) // 2))
        pairs = np.stack([images, images[..., ::-1]], axis=1).reshape(-1, *images.shape[1:])
        return pairs[start % 2 :][: stop - start]

    both = np.stack([knowledge.vertices, knowledge.vertices * [-1, 1]], axis=2)
    vertices = both.reshape(knowledge.objects, 2 * knowledge.views, *both.shape[3:])
    return replace(knowledge, views=2 * knowledge.views, draw=draw, vertices=vertices)


def turn_matrices(angles: Floats) -> Floats:
    cos, sin = np.cos(angles), np.sin(angles)
    return np.stack([cos, -sin, sin, cos], axis=-1).reshape(-1, 2, 2)


def turned_likelihood(knowledge: Knowledge) -> TemplateLikelihood:
    """Knows each learned image at every turn, in steps that move its edge by under a pixel."""
    turns = 4 * math.ceil(np.pi * max(knowledge.image_shape) / 4)
    angles = np.linspace(0, 2 * np.pi, turns, endpoint=False)
    return TemplateLikelihood(warped_bank(knowledge, turn_matrices(angles), np.zeros((turns, 2))))


class Warps(NamedTuple):
    """Maps of one object's learned views, in the order of those views."""

    view: Ints
    maps: Floats  # (warps, 2, 3): from (x, y, 1), in pixels from the centre with y up
    log_weights: Floats  # the weights average 1


def warped_bank(knowledge: Knowledge, matrices: Floats, shifts_deg: Floats) -> Bank:
    """Each learned image under each map v → A v + t."""
    maps = np.concatenate([matrices, shifts_deg[..., None] / knowledge.deg_per_pixel], axis=-1)
    view, warp = np.divmod(np.arange(knowledge.views * len(maps)), len(maps))
    warps = Warps(view, maps[warp], np.zeros(len(view)))
    return bank_of_warps(knowledge, len(view), lambda _: warps)


def bank_of_warps(knowledge: Knowledge, count: int, warps_of: Callable[[int], Warps]) -> Bank:
    """`count` warps of each object."""

    @lru_cache(maxsize=2)  # a view's warps span many sections
    def sources(object_: int, first: int, last: int) -> tuple[Floats, Ints]:
        images = knowledge.draw(object_, slice(first, last + 1))
        bordered = np.pad(images.astype(np.float32), [(0,), (1,), (1,)])
        return bordered, _clearances(bordered)

    def draw(object_: int, part: slice) -> Floats:
        view, maps = warps_of(object_).view[part], warps_of(object_).maps[part]
        out = np.zeros((len(view), *knowledge.image_shape), np.float32)
        to_source = _to_source(maps, knowledge.image_shape)
        _resample(*sources(object_, view[0], view[-1]), view - view[0], to_source, out)
        return out

    return Bank(knowledge, count, draw, lambda object_, part: warps_of(object_).log_weights[part])


def _to_source(maps: Floats, shape: tuple[int, int]) -> Floats:
    """The inverse maps, in columns and rows."""
    flip, centre = np.array([1.0, -1]), (np.array(shape[::-1]) - 1) / 2
    inverses = np.linalg.inv(maps[..., :2]) * np.outer(flip, flip)
    offsets = centre - np.einsum("wij,wj->wi", inverses, centre + maps[..., 2] * flip)
    return np.concatenate([inverses, offsets[..., None]], axis=-1)


def _clearances(images: Floats) -> Ints:
    """For each square between four pixels, how many squares away the nearest with any ink is."""
    from scipy.ndimage import distance_transform_cdt

    blank = images == 0
    blank = blank[:, :-1] & blank[:, 1:]
    squares = blank[:, :, :-1] & blank[:, :, 1:]
    return np.stack([distance_transform_cdt(each) for each in squares]).astype(np.uint16)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _resample(bordered: Floats, clearances: Ints, source: Ints, maps: Floats, out: Floats) -> None:
    """Bilinear look-up, which leaps over what is blank in the source.

    `maps` (warps, 2, 3) takes (column, row, 1) to a place in the source.
    """
    _, height, width = out.shape
    for warp in range(len(out)):
        image, clearance = bordered[source[warp]], clearances[source[warp]]
        to_x, to_y = maps[warp, 0], maps[warp, 1]
        columns_a_square = 1 / (abs(to_x[0]) if abs(to_x[0]) > abs(to_y[0]) else abs(to_y[0]))
        for row in range(height):
            x0, y0, column = to_x[1] * row + to_x[2] + 1, to_y[1] * row + to_y[2] + 1, 0
            while column < width:
                x, y = x0 + to_x[0] * column, y0 + to_y[0] * column
                if 0 <= x < width + 1 and 0 <= y < height + 1:
                    left, top = np.uint32(x), np.uint32(y)
                    if clearance[top, left]:
                        column += int((clearance[top, left] - 1) * columns_a_square)
                    else:
                        a, b = image[top, left], image[top, left + 1]
                        c, d = image[top + 1, left], image[top + 1, left + 1]
                        upper, lower = a + (x - left) * (b - a), c + (x - left) * (d - c)
                        out[warp, row, column] = upper + (y - top) * (lower - upper)
                column += 1
