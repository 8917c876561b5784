"""`affine` knows the learned views under 2D affine maps near the identity (Liu & Kersten 1998)."""

from itertools import pairwise

import numpy as np
from scipy.special import gammainc, gammaincinv, ndtri

from idealview.arrays import Floats
from idealview.observers.gaussians import GaussianObserver, affine_span
from idealview.observers.interface import Knowledge, Observer
from idealview.observers.templates import TemplateObserver
from idealview.observers.warping import turn_matrices, warped_bank, with_mirror_images
from idealview.streams import stream

FIRST_WARPS = 512
_MOST_WARPS = 8192
_AFFORDABLE_TEMPLATES = 2**16
_CROWDING = 3


def affine(
    knowledge: Knowledge,
    *,
    matrix_sd: float,
    shift_sd_deg: float,
    max_warps: int | None,
    rotation: bool = False,
    reflection: bool = False,
) -> Observer:
    """The stimulus is A v + t, with A normal around the identity and t normal around zero.

    That is exact on vertices. On pixels it is a weighted Sobol sample of `max_warps` maps, with one
    bank for each doubling, so that a sample starts with the banks of every smaller one.
    """
    if reflection:
        knowledge = with_mirror_images(knowledge)
    if knowledge.noise == "vertex":
        views = knowledge.vertices
        span = affine_span(views, matrix_sd, shift_sd_deg)
        return GaussianObserver(views, *span, rotation=rotation)

    from scipy.stats.qmc import Sobol

    warps = max_warps or affordable_warps(
        knowledge.objects * knowledge.views, knowledge.shift_pixels
    )
    sample = np.clip(Sobol(7, rng=stream(0, "affine warps")).random(warps), 1e-9, 1 - 1e-9)
    normal, weights = _crowded_at_the_centre(ndtri(sample[:, :6]))
    matrices = np.eye(2) + matrix_sd * normal[:, 2:].reshape(-1, 2, 2)
    if rotation:
        matrices = turn_matrices(2 * np.pi * sample[:, 6]) @ matrices
    shifts_deg, sizes = shift_sd_deg * normal[:, :2], doubling_sizes(FIRST_WARPS, warps)
    parts = [slice(*ends) for ends in pairwise([0, *sizes])]
    banks = (warped_bank(knowledge, matrices[p], shifts_deg[p], weights[p]) for p in parts)
    return TemplateObserver(*banks)


def doubling_sizes(first: int, limit: int) -> list[int]:
    """Sizes that double from about `first` up to the limit."""
    count = max((limit // first).bit_length(), 1)
    return [limit >> halvings for halvings in reversed(range(count))]


def affordable_warps(images: int, shift_pixels: int) -> int:
    """The default limit on warps: a power of two, for about 65,000 templates.

    It is never less than the two doublings that it takes to show convergence.
    """
    share = _AFFORDABLE_TEMPLATES // (images * (2 * shift_pixels + 1) ** 2)
    return min(max(1 << share.bit_length() >> 1, 4 * FIRST_WARPS), _MOST_WARPS)


def _crowded_at_the_centre(normal: Floats) -> tuple[Floats, Floats]:
    """Move standard normal points inward, with the weights that keep their distribution.

    In six dimensions a plain sample leaves a hole around the identity, just where the likelihood
    of a view near a learned one peaks. This is importance sampling: the radius's quantile u
    becomes u^γ, with weight γ u^(γ − 1).
    """
    half_dimensions, half_squares = normal.shape[1] / 2, (normal**2).sum(axis=1) / 2
    quantile = gammainc(half_dimensions, half_squares)
    shrink = np.sqrt(gammaincinv(half_dimensions, quantile**_CROWDING) / half_squares)
    return normal * shrink[:, None], _CROWDING * quantile ** (_CROWDING - 1)
