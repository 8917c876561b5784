"""`affine` knows the learned views under 2D affine maps near the identity (Liu & Kersten 1998)."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from idealview.arrays import Floats
from idealview.observers.engines.alignment import Alignments, align
from idealview.observers.engines.banks import Bank
from idealview.observers.engines.gaussians import GaussianLikelihood, affine_span
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.engines.warp_sampling import DIMENSIONS, Peaks, Prior, sample_warps
from idealview.observers.engines.warping import Warps, bank_of_warps, with_mirror_images
from idealview.observers.interface import Knowledge, Observer
from idealview.observers.snapshot import snapshot
from idealview.stimuli.scene import ViewSet
from idealview.streams import stream

FIRST_WARPS = 512
_MOST_WARPS = 8192
_AFFORDABLE_TEMPLATES = 2**16
_MOST_UNSEEN = 32  # objects; each has so many warps that few are needed
_MOST_SURPLUS = 16  # maps in the pilot sample, for each that is kept
_PILOT_PAIRS = 2**14  # of a learned and a tested image, times that surplus

_Aim = tuple[Alignments, Peaks]


def affine(
    knowledge: Knowledge,
    *,
    matrix_sd: float,
    shift_sd_deg: float,
    max_warps: int | None,
    rotation: bool = False,
    reflection: bool = False,
    aimed_at: ViewSet | None = None,
) -> Observer:
    """The stimulus is A v + t, with A normal around the identity and t normal around zero.

    That is exact on vertices. On pixels it is a sample of `max_warps` maps for each view, with one
    bank for each doubling, so that a sample starts with the banks of every smaller one. The views
    that it is `aimed_at` change where the sample lies, and not the sum that it estimates.
    """
    if not (matrix_sd or shift_sd_deg):
        return snapshot(knowledge, rotation=rotation, reflection=reflection)
    if knowledge.noise == "vertex":
        views = (with_mirror_images(knowledge) if reflection else knowledge).vertices
        span = affine_span(views, matrix_sd, shift_sd_deg)
        return GaussianLikelihood(views, *span, rotation=rotation, unseen=knowledge.unseen)
    prior = Prior(matrix_sd, shift_sd_deg / knowledge.deg_per_pixel, rotation)
    aim = _aim(knowledge, reflection, aimed_at, prior) if aimed_at else None
    warps = max_warps or affordable_warps(knowledge, reflection)
    return TemplateLikelihood(*_banks(warped_views(knowledge, reflection), prior, aim, warps))


def warped_views(knowledge: Knowledge, reflection: bool) -> Knowledge:
    """The views that are warped, on pixels."""
    knowledge = knowledge.first(knowledge.objects - max(knowledge.unseen - _MOST_UNSEEN, 0))
    return with_mirror_images(knowledge) if reflection else knowledge


def doubling_sizes(first: int, limit: int) -> list[int]:
    """Sizes that double from about `first` up to the limit."""
    count = max((limit // first).bit_length(), 1)
    return [limit >> halvings for halvings in reversed(range(count))]


def affordable_warps(knowledge: Knowledge, reflection: bool) -> int:
    """The default limit on warps: a power of two, for about 65,000 templates.

    It is never less than the two doublings that it takes to show convergence.
    """
    warped = warped_views(knowledge, reflection)
    images = warped.objects * warped.views * (2 * warped.shift_pixels + 1) ** 2
    share = _AFFORDABLE_TEMPLATES // images
    return min(max(1 << share.bit_length() >> 1, 4 * FIRST_WARPS), _MOST_WARPS)


def _banks(knowledge: Knowledge, prior: Prior, aim: _Aim | None, warps: int) -> Iterator[Bank]:
    from scipy.stats.qmc import Sobol

    views, surplus = knowledge.views, 1
    if aim:
        sources, targets = aim[0].fits.shape[:2]
        surplus = min(max(_PILOT_PAIRS // (sources * max(targets, 64)), 1), _MOST_SURPLUS)

    @lru_cache(maxsize=1)
    def uniforms(start: int, stop: int) -> Floats:
        first, last = surplus * views * start, surplus * views * stop
        sobol = Sobol(DIMENSIONS, rng=stream(0, "affine warps"))
        return sobol.random_base2((last - 1).bit_length())[first:last].clip(1e-9, 1 - 1e-9)

    @lru_cache(maxsize=8)  # an object's warps span many sections
    def warps_of(start: int, stop: int, object_: int) -> Warps:
        peaks, fits_of = Peaks.none(), None
        if aim:
            peaks = aim[1].of_object(object_, views)
            fits_of = partial(aim[0].fits_of, object_ * views)
        count = views * (stop - start)
        return sample_warps(prior, views, count, uniforms(start, stop), peaks, fits_of)

    for start, stop in pairwise([0, *doubling_sizes(FIRST_WARPS, warps)]):
        yield bank_of_warps(knowledge, views * (stop - start), partial(warps_of, start, stop))


@lru_cache(maxsize=1)  # a growing sample asks again
def _aim(knowledge: Knowledge, reflection: bool, tested: ViewSet, prior: Prior) -> _Aim:
    alignments = _alignments(knowledge, reflection, tested)
    return alignments, Peaks.of(alignments, prior)


@lru_cache(maxsize=1)  # and so does each width that is tried
def _alignments(knowledge: Knowledge, reflection: bool, tested: ViewSet) -> Alignments:
    sources = np.concatenate(warped_views(knowledge, reflection).images)
    return align(sources, np.concatenate([tested.images(each) for each in range(tested.objects)]))
