"""One face of a mesh in one view: its light, and the pixels that it covers.

`screen` is as in `outlines`.
"""

import math

import numpy as np
from numba import njit

from idealview.arrays import Floats, Ints
from idealview.stimuli.render.shading import LIGHT, SAMPLE_X, SAMPLE_Y, kernel
from idealview.stimuli.render.surface import Surface

Triple = tuple[float, float, float]
Plane = Triple  # (a, b, c) of a·column + b·row + c
Planes = tuple[Plane, Plane, Plane]
Limits = tuple[Planes, float, float]  # a `_limit` for each side of a face, and its outer columns
Box = tuple[int, int, int, int]  # top, bottom, left, right; the ends are excluded


@kernel
def light_corners(cosines: Floats, normals: Floats, points: Floats, surface: Surface) -> None:
    """Fill in the cosine of the light at each corner, (m, 3), on the front of its face."""
    faces, fans, angles = surface.faces, surface.fans, surface.angles
    for face in range(len(faces)):
        for corner in range(3):
            for axis in range(3):
                normals[fans[face, corner], axis] = 0
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        u = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1], points[j, 2] - points[i, 2]
        v = points[k, 0] - points[i, 0], points[k, 1] - points[i, 1], points[k, 2] - points[i, 2]
        normal = u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]
        scale = 1 / math.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2 + 1e-300)
        for corner in range(3):
            for axis in range(3):
                normals[fans[face, corner], axis] += angles[face, corner] * scale * normal[axis]
    for face in range(len(faces)):
        for corner in range(3):
            fan = fans[face, corner]
            x, y, z = normals[fan, 0], normals[fan, 1], normals[fan, 2]
            length = math.sqrt(x * x + y * y + z * z + 1e-300)
            cosines[face, corner] = (x * LIGHT[0] + y * LIGHT[1] + z * LIGHT[2]) / length


@kernel
def _mix(shares: Planes, u: float, v: float, w: float) -> Plane:
    """The plane that has the values u, v and w at the corners of a face."""
    a, b, c = shares
    return (
        u * a[0] + v * b[0] + w * c[0],
        u * a[1] + v * b[1] + w * c[1],
        u * a[2] + v * b[2] + w * c[2],
    )


@kernel
def _side(screen: Floats, p: int, q: int, sign: float) -> Plane:
    """The plane that is 0 from vertex p to q. A neighbour's is its negative, so no crack opens."""
    a, b = sign * (screen[q, 1] - screen[p, 1]), sign * (screen[p, 0] - screen[q, 0])
    return a, b, -a * screen[p, 0] - b * screen[p, 1]


@njit(nogil=True, error_model="numpy")
def set_up(
    screen: Floats, faces: Ints, weights: Floats, cosines: Floats, face: int, area: float
) -> tuple[Planes, Planes]:
    """A face's sides, positive within; and its nearness, weighted cosine and weight."""
    i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
    sign, scale = math.copysign(1.0, area), 1 / abs(area)
    sides = _side(screen, j, k, sign), _side(screen, k, i, sign), _side(screen, i, j, sign)
    u = weights[face, 0] * screen[i, 3] * scale
    v = weights[face, 1] * screen[j, 3] * scale
    w = weights[face, 2] * screen[k, 3] * scale
    lit = sign * u * cosines[face, 0], sign * v * cosines[face, 1], sign * w * cosines[face, 2]
    nearness = _mix(sides, screen[i, 2] * scale, screen[j, 2] * scale, screen[k, 2] * scale)
    planes = nearness, _mix(sides, lit[0], lit[1], lit[2]), _mix(sides, u, v, w)
    return sides, planes


@kernel
def _limit(side: Plane, pad: float) -> Triple:
    """The columns within `pad` of a side's inside: (slope, least, greatest), on row 0."""
    a, b, c = side
    if abs(a) <= 1e-7 * abs(b):
        return 0.0, -math.inf, math.inf
    column = -(c + pad * (abs(a) + abs(b))) / a
    return (-b / a, column, math.inf) if a > 0 else (-b / a, -math.inf, column)


@kernel
def extent(
    screen: Floats, faces: Ints, face: int, sides: Planes, box: Box, pad: float
) -> tuple[int, int, Limits]:
    """The rows within `pad` of a face, with the end excluded, and what `span` needs for each."""
    i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
    x, y = (screen[i, 0], screen[j, 0], screen[k, 0]), (screen[i, 1], screen[j, 1], screen[k, 1])
    limits = _limit(sides[0], pad), _limit(sides[1], pad), _limit(sides[2], pad)
    top, bottom = max(math.ceil(min(y) - pad), box[0]), min(math.floor(max(y) + pad) + 1, box[1])
    return top, bottom, (limits, max(min(x) - pad, box[2]), min(max(x) + pad, box[3] - 1))


@kernel
def span(limits: Limits, row: int) -> tuple[int, int]:
    """The columns of a row within a face's limits; the end is excluded."""
    (a, b, c), left, right = limits
    first = max(left, a[0] * row + a[1], b[0] * row + b[1], c[0] * row + c[1])
    last = min(right, a[0] * row + a[2], b[0] * row + b[2], c[0] * row + c[2])
    return math.ceil(min(first, right + 1)), math.floor(max(last, left - 1)) + 1


@kernel
def at_centre(plane: Plane, column: float, row: float) -> float:
    """A plane at the centre of a pixel."""
    return plane[0] * column + (plane[1] * row + plane[2])


@kernel
def at_sample(plane: Plane, column: int, row: int, sample: int) -> np.float32:
    """A plane at one sample of a pixel. Single precision suffices this close to its centre."""
    offset = np.float32(plane[0]) * SAMPLE_X[sample] + np.float32(plane[1]) * SAMPLE_Y[sample]
    return np.float32(at_centre(plane, column, row)) + offset
