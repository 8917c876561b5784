"""`affine` knows the learned views under 2D affine maps near the identity (Liu & Kersten 1998)."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import Field

from idealview.arrays import Floats
from idealview.observers.base import Disclosure, Options, Sample, Sampling, Setting, doubling_sizes
from idealview.observers.engines.alignment import Alignments, align
from idealview.observers.engines.banks import Bank
from idealview.observers.engines.gaussians import GaussianLikelihood, affine_span
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.engines.warp_sampling import DIMENSIONS, Peaks, Prior, sample_warps
from idealview.observers.engines.warping import Warps, bank_of_warps, with_mirror_images
from idealview.observers.interface import Knowledge, Likelihood
from idealview.observers.snapshot import Snapshot
from idealview.stimuli.noise import Noise
from idealview.stimuli.poses import evenly_spread
from idealview.stimuli.scene import Scene, ViewSet
from idealview.streams import stream

FIRST_WARPS = 512
_WIDTHS = {"matrix_sd": [0.0, 0.04, 0.1, 0.25, 0.5, 1.0, 2.0], "shift_sd_deg": [0.0, 0.03, 0.1]}
_AFFORDABLE_PAIRS = 2**14  # of a learned and a tested image, to align
_MOST_AIMED_VIEWS = 64
_MOST_WARPS = 8192
_AFFORDABLE_TEMPLATES = 2**16
_MOST_UNSEEN = 32  # objects; each has so many warps that few are needed
_MOST_SURPLUS = 16  # maps in the pilot sample, for each that is kept
_PILOT_PAIRS = 2**14  # of a learned and a tested image, times that surplus

_Aim = tuple[Alignments, Peaks]


class Affine(Snapshot):
    """The stimulus is A v + t, with A normal around the identity and t normal around zero.

    That is exact on vertices. On pixels it is a sample of `max_warps` maps for each view, with one
    bank for each doubling. The views that are disclosed to it change where the sample lies, and
    not the sum that it estimates. A width that is not set is tuned, from 0 up.
    """

    matrix_sd: float | None = Field(None, ge=0, le=100)
    shift_sd_deg: float | None = Field(None, ge=0, le=1000)
    max_warps: Literal[2048, 4096, 8192, 16384, 32768, 65536] | None = None

    name = "affine"
    colour = "#009E73"
    sampling = Sampling("max_warps", FIRST_WARPS, is_nested=True, largest_for_scoring=2048)

    def knows(self, setting: Setting) -> str:
        return self._with_extras("the learned views, and how 2D affine maps change them")

    def learn(self, knowledge: Knowledge, disclosure: Disclosure) -> Likelihood:
        (matrix_sd, shift_sd_deg), reflection = self._widths, self.reflection
        if not any(self._widths):
            return super().learn(knowledge, disclosure)
        if knowledge.has_vertices:
            views = (with_mirror_images(knowledge) if reflection else knowledge).vertices
            span = affine_span(views, matrix_sd, shift_sd_deg)
            return GaussianLikelihood(views, *span, rotation=self.rotation, unseen=knowledge.unseen)
        prior = Prior(matrix_sd, shift_sd_deg / knowledge.deg_per_pixel, self.rotation)
        aim = _aim(knowledge, reflection, disclosure.views, prior) if disclosure.views else None
        warps = self.max_warps or affordable_warps(knowledge, reflection)
        return TemplateLikelihood(*_banks(warped_views(knowledge, reflection), prior, aim, warps))

    def disclosure(self, scene: Scene, tested: ViewSet | None, noise: Noise) -> Disclosure:
        is_sampled = any(self._widths) and not noise.on_vertices
        return Disclosure(
            views=tested if is_sampled and _to_aim_at(scene, tested) is tested else None
        )

    def sample(self, knowledge: Knowledge, scene: Scene, tested: ViewSet | None) -> Sample | None:
        if knowledge.has_vertices or not any(self._widths):
            return None
        largest = self.max_warps or affordable_warps(knowledge, self.reflection)
        return Sample(largest, aimed_at=_to_aim_at(scene, tested))

    def false_assumptions(self, scene: Scene, noise: Noise) -> list[str]:
        return ["orthography"] if scene.camera.distance_deg else []

    @property
    def values(self) -> Options:
        return super().values | dict(zip(_WIDTHS, self._widths, strict=True))

    @property
    def tuned(self) -> list[str]:
        return [*self.tune, *self.untuned]

    @property
    def untuned(self) -> Options:
        return {key: 0.0 for key in _WIDTHS if getattr(self, key) is None and key not in self.tune}

    def searches(self, *, knows_every_stimulus: bool = False) -> list[list[Options]]:
        """Where only learned views are shown, widths of 0 are the truth, and cannot be bettered."""
        free = {} if knows_every_stimulus else self.untuned
        return super().searches() + [[{key: width} for width in _WIDTHS[key]] for key in free]

    @property
    def _widths(self) -> tuple[float, float]:
        """The usual ones stand for those that are not yet tuned."""
        return (
            0.25 if self.matrix_sd is None else self.matrix_sd,
            0.1 if self.shift_sd_deg is None else self.shift_sd_deg,
        )


def _to_aim_at(scene: Scene, tested: ViewSet | None) -> ViewSet:
    """A test set, or a part of it where aligning it all would take too long."""
    pairs_a_view = len(scene.learned) * scene.learned.objects**2
    count = min(max(_AFFORDABLE_PAIRS // pairs_a_view, 1), _MOST_AIMED_VIEWS)
    if tested is None:
        return scene.posed(evenly_spread(count))
    if len(tested) <= count:
        return tested
    return tested.only(np.linspace(0, len(tested) - 1, count).astype(int))


def warped_views(knowledge: Knowledge, reflection: bool) -> Knowledge:
    """The views that are warped, on pixels."""
    knowledge = knowledge.first(knowledge.objects - max(knowledge.unseen - _MOST_UNSEEN, 0))
    return with_mirror_images(knowledge) if reflection else knowledge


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
