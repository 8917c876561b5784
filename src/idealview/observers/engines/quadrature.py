"""The mean over view directions v of exp(fit / sd²) · I0e(κ / sd²), where fit = |X v|² / 2 + κ.

`sphere` defines κ, and the term m3·v that depth adds to the fit. The mean is taken on rings of
latitude that are close enough for the sharpest possible peak, where the error falls exponentially.
A broad integrand is summed over a whole grid, in float32. For a sharp one, only the cells that can
matter are divided and visited.
"""

import math
from functools import cache
from typing import Any

import numba
import numpy as np

from idealview.arrays import Floats, Ints
from idealview.observers.engines.vector_math import exp_of_negative, larger, scaled_bessel_i0

_STEP_IN_SDS = 1.8  # the grid's spacing, in SDs of the sharpest peak
_MOST_WHOLE_RINGS = 56
_PADDING = 16  # grids hold a multiple of this many points, to fill two vector registers
_FIRST_RINGS = 8  # at most, in the grid that division starts from
_NEGLIGIBLE_NATS = 10.0  # below the peak
_MAX_CELLS = 2**16  # a peak that covers this many cells is already resolved

_helper = numba.njit(fastmath=True, error_model="numpy")
_kernel = numba.njit(fastmath=True, error_model="numpy", nogil=True, cache=True)


def log_means(products: Floats, moments: Floats, variances: Floats) -> Floats:
    """The log of each mean, from M (integrals, 2 or 3, 3), rising principal moments, and sd²."""
    # Along a great circle, κ bends down no faster than |M| and |X v|² / 2 than the moments' range.
    curvatures = np.sqrt(np.einsum("iab,iab->i", *[products[:, :2]] * 2)) + moments @ [-1.0, 0, 1]
    if products.shape[1] == 3:
        curvatures += np.linalg.norm(products[:, 2], axis=1)
    rings = np.ceil(np.pi / _STEP_IN_SDS * np.sqrt(curvatures / variances) + 1).astype(np.int64)
    integrals, out = (products, moments, variances, rings), np.empty(len(rings))
    if len(broad := np.flatnonzero(rings <= _MOST_WHOLE_RINGS)):
        _whole_grid_means(broad, *integrals, *_half_grids(), out)
    if len(sharp := np.flatnonzero(rings > _MOST_WHOLE_RINGS)):
        _divided_grid_means(sharp, *integrals, curvatures, out)
    return out


@cache
def _half_grids() -> tuple[Floats, Ints]:
    """Rows x, y, z and weight of them all. That of n rings is from `starts[n]` to the next."""
    grids = [np.empty((4, 0))] + [_half_grid(n) for n in range(1, _MOST_WHOLE_RINGS + 1)]
    starts = np.cumsum([0] + [grid.shape[1] for grid in grids], dtype=np.uint64)
    return np.hstack(grids, dtype=np.float32), starts


def _half_grid(rings: int) -> Floats:
    """Gauss-Legendre rings, with fewer points on the short ones. Each point also stands for −v."""
    heights, weights = np.array(np.polynomial.legendre.leggauss(rings))[:, rings // 2 :]
    radii = np.sqrt(1 - heights**2)
    shares = np.where(heights > 0, 1, 0.5)  # half of the equator is opposite its other half
    counts = np.ceil(((2 * rings - 2) * radii + 2) * shares).astype(int)
    ring = np.arange(len(counts)).repeat(counts)
    place = np.arange(len(ring)) - (counts.cumsum() - counts)[ring]
    turn = 2 * np.pi * (place + (ring + 0.5) / 2) * (shares / counts)[ring]
    x, y = radii[ring] * [np.cos(turn), np.sin(turn)]
    grid = np.stack([x, y, heights[ring], (weights * shares / counts / 2)[ring]])
    return np.hstack([grid, np.tile(grid[:, :1] * [[1], [1], [1], [0]], -len(ring) % _PADDING)])


@_helper
def _integrand(m: Floats, moments: Floats, variance: float, pole: Any, kind: Any) -> tuple:
    """Its coefficients as floats of this kind, in units of sd², with axis `pole` last.

    The least moment adds the same to every fit, and is left out.
    """
    i, j, k, gain = (pole + 1) % 3, (pole + 2) % 3, pole, 1 / variance
    a0, a1, a2 = m[0, i] * gain, m[0, j] * gain, m[0, k] * gain
    b0, b1, b2 = m[1, i] * gain, m[1, j] * gain, m[1, k] * gain
    c0, c1, c2 = a1 * b2 - a2 * b1, a2 * b0 - a0 * b2, a0 * b1 - a1 * b0
    d0, d1, d2 = moments[i] - moments[0], moments[j] - moments[0], moments[k] - moments[0]
    e0, e1, e2 = (m[2, i], m[2, j], m[2, k]) if len(m) == 3 else (0.0, 0.0, 0.0)
    return (
        kind(a0 * a0 + a1 * a1 + a2 * a2 + b0 * b0 + b1 * b1 + b2 * b2),
        (kind(a0), kind(a1), kind(a2)),
        (kind(b0), kind(b1), kind(b2)),
        (kind(2 * c0), kind(2 * c1), kind(2 * c2)),
        (kind(d0 * gain / 2), kind(d1 * gain / 2), kind(d2 * gain / 2)),
        (kind(e0 * gain), kind(e1 * gain), kind(e2 * gain)),
    )


@_helper
def _terms(integrand: tuple, x: Any, y: Any, z: Any) -> tuple[Any, Any, Any, Any]:
    """|X v|² / 2, m3·v, and the parts of κ² that are even and odd in v."""
    norm, (a0, a1, a2), (b0, b1, b2), (c0, c1, c2), (d0, d1, d2), (e0, e1, e2) = integrand
    on_a, on_b = a0 * x + a1 * y + a2 * z, b0 * x + b1 * y + b2 * z
    spread = d0 * (x * x) + d1 * (y * y) + d2 * (z * z)
    depth = e0 * x + e1 * y + e2 * z
    return spread, depth, norm - on_a * on_a - on_b * on_b, c0 * x + c1 * y + c2 * z


@_helper
def _fit_and_kappa(integrand: tuple, x: Any, y: Any, z: Any) -> tuple[Any, Any]:
    spread, depth, even, odd = _terms(integrand, x, y, z)
    kappa = np.sqrt(abs(even + odd))
    return spread + depth + kappa, kappa


@_kernel
def _whole_grid_means(
    chosen: Ints,
    products: Floats,
    moments: Floats,
    variances: Floats,
    rings: Ints,
    grids: Floats,
    starts: Ints,
    out: Floats,
) -> None:
    fits, factors = np.empty(grids.shape[1], np.float32), np.empty(grids.shape[1], np.float32)
    far_fits, far_factors = np.empty_like(fits), np.empty_like(fits)  # at the opposite points
    for i in chosen:
        integrand = _integrand(products[i], moments[i], variances[i], np.int64(2), np.float32)
        start, count = starts[rings[i]], starts[rings[i] + 1] - starts[rings[i]]
        best = total = np.float32(0)
        for point in range(count):
            at = start + point
            x, y, z, weight = grids[0, at], grids[1, at], grids[2, at], grids[3, at]
            spread, depth, even, odd = _terms(integrand, x, y, z)
            near, far = np.sqrt(abs(even + odd)), np.sqrt(abs(even - odd))
            fit, far_fit = spread + depth + near, spread - depth + far
            fits[point], factors[point] = fit, weight * scaled_bessel_i0(near)
            far_fits[point], far_factors[point] = far_fit, weight * scaled_bessel_i0(far)
            best = larger(best, larger(fit, far_fit))
        for point in range(count):
            near = factors[point] * exp_of_negative(fits[point] - best)
            total += near + far_factors[point] * exp_of_negative(far_fits[point] - best)
        out[i] = moments[i, 0] / (2 * variances[i]) + best + math.log(total)


@_kernel
def _divided_grid_means(
    chosen: Ints,
    products: Floats,
    moments: Floats,
    variances: Floats,
    rings: Ints,
    curvatures: Floats,
    out: Floats,
) -> None:
    """A cell is a column: the cosine and sine of its latitude, and then of its longitude."""
    cells, children = np.empty((4, _MAX_CELLS)), np.empty((4, _MAX_CELLS))
    fits, kappas = np.empty(_MAX_CELLS), np.empty(_MAX_CELLS)
    for i in chosen:
        pole = _worst_axis(products[i], moments[i], variances[i])
        integrand = _integrand(products[i], moments[i], variances[i], pole, np.float64)
        halvings = math.ceil(math.log2(rings[i] / _FIRST_RINGS))
        first_rings = math.ceil(rings[i] / 2.0**halvings)
        step, count = math.pi / first_rings, _lay_cells(first_rings, cells)
        best = _fit_cells(integrand, cells, count, fits, kappas)
        for _ in range(halvings):
            # The deepest that a cell's centre can lie while a corner of it still matters.
            reach = step * math.sqrt(curvatures[i] / variances[i]) / 2
            least = best - (math.sqrt(_NEGLIGIBLE_NATS) + reach) ** 2
            born = _divide_cells(cells, count, step, fits, least, children)
            if born == _MAX_CELLS:
                break
            cells, children, count, step = children, cells, born, step / 2
            best = _fit_cells(integrand, cells, count, fits, kappas)
        total = 0.0
        for cell in range(count):
            height = exp_of_negative(np.float32(fits[cell] - best)) * scaled_bessel_i0(kappas[cell])
            total += cells[0, cell] * height
        mean = total * step**2 / (4 * math.pi)
        out[i] = moments[i, 0] / (2 * variances[i]) + best + math.log(mean)


@_helper
def _worst_axis(m: Floats, moments: Floats, variance: float) -> int:
    """The axis that fits worst. The poles go there, since cells crowd around them."""
    pole, worst = 0, 1e300
    for axis in range(3):
        integrand = _integrand(m, moments, variance, axis, np.float64)
        north = _fit_and_kappa(integrand, 0.0, 0.0, 1.0)[0]
        fit = larger(north, _fit_and_kappa(integrand, 0.0, 0.0, -1.0)[0])
        if fit < worst:
            pole, worst = axis, fit
    return pole


@_helper
def _lay_cells(rings: int, cells: Floats) -> int:
    """Cover the sphere, and return the number of cells."""
    for sector in range(2 * rings):
        longitude = (sector + 0.5) * math.pi / rings
        cos, sin = math.cos(longitude), math.sin(longitude)
        for ring in range(rings):
            cells[2, ring * 2 * rings + sector], cells[3, ring * 2 * rings + sector] = cos, sin
    for ring in range(rings):  # the first longitudes serve as angles from the pole
        for cell in range(ring * 2 * rings, (ring + 1) * 2 * rings):
            cells[0, cell], cells[1, cell] = cells[3, ring], cells[2, ring]
    return 2 * rings**2


@_helper
def _fit_cells(integrand: tuple, cells: Floats, count: int, fits: Floats, kappas: Floats) -> float:
    """Fill in each cell's fit and κ, and return the best fit."""
    best = 0.0
    for cell in range(count):
        x, y = cells[0, cell] * cells[2, cell], cells[0, cell] * cells[3, cell]
        fit, kappa = _fit_and_kappa(integrand, x, y, cells[1, cell])
        fits[cell], kappas[cell], best = fit, kappa, larger(best, fit)
    return best


@_helper
def _divide_cells(
    cells: Floats, count: int, step: float, fits: Floats, least: float, children: Floats
) -> int:
    """Quarter the cells that fit well enough, and return the number of children."""
    cos, sin, born = math.cos(step / 4), math.sin(step / 4), np.uint64(0)
    for cell in range(count):
        if fits[cell] >= least and born < _MAX_CELLS:
            radius, z, x, y = cells[0, cell], cells[1, cell], cells[2, cell], cells[3, cell]
            for north in (-sin, sin):
                for east in (-sin, sin):
                    children[0, born] = radius * cos - z * north
                    children[1, born] = z * cos + radius * north
                    children[2, born], children[3, born] = x * cos - y * east, y * cos + x * east
                    born += np.uint64(1)
    return int(np.int64(born))
