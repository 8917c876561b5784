"""The affine maps that best lay one image on another, found from many starts.

A map is (2, 3). It takes (x, y, 1) to (x, y), in pixels from the centre with y up. Each start is
refined from blurred images to sharp ones by the inverse compositional method (Baker & Matthews
2004), and the worse ones are dropped on the way.
"""

from dataclasses import dataclass

import numba
import numpy as np

from idealview.arrays import Floats, Ints
from idealview.observers.engines.warping import turn_matrices
from idealview.threads import thread_map

_ROLLS = 16  # starts, each with and without a mirror
_STAGES = ((1 / 3, 24), (1 / 7, 12), (1 / 16, 8), (0, 4))  # blur in RMS radii; maps kept after it
_STEPS = 8  # in each stage
_MOST_POINTS = 256  # of a source image, in one step
_INK_POINTS = 96
_KEPT_ENERGY = 0.85  # about, since warping blurs a thin line
_SAME_PIXELS = 0.5  # maps that place the ink closer than this are one


@dataclass(frozen=True, eq=False)
class Alignments:
    """For each source and target image, a few local optima of t·s − |t|²/2.

    There t is the mapped source and s the target.
    """

    maps: Floats  # (sources, targets, optima, 2, 3)
    fits: Floats  # (sources, targets, optima); −inf where there is no further optimum
    gradient_moments: Floats  # (sources, 2, 3, 2, 3): Σ of the squares of ∇image ⊗ (x, y, 1)
    target_energies: Floats
    inks: list[tuple[Floats, Floats]]  # of each source: points (points, 3), and weights
    source_energies: Floats
    targets: Floats  # (height, width, targets)

    def fits_of(self, first_source: int, offsets: Ints, maps: Floats) -> Floats:
        """Roughly, the fit of any maps ÷ each target's energy: (maps, targets)."""
        overlaps = np.zeros((len(maps), len(self.target_energies)), np.float32)
        for offset in np.unique(offsets):
            chosen = np.flatnonzero(offsets == offset)
            points, weights = self.inks[first_source + offset]
            _overlap(points, weights, self.targets, maps, chosen, overlaps)
        overlaps -= self.source_energies[first_source + offsets, None] / 2
        overlaps *= np.abs(maps[:, 0, 0] * maps[:, 1, 1] - maps[:, 0, 1] * maps[:, 1, 0])[:, None]
        overlaps /= np.maximum(self.target_energies, 1e-30)
        return overlaps

    def curvatures(self, source: Ints, maps: Floats) -> Floats:
        """How fast the fit falls about these maps of these sources, (maps, 6, 6)."""
        inverse, area = np.linalg.inv(maps[..., :2]), np.abs(np.linalg.det(maps[..., :2]))
        moments = self.gradient_moments[source]
        mapped = np.einsum("mia,mibjd,mjc->mabcd", inverse, moments, inverse, optimize=True)
        return area[:, None, None] * mapped.reshape(-1, 6, 6)


def align(sources: Floats, targets: Floats) -> Alignments:
    """Both are (images, height, width)."""
    from scipy.ndimage import gaussian_filter

    frames = np.array([_ink_frame(target) for target in targets])
    radius = np.median(np.linalg.norm(frames[:, :, :2], axis=(1, 2)))
    blurs = [share * radius for share, _ in _STAGES]
    blurred = [gaussian_filter(targets, (0, blur, blur), mode="constant") for blur in blurs]

    def of_source(source: Floats) -> tuple[Floats, Floats, Floats]:
        frame = _ink_frame(source)
        maps = _starts(frame, frames)
        for blur, images, (_, kept) in zip(blurs, blurred, _STAGES, strict=True):
            image = gaussian_filter(source, blur, mode="constant")
            points, values, gradients = _samples(image)
            fits: Floats = np.empty(maps.shape[:2])
            density = np.sum(image**2) / max(values @ values, 1e-30)
            _refine(points, values, np.linalg.pinv(gradients, 1e-3).copy(), images, maps, fits)
            maps, fits = _best_distinct(maps, density * fits, frame, kept, _SAME_PIXELS + blur / 2)
        gradients = _samples(source, source.size)[2]
        return maps, fits, (gradients.T @ gradients).reshape(2, 3, 2, 3)

    maps, fits, moments = map(np.array, zip(*thread_map(of_source, sources), strict=True))
    energies = [np.einsum("khw,khw->k", each, each, dtype=float) for each in (targets, sources)]
    stacked = np.ascontiguousarray(targets.transpose(1, 2, 0), np.float32)
    inks = [_ink(source) for source in sources]
    return Alignments(maps, fits, moments, energies[0], inks, _KEPT_ENERGY * energies[1], stacked)


def _coordinates(shape: tuple[int, ...]) -> Floats:
    """(x, y, 1) of each pixel, (pixels, 3)."""
    row, column = np.indices(shape).reshape(2, -1)
    return np.column_stack([column - (shape[1] - 1) / 2, (shape[0] - 1) / 2 - row, row * 0 + 1])


def _ink_frame(image: Floats) -> Floats:
    """The map from a unit disc to the ellipse with the ink's centre and covariance."""
    places, ink = _coordinates(image.shape)[:, :2], np.abs(image).ravel() + 1e-12
    variances, axes = np.linalg.eigh(np.cov(places.T, aweights=ink, ddof=0) + np.eye(2) / 4)
    return np.column_stack([axes * np.sqrt(variances) @ axes.T, ink @ places / ink.sum()])


def _starts(frame: Floats, target_frames: Floats) -> Floats:
    """Every roll and mirror, both rigid and stretched to match the ink: (targets, starts, 2, 3)."""
    rolls = turn_matrices(2 * np.pi * np.arange(_ROLLS) / _ROLLS)
    rigid = np.concatenate([rolls, rolls * [-1, 1]])
    stretched = target_frames[:, None, :, :2] @ rigid @ np.linalg.inv(frame[:, :2])
    matrices = np.concatenate(np.broadcast_arrays(rigid, stretched), axis=1)
    return np.concatenate([matrices, target_frames[:, None, :, 2:] - matrices @ frame[:, 2:]], -1)


def _samples(image: Floats, most: int = _MOST_POINTS) -> tuple[Floats, Floats, Floats]:
    """Points (points, 3) on and beside the ink, their values, and how a map changes those."""
    down, right = np.array(np.gradient(np.pad(image, 1)))[:, 1:-1, 1:-1]
    slopes = np.column_stack([right.ravel(), -down.ravel()])
    activity = np.abs(image).ravel() + np.abs(slopes).sum(axis=1)
    active = np.flatnonzero(activity >= 0.05 * activity.max())
    if len(active) > most:  # golden-ratio steps cannot fall in line with the rows
        active = active[np.argsort(np.arange(len(active)) * 0.618034 % 1)[:most]]
    points = _coordinates(image.shape)[active]
    gradients = (slopes[active, :, None] * points[:, None]).reshape(-1, 6)
    return points, image.ravel()[active].astype(float), gradients


def _ink(image: Floats) -> tuple[Floats, Floats]:
    """A few points with weights, for sums over the image, drawn evenly by the amount of ink."""
    amounts = np.abs(image).ravel().cumsum(dtype=float)
    marks = (np.arange(_INK_POINTS) + 0.5) * amounts[-1] / _INK_POINTS
    pixels, counts = np.unique(np.searchsorted(amounts, marks), return_counts=True)
    weights = counts * np.sign(image.ravel()[pixels]) * amounts[-1] / _INK_POINTS
    return _coordinates(image.shape)[pixels], weights.astype(np.float32)


def _best_distinct(
    maps: Floats, fits: Floats, frame: Floats, count: int, apart_pixels: float
) -> tuple[Floats, Floats]:
    order = np.argsort(-fits, axis=1)
    maps, fits = np.take_along_axis(maps, order[..., None, None], 1), -np.sort(-fits, axis=1)
    placed = (maps @ np.vstack([frame, [0, 0, 1]])).reshape(*fits.shape, 6)
    squares = np.vecdot(placed, placed)
    distances = squares[:, :, None] + squares[:, None] - 2 * placed @ placed.mT
    fits[np.tril(distances < apart_pixels**2, -1).any(axis=2)] = -np.inf
    order = np.argsort(-fits, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(maps, order[..., None, None], 1), np.take_along_axis(fits, order, 1)


@numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _refine(
    points: Floats, values: Floats, solver: Floats, targets: Floats, maps: Floats, fits: Floats
) -> None:
    """Improve `maps` in place. `solver` (6, points) turns residuals into a small map to undo."""
    _, height, width = targets.shape
    residuals, step, energy = np.empty(len(values)), np.empty(6), (values * values).sum()
    for target, start in np.ndindex(fits.shape):
        image, best = targets[target], maps[target, start]
        a, b, u, c, d, v = best[0, 0], best[0, 1], best[0, 2], best[1, 0], best[1, 1], best[1, 2]
        fits[target, start] = -1e30
        for _ in range(_STEPS + 1):
            overlap = 0.0
            for point in range(len(values)):
                x = (width - 1) / 2 + a * points[point, 0] + b * points[point, 1] + u
                y = (height - 1) / 2 - c * points[point, 0] - d * points[point, 1] - v
                seen = 0.0
                if 0 <= x < width - 1 and 0 <= y < height - 1:
                    left, top = np.uint32(x), np.uint32(y)
                    p, q = image[top, left], image[top, left + 1]
                    r, s = image[top + 1, left], image[top + 1, left + 1]
                    upper, lower = p + (x - left) * (q - p), r + (x - left) * (s - r)
                    seen = upper + (y - top) * (lower - upper)
                overlap += seen * values[point]
                residuals[point] = seen - values[point]
            fit = abs(a * d - b * c) * (overlap - energy / 2)
            if fit > fits[target, start]:
                fits[target, start] = fit
                best[0, 0], best[0, 1], best[0, 2] = a, b, u
                best[1, 0], best[1, 1], best[1, 2] = c, d, v
            for row in range(6):
                total = 0.0
                for point in range(len(values)):
                    total += solver[row, point] * residuals[point]
                step[row] = total
            e, f, g, h = 1 + step[0], step[1], step[3], 1 + step[4]
            area = e * h - f * g
            if not 0.25 < area < 4:
                break
            a, b = (a * h - b * g) / area, (b * e - a * f) / area
            c, d = (c * h - d * g) / area, (d * e - c * f) / area
            u, v = u - a * step[2] - b * step[5], v - c * step[2] - d * step[5]


@numba.njit(nogil=True, cache=True, fastmath=True)
def _overlap(
    points: Floats, weights: Floats, targets: Floats, maps: Floats, chosen: Ints, out: Floats
) -> None:
    """Add to the `chosen` rows of `out` the targets at the mapped points, times the weights."""
    height, width, count = targets.shape
    for i in chosen:
        (a, b, u), (c, d, v) = maps[i]
        for point in range(len(weights)):
            x = (width - 1) / 2 + a * points[point, 0] + b * points[point, 1] + u
            y = (height - 1) / 2 - c * points[point, 0] - d * points[point, 1] - v
            if 0 <= x < width - 1 and 0 <= y < height - 1:
                left, top = np.uint32(x), np.uint32(y)
                across, down = np.float32(x - left), np.float32(y - top)
                for k in range(count):
                    p, q = targets[top, left, k], targets[top, left + 1, k]
                    r, s = targets[top + 1, left, k], targets[top + 1, left + 1, k]
                    upper, lower = p + across * (q - p), r + across * (s - r)
                    out[i, k] += weights[point] * (upper + down * (lower - upper))
