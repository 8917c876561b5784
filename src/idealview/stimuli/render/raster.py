"""Filled meshes, with a depth buffer. `screen` is as in `outlines`.

Each pixel is first shaded at its centre, which is enough where the picture is smooth. The few that
an outline, a crease or a step in brightness crosses are then shaded again, at many samples each.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numba import njit

from idealview.arrays import Floats, Ints
from idealview.stimuli.render.outlines import is_line, is_seen, measure_faces
from idealview.stimuli.render.shading import (
    FAR,
    SAMPLE_REACH,
    SAMPLES,
    kernel,
    lambert,
    mean_brightness,
    nearer,
)
from idealview.stimuli.render.strokes import draw_stroke
from idealview.stimuli.render.surface import Surface
from idealview.stimuli.render.triangles import (
    Box,
    at_centre,
    at_sample,
    extent,
    light_corners,
    set_up,
    span,
)

_STEP = np.float32(0.0399)  # a greater difference may be one surface passing through another
_CENTRES = 1e-9  # a face's reach, in pixels: so that a centre on an edge falls in no crack
_TOUCHED = 0.5  # and to every pixel that it touches
# Such an index needs no test for wrapping round, so loops run as vectors.
_unsigned: Callable[[Any], int] = cast(Any, np.uint64)


class _Posed(NamedTuple):
    """A mesh in one view."""

    screen: Floats
    seen: Ints  # the faces that can cover anything
    areas: Floats
    cosines: Floats
    box: Box


@njit(nogil=True, cache=True)
def draw_faces(
    images: Floats, points: Floats, screens: Floats, surface: Surface, ambient: float
) -> None:
    """Fill `images` (views, height, width), from `points` (views, n, 3) and their `screens`."""
    views, height, width = images.shape
    count = len(surface.faces)
    areas, cosines, normals = np.empty(count), np.empty((count, 3)), np.empty((3 * count, 3))
    depths = np.empty((height, width), np.float32)
    marks = np.empty((height, width), np.float32)
    ranks = np.empty((height, width + 1), np.int32)
    columns, listed = np.empty(height * width + 1, np.int32), np.empty(count, np.int64)

    for view in range(views):
        image, screen = images[view], screens[view]
        measure_faces(areas, screen, surface.faces)
        light_corners(cosines, normals, points[view], surface)
        box = _clear(depths, marks, screen)
        for edge in range(len(surface.edges)):
            if is_line(surface, areas, edge):
                i, j = surface.edges[edge, 0], surface.edges[edge, 1]
                x0, y0, x1, y1 = screen[i, 0], screen[i, 1], screen[j, 0], screen[j, 1]
                draw_stroke(marks, x0, y0, x1, y1, SAMPLE_REACH - 0.5)
        posed = _Posed(screen, _list_seen(listed, areas, surface), areas, cosines, box)
        _shade_centres(image, depths, surface, posed, ambient)
        rough = _list_rough(ranks, columns, image, marks, box)
        samples = _shade_samples(rough, ranks, columns, surface, posed)
        for row in range(box[0], box[1]):
            for pixel in range(ranks[row, box[2]], ranks[row, box[3]]):
                image[row, columns[pixel]] = mean_brightness(samples, pixel, ambient)


@kernel
def _list_seen(listed: Ints, areas: Floats, surface: Surface) -> Ints:
    """The faces that can cover anything, in the leading part of `listed`."""
    count = 0
    for face in range(len(areas)):
        listed[count] = face
        count += is_seen(areas[face], surface.is_closed[face])
    return listed[:count]


@kernel
def _clear(depths: Floats, marks: Floats, screen: Floats) -> Box:
    """Empty the buffers within the box that the object touches, and return that box."""
    top, bottom, left, right = depths.shape[0], 0, depths.shape[1], 0
    for vertex in range(len(screen)):
        column, row = math.floor(screen[vertex, 0]), math.floor(screen[vertex, 1])
        top, bottom = min(top, row - 1), max(bottom, row + 3)
        left, right = min(left, column - 1), max(right, column + 3)
    top, bottom = max(top, 0), min(bottom, depths.shape[0])
    left, right = max(left, 0), min(right, depths.shape[1])
    for row in range(top, bottom):
        for column in range(_unsigned(left), _unsigned(right)):
            depths[row, column], marks[row, column] = FAR, 0
    return top, bottom, left, right


@kernel
def _shade_centres(
    image: Floats, depths: Floats, surface: Surface, posed: _Posed, ambient: float
) -> None:
    """Shade each pixel as its centre is."""
    screen, seen, areas, cosines, box = posed
    for face in seen:
        sides, planes = set_up(screen, surface.faces, surface.weights, cosines, face, areas[face])
        top, bottom, limits = extent(screen, surface.faces, face, sides, box, _CENTRES)
        for row in range(top, bottom):
            first, stop = span(limits, row)
            for column in range(_unsigned(first), _unsigned(stop)):
                x = np.int32(column)
                depth = np.float32(at_centre(planes[0], x, row))
                cosine = np.float32(at_centre(planes[1], x, row)) / np.float32(
                    at_centre(planes[2], x, row)
                )
                pixel = _unsigned(row), column
                depths[pixel], image[pixel] = nearer(
                    depths[pixel], image[pixel], depth, lambert(cosine, ambient), True
                )


@kernel
def _is_step(here: float, beside: float) -> bool | np.bool_:
    """Whether neighbours on the object differ sharply. Its outline is marked already."""
    return (abs(here - beside) > _STEP) & (min(here, beside) > 0)


@kernel
def _list_rough(ranks: Ints, columns: Ints, image: Floats, marks: Floats, box: Box) -> int:
    """Number the pixels that need samples, and return their count.

    `ranks` gets how many come before each pixel, and `columns` the column of each.
    """
    top, bottom, left, right = box
    count = 0
    for row in range(top, bottom):
        above, below = max(row - 1, top), min(row + 1, bottom - 1)
        for column in range(_unsigned(left), _unsigned(right)):
            ranks[row, column] = marks[row, column] > 0
        for before in range(_unsigned(left), _unsigned(max(right - 2, left))):
            column, after = before + _unsigned(1), before + _unsigned(2)
            here = image[row, column]
            ranks[row, column] |= (
                _is_step(here, image[row, before])
                | _is_step(here, image[row, after])
                | _is_step(here, image[above, column])
                | _is_step(here, image[below, column])
            )
        for column in range(_unsigned(left), _unsigned(right)):
            is_rough = ranks[row, column]
            ranks[row, column], columns[_unsigned(count)] = count, column
            count += is_rough
        ranks[row, right] = count
    return count


@kernel
def _shade_samples(
    rough: int, ranks: Ints, columns: Ints, surface: Surface, posed: _Posed
) -> Floats:
    """The nearness and the cosine at each sample of the rough pixels, (rough, 2, SAMPLES)."""
    screen, seen, areas, cosines, box = posed
    samples = np.empty((rough, 2, SAMPLES), np.float32)
    flat = samples.reshape(-1)
    for index in range(len(flat)):
        flat[index] = FAR
    for face in seen:
        sides, planes = set_up(screen, surface.faces, surface.weights, cosines, face, areas[face])
        top, bottom, limits = extent(screen, surface.faces, face, sides, box, _TOUCHED)
        for row in range(top, bottom):
            first, stop = span(limits, row)
            for pixel in range(ranks[row, _unsigned(first)], ranks[row, _unsigned(stop)]):
                x, start = columns[pixel], _unsigned(pixel * 2 * SAMPLES)
                for sample in range(_unsigned(SAMPLES)):
                    inside = min(
                        at_sample(sides[0], x, row, sample),
                        at_sample(sides[1], x, row, sample),
                        at_sample(sides[2], x, row, sample),
                    )
                    depth = at_sample(planes[0], x, row, sample)
                    cosine = at_sample(planes[1], x, row, sample) / at_sample(
                        planes[2], x, row, sample
                    )
                    at_depth, at_cosine = start + sample, start + sample + _unsigned(SAMPLES)
                    flat[at_depth], flat[at_cosine] = nearer(
                        flat[at_depth], flat[at_cosine], depth, cosine, inside >= 0
                    )
    return samples
