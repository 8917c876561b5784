"""Wires as solid tubes with round ends, and balls as spheres, by casting rays."""

import math

import numpy as np
from numba import njit

from idealview.arrays import Floats, Ints
from idealview.stimuli.render.shading import (
    FAR,
    LIGHT,
    SAMPLE_REACH,
    SAMPLE_X,
    SAMPLE_Y,
    SAMPLES,
    kernel,
    mean_brightness,
    nearer,
)

Vector = tuple[float, float, float]


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _step(start: Vector, amount: float, direction: Vector) -> Vector:
    x, y, z = direction
    return start[0] + amount * x, start[1] + amount * y, start[2] + amount * z


@kernel
def _enter_sphere(origin: Vector, ray: Vector, radius: float) -> tuple[float, bool]:
    """The greatest t that puts origin + t·ray on a sphere about zero, and whether there is one."""
    square, middle = _dot(ray, ray) + 1e-200, _dot(origin, ray)
    gap = middle * middle - square * (_dot(origin, origin) - radius * radius)
    return (math.sqrt(max(gap, 0.0)) - middle) / square, gap > 0


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def draw_tubes(
    images: Floats, points: Floats, segments: Ints, radius: float, eye: float, ambient: float
) -> None:
    """Shade each pixel of `images` (views, height, width) that is marked by being above 0.

    `points` (views, n, 3), `radius` and the eye's z are in pixels from the image's centre, y up.
    """
    views, height, width = images.shape
    samples, places = np.empty((1, 2, SAMPLES)), np.empty(SAMPLES)
    depths, cosines = samples[0, 0], samples[0, 1]
    for view in range(views):
        for row in range(height):
            for column in range(width):
                if images[view, row, column] == 0:
                    continue
                x, y = column - (width - 1) / 2, (height - 1) / 2 - row
                for sample in range(SAMPLES):
                    depths[sample], cosines[sample] = FAR, 0
                for segment in range(len(segments)):
                    i, j = segments[segment, 0], segments[segment, 1]
                    start = points[view, i, 0], points[view, i, 1], points[view, i, 2]
                    end = points[view, j, 0], points[view, j, 1], points[view, j, 2]
                    _cast(depths, cosines, places, x, y, start, end, radius, eye)
                images[view, row, column] = mean_brightness(samples, 0, ambient)


@kernel
def _cast(
    depths: Floats,
    cosines: Floats,
    places: Floats,
    x: float,
    y: float,
    start: Vector,
    end: Vector,
    radius: float,
    eye: float,
) -> None:
    """Keep the nearer of one tube and what each sample of the pixel at (x, y) has met so far."""
    span, nearness = _step(end, -1.0, start), 1 / eye
    # Most tubes pass far from the pixel, as seen when slid along its central ray onto z = 0.
    ray = -x * nearness, -y * nearness, 1.0
    aside, flat = _step(_step((x, y, 0.0), -1.0, start), start[2], ray), _step(span, -span[2], ray)
    gap = _step(aside, -min(max(_dot(aside, flat) / (_dot(flat, flat) + 1e-30), 0.0), 1.0), flat)
    spread = 1 + (radius - min(start[2], end[2])) * nearness
    if _dot(gap, gap) > (radius * math.sqrt(_dot(ray, ray)) + SAMPLE_REACH * spread) ** 2:
        return

    length = math.sqrt(_dot(span, span))
    axis = _step((0.0, 0.0, 0.0), 1 / (length + 1e-300), span)
    light = _step((0.0, 0.0, 0.0), 1 / radius, LIGHT)
    # The endless cylinder tells which of the spheres along the axis each ray meets first.
    for sample in range(SAMPLES):
        origin, ray = _ray(x, y, sample, start, nearness)
        offset, rate = _dot(origin, axis), _dot(ray, axis)
        depth, _ = _enter_sphere(_step(origin, -offset, axis), _step(ray, -rate, axis), radius)
        places[sample] = min(max(offset + depth * rate, 0.0), length)
    for sample in range(SAMPLES):
        origin, ray = _ray(x, y, sample, _step(start, places[sample], axis), nearness)
        depth, hit = _enter_sphere(origin, ray, radius)
        cosine = _dot(_step(origin, depth, ray), light)
        depths[sample], cosines[sample] = nearer(
            depths[sample], cosines[sample], depth, cosine, hit
        )


@kernel
def _ray(x: float, y: float, sample: int, centre: Vector, nearness: float) -> tuple[Vector, Vector]:
    """Where a sample's ray crosses z = 0, measured from `centre`, and its step per unit of z."""
    u, v = x + SAMPLE_X[sample], y + SAMPLE_Y[sample]
    return _step((u, v, 0.0), -1.0, centre), (-u * nearness, -v * nearness, 1.0)
