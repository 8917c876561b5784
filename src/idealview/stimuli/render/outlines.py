"""Line drawings of meshes: outlines, creases and borders, with the hidden parts cut out exactly.

A `screen` is (n, 4): each vertex's column, row and nearness in pixels, and its magnification. All
four are linear across the image of a face, under perspective too.
"""

import numpy as np
from numba import njit

from idealview.arrays import Bools, Floats, Ints
from idealview.stimuli.render.shading import kernel
from idealview.stimuli.render.strokes import draw_stroke
from idealview.stimuli.render.surface import Surface

_EDGE_ON = 1e-9  # square pixels: a face with a smaller image is not seen
_SLACK = 1e-7  # pixels: closes the cracks between faces
_IN_FRONT = 1e-4  # pixels: how much nearer than a line a face must be to hide it
_BLOCK = 32  # faces that share a bounding box


@njit(nogil=True, cache=True)
def measure_faces(areas: Floats, screen: Floats, faces: Ints) -> None:
    """Fill in twice the area of each face's image: above 0 from the front, and 0 edge-on."""
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        x, y = screen[i, 0], screen[i, 1]
        area = (screen[k, 0] - x) * (screen[j, 1] - y) - (screen[j, 0] - x) * (screen[k, 1] - y)
        areas[face] = area if abs(area) > _EDGE_ON else 0.0


@kernel
def is_seen(area: float, is_closed: bool) -> bool:
    """Whether a face can cover anything: the back of a closed part lies behind its front."""
    return area > 0 or (area < 0 and not is_closed)


@kernel
def is_line(surface: Surface, areas: Floats, edge: int) -> bool:
    """Whether an edge may show as a line: it is sharp, or the surface turns away there."""
    face = surface.sides[edge, 0]
    one, other = areas[face], areas[surface.sides[edge, 1]]
    turns_away = ((one > 0) != (other > 0)) | ((one < 0) != (other < 0))
    is_behind = surface.is_closed[face] & (one < 0) & (other < 0)
    return (surface.is_sharp[edge] | turns_away) & (not is_behind)


@njit(nogil=True, cache=True)
def draw_outlines(images: Floats, screens: Floats, surface: Surface, radius: float) -> None:
    """Stroke the visible lines in `images` (views, height, width), from `screens` (views, n, 4)."""
    faces, edges, is_closed = surface.faces, surface.edges, surface.is_closed
    areas = np.empty(len(faces))
    boxes = np.empty(((len(faces) + _BLOCK - 1) // _BLOCK, 4))
    hidden = np.empty((len(faces) + 1, 2))
    for view in range(len(images)):
        image, screen = images[view], screens[view]
        measure_faces(areas, screen, faces)
        _bound_blocks(boxes, screen, faces)
        for edge in range(len(edges)):
            if not is_line(surface, areas, edge):
                continue
            i, j = edges[edge, 0], edges[edge, 1]
            count = _find_hidden(hidden, screen, faces, is_closed, areas, boxes, i, j)
            x, y = screen[i, 0], screen[i, 1]
            dx, dy = screen[j, 0] - x, screen[j, 1] - y
            start = 0.0
            while start < 1:
                stop, resume = _next_hidden(hidden, count, start)
                if stop > start:
                    x0, y0 = x + start * dx, y + start * dy
                    draw_stroke(image, x0, y0, x + stop * dx, y + stop * dy, radius)
                start = resume


@njit(nogil=True)
def _next_hidden(hidden: Floats, count: int, start: float) -> tuple[float, float]:
    """The first of the hidden stretches that ends after `start`, or (1, 1)."""
    stop, resume = 1.0, 1.0
    for index in range(count):
        if hidden[index, 1] > start and hidden[index, 0] < stop:
            stop, resume = hidden[index, 0], hidden[index, 1]
    return stop, resume


@njit(nogil=True)
def _bound_blocks(boxes: Floats, screen: Floats, faces: Ints) -> None:
    """Fill in the least column and row, and the greatest, of each block of faces."""
    for block in range(len(boxes)):
        for axis in range(2):
            low, high = np.inf, -np.inf
            for face in range(block * _BLOCK, min((block + 1) * _BLOCK, len(faces))):
                for corner in range(3):
                    place = screen[faces[face, corner], axis]
                    low, high = min(low, place), max(high, place)
            boxes[block, axis], boxes[block, axis + 2] = low - _SLACK, high + _SLACK


@njit(nogil=True, error_model="numpy")
def _find_hidden(
    hidden: Floats,
    screen: Floats,
    faces: Ints,
    is_closed: Bools,
    areas: Floats,
    boxes: Floats,
    i: int,
    j: int,
) -> int:
    """List the stretches of the line from vertex i (at 0) to j (at 1) that faces hide."""
    x0, y0, z0 = screen[i, 0], screen[i, 1], screen[i, 2]
    x1, y1, z1 = screen[j, 0], screen[j, 1], screen[j, 2]
    count = 0
    for block in range(len(boxes)):
        if max(x0, x1) < boxes[block, 0] or min(x0, x1) > boxes[block, 2]:
            continue
        if max(y0, y1) < boxes[block, 1] or min(y0, y1) > boxes[block, 3]:
            continue
        for face in range(block * _BLOCK, min((block + 1) * _BLOCK, len(faces))):
            if not is_seen(areas[face], is_closed[face]):
                continue
            low, high, scale = 0.0, 1.0, 1 / areas[face]
            behind0, behind1 = -z0 - _IN_FRONT, -z1 - _IN_FRONT
            for corner in range(3):
                # This corner's barycentric coordinate, at each end of the line.
                p, q = faces[face, corner - 2], faces[face, corner - 1]
                a, b = (screen[q, 1] - screen[p, 1]) * scale, (screen[p, 0] - screen[q, 0]) * scale
                share0 = a * (x0 - screen[p, 0]) + b * (y0 - screen[p, 1])
                share1 = a * (x1 - screen[p, 0]) + b * (y1 - screen[p, 1])
                slack = _SLACK * (abs(a) + abs(b))
                low, high = _where_positive(low, high, share0 + slack, share1 + slack)
                if low >= high:
                    break
                behind0 += share0 * screen[faces[face, corner], 2]
                behind1 += share1 * screen[faces[face, corner], 2]
            low, high = _where_positive(low, high, behind0, behind1)
            if low < high:
                hidden[count, 0], hidden[count, 1] = low, high
                count += 1
    return count


@njit(nogil=True, error_model="numpy")
def _where_positive(low: float, high: float, at_0: float, at_1: float) -> tuple[float, float]:
    """The part of [low, high] on which a linear function is positive."""
    if at_0 <= 0:
        low = max(low, at_0 / (at_0 - at_1)) if at_1 > 0 else 1.0
    elif at_1 < 0:
        high = min(high, at_0 / (at_0 - at_1))
    return low, high
