"""An importance sample of affine maps, placed where the likelihood of the tested images is high.

A mirror image or a roll is an exact affine map that a sample of the prior never hits, so part of
the sample goes to the maps that align a learned view with a tested one. A wrong object explains a
frame by many partial matches, so the rest is the best fitting part of a far larger pilot sample.
Each map is weighted by its prior ÷ the density of the whole sample, which leaves the sum as it is.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import i0e, ndtri, softmax

from idealview.arrays import Floats, Ints, batches, log_mean_exp
from idealview.observers.engines.alignment import Alignments
from idealview.observers.engines.warping import Warps, turn_matrices

DIMENSIONS = 8  # uniform numbers for one map: its component, six entries and a turn
_PRIOR_SCALES = np.array([1.4, 1, 1, 0.5, 0.25])  # of the prior's widths, in the pilot sample
_ALIGNED_SHARE = 0.25
_PEAK_E_OVER_N = {16: 0.5, 64: 1.0, 256: 1.0, 1024: 0.4, 16384: 0.2}  # each with its share
_PILOT_E_OVER_N = (4, 16, 64, 256)
_WIDENING = 2.0  # in variance: noise moves a peak about as far as the peak is wide
_LEAST_SHARE = 1e-3  # of one tested image's, for a peak to be kept
_LEAST_SD = 1e-4  # stands for a width of 0, which has no density


@dataclass(frozen=True)
class Prior:
    """A is normal about the identity, and then turned at random where there is `rotation`."""

    matrix_sd: float
    shift_sd_pixels: float
    rotation: bool

    @property
    def sds(self) -> Floats:
        row = [self.matrix_sd, self.matrix_sd, self.shift_sd_pixels]
        return np.maximum([row, row], _LEAST_SD)

    def draw(self, normals: Floats, turns: Floats) -> Floats:
        maps = np.eye(2, 3) + self.sds * normals.reshape(-1, 2, 3)
        return turn_matrices(2 * np.pi * turns) @ maps if self.rotation else maps

    def nearest(self, maps: Floats) -> Floats:
        """The likeliest map that is nearest to each."""
        angles = np.arctan2(maps[:, 1, 0] - maps[:, 0, 1], maps[:, 0, 0] + maps[:, 1, 1])
        return turn_matrices(angles * self.rotation) @ np.eye(2, 3)

    def log_density(self, maps: Floats, scales: Floats) -> Floats:
        """With the widths times each scale, and less the normal's constant: (scales, maps)."""
        nearest, scales = self.nearest(maps), scales[:, None]
        squares = (((maps - nearest) / self.sds) ** 2).sum(axis=(1, 2))
        logs = -squares / (2 * scales**2) - 6 * np.log(scales) - np.log(self.sds).sum()
        if self.rotation:  # the mean of exp(κ cos θ) over θ is I0(κ)
            logs += np.log(i0e((maps * nearest).sum(axis=(1, 2)) / (self.sds[0, 0] * scales) ** 2))
        return logs

    def precision(self, centres: Floats) -> Floats:
        """About each of the `nearest` maps, (maps, 6, 6). A further turn is nearly free."""
        along = (turn_matrices(np.array([np.pi / 2])) @ centres).reshape(-1, 6) / math.sqrt(2)
        freed = max(self.sds[0, 0] ** -2 - 0.5, 0) * self.rotation
        return np.diag(self.sds.ravel() ** -2) - freed * along[:, :, None] * along[:, None]


@dataclass(frozen=True, eq=False)
class Peaks:
    """Normal approximations to the posterior over maps, each for one learned image."""

    source: Ints
    share: Floats
    mean: Floats  # (peaks, 6)
    root: Floats  # (peaks, 6, 6): L, where L Lᵀ is the precision

    @classmethod
    def none(cls) -> "Peaks":
        return cls(np.empty(0, int), np.empty(0), np.empty((0, 6)), np.empty((0, 6, 6)))

    @classmethod
    def of(cls, alignments: Alignments, prior: Prior) -> "Peaks":
        """For each tested image and signal strength, those that might explain that image best."""
        found = [cls.none()]
        for target, energy in enumerate(alignments.target_energies):
            source, optimum = np.nonzero(alignments.fits[:, target] > -1e29)
            maps, fits = (
                each[source, target, optimum] for each in (alignments.maps, alignments.fits)
            )
            curvatures, centres = alignments.curvatures(source, maps), prior.nearest(maps)
            precision, offsets = prior.precision(centres), (maps - centres).reshape(-1, 6, 1)
            for e_over_n, rung_share in _PEAK_E_OVER_N.items() if energy else ():
                gain = e_over_n / energy
                joint = gain * curvatures + precision
                moves = np.linalg.solve(joint, gain * curvatures @ offsets)
                root = np.linalg.cholesky(joint / _WIDENING)
                logs = gain * fits - (offsets.mT @ precision @ moves).ravel() / 2 - _log_det(root)
                shares = softmax(logs / math.sqrt(e_over_n))  # noise moves the logs by about that
                kept = shares > _LEAST_SHARE * shares.max()
                means = centres.reshape(-1, 6) + moves[..., 0]
                found.append(cls(source, rung_share * shares, means, root)[np.flatnonzero(kept)])
        fields = zip(*(vars(each).values() for each in found), strict=True)
        return cls(*map(np.concatenate, fields))

    def of_object(self, object_: int, views: int) -> "Peaks":
        """With `source` as one of its views, and shares that sum to 1."""
        own = self[np.flatnonzero(self.source // views == object_)]
        return replace(own, source=own.source % views, share=own.share / own.share.sum())

    def draw(self, uniforms: Floats) -> tuple[Ints, Floats]:
        """A source and a map for each row."""
        chosen = self[np.searchsorted(self.share.cumsum()[:-1], uniforms[:, 0])]
        offsets = np.linalg.solve(chosen.root.mT, ndtri(uniforms[:, 1:7, None]))[..., 0]
        return chosen.source, (chosen.mean + offsets).reshape(-1, 2, 3)

    def __getitem__(self, chosen: Ints) -> "Peaks":
        return Peaks(*(each[chosen] for each in vars(self).values()))

    def log_density(self, maps: Floats) -> Floats:
        """Of the mixture in its shares, less the normal's constant."""
        heights = (np.log(self.share * len(self.share)) + _log_det(self.root))[:, None]

        def of_batch(points: Floats) -> Floats:
            white = self.root.mT @ points.T - self.root.mT @ self.mean[..., None]
            return log_mean_exp(heights - np.einsum("pim,pim->pm", white, white) / 2, axis=0)

        parts = batches(len(maps), 2**15 // len(self.share))
        return np.concatenate([of_batch(maps[part].reshape(-1, 6)) for part in parts])


def sample_warps(
    prior: Prior,
    views: int,
    count: int,
    uniforms: Floats,
    peaks: Peaks,
    fits_of: Callable[[Ints, Floats], Floats] | None,
) -> Warps:
    """`count` warps of one object, from a pilot sample with a map for each row of `uniforms`.

    `fits_of` gives how well some views, under some maps, fit each tested image.
    """
    aligned = round(_ALIGNED_SHARE * count) if len(peaks.share) else 0
    pilot = len(uniforms) if fits_of else count - aligned
    component = (uniforms[:pilot, 0] * views * len(_PRIOR_SCALES)).astype(int)
    view, scale = np.divmod(component, len(_PRIOR_SCALES))
    normals = ndtri(uniforms[:pilot, 1:7]) * _PRIOR_SCALES[scale, None]
    peak_view, peak_maps = peaks.draw(uniforms[:aligned])
    view = np.append(view, peak_view)
    maps = np.concatenate([prior.draw(normals, uniforms[:pilot, 7]), peak_maps])

    by_scale = prior.log_density(maps, _PRIOR_SCALES)
    log_prior, log_proposal = by_scale[1], log_mean_exp(by_scale, axis=0)
    kept = np.arange(len(maps))
    if fits_of:
        relevance = _relevance(fits_of(view, maps), log_prior - log_proposal, pilot)
        chosen, chances = _thinned(relevance, pilot, count - aligned)
        kept, log_proposal = np.append(chosen, kept[pilot:]), log_proposal + np.log(chances)
    kept = kept[np.argsort(view[kept], kind="stable")]
    view, maps, log_proposal = view[kept], maps[kept], log_proposal[kept] + math.log(pilot / views)
    for each in np.intersect1d(view, peaks.source):
        own, near = view == each, peaks[np.flatnonzero(peaks.source == each)]
        from_peaks = math.log(aligned) + near.log_density(maps[own])
        log_proposal[own] = np.logaddexp(log_proposal[own], from_peaks)
    log_weights = log_prior[kept] - log_proposal
    return Warps(view, maps, log_weights - log_mean_exp(log_weights))


def _relevance(fits: Floats, log_weights: Floats, pilot: int) -> Floats:
    """Each map's posterior among the first `pilot`, over the tested images and signal strengths.

    `fits` is (maps, images), in units of an image's energy. Noise flattens a sharp posterior.
    """
    relevance = np.full(len(fits), 0.1 / pilot)
    for e_over_n in _PILOT_E_OVER_N:
        flattening = min(4 / math.sqrt(e_over_n), 1)
        logs = np.float32(flattening * e_over_n) * fits.T + log_weights.astype(np.float32)
        logs -= logs[:, :pilot].max(axis=1, keepdims=True)
        weights = np.exp(logs.clip(-30, 0))
        relevance += 1 / (len(weights) * weights[:, :pilot].sum(axis=1)) @ weights
    return relevance


def _thinned(relevance: Floats, pilot: int, count: int) -> tuple[Ints, Floats]:
    """Keep `count` of the first `pilot` maps. Returns those, and every map's chance to be kept."""
    order = np.argsort(-relevance[:pilot])
    ranked = relevance[order]
    gains = (count - np.arange(count)) / ranked[::-1].cumsum()[::-1][:count]
    gain = gains[np.argmax(gains * ranked[:count] <= 1)]  # the maps before are sure to be kept
    chances = np.minimum(gain * relevance, 1)
    return order[np.searchsorted(chances[order].cumsum(), np.arange(count) + 0.5)], chances


def _log_det(triangular: Floats) -> Floats:
    return np.log(np.diagonal(triangular, axis1=1, axis2=2)).sum(axis=1)
